"""Move a recording from its file's coordinates to those of each trial's picture."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.io.stimuli import match_stimuli
from workbench.io.trackers.plausible_units import check_pixels
from workbench.io.trackers.recording import ReadOptions, Recording

_SIZE = ["width", "height"]  # in the picture's own pixels
_SHOWN_SIZE = ["shown_width", "shown_height"]  # this and the others in the screen's
_CORNER = ["left", "top"]
_ANCHOR_POINT = ["anchor_x", "anchor_y"]  # EyeLink's; `anchor` is "CENTER", "TOP_LEFT" or "FILL"
_SCREEN = ["screen_width", "screen_height"]
_ON_SCREEN = [*_CORNER, *_SHOWN_SIZE, "anchor", *_ANCHOR_POINT, *_SCREEN]
PLACEMENT_COLUMNS = [*_ON_SCREEN, *_SIZE]
_FRAME = ["units", "is_centred", "y_up", "is_list"]


class _Layout(NamedTuple):
    """Arrays with a row a trial, and the columns x and y. A size that is unknown is NaN."""

    frame: np.ndarray  # what the coordinates refer to: the screen, or else the picture as shown
    size: np.ndarray  # the picture's own
    corner: np.ndarray  # where in the frame its top left was
    scale: np.ndarray  # picture pixels per screen pixel


def px_per_degree(pixels: float, length: float, distance: float) -> float:
    """The mean over a screen of so many pixels and this length, seen from this distance."""
    degrees = np.degrees(2 * np.arctan(length / 2 / distance))
    return pixels / degrees


def with_frame(recording: Recording, options: ReadOptions) -> Recording:
    """Give each trial what the file and the user say about its coordinates and screen."""
    frame = recording.frame
    if frame.units and options.units not in (None, "pixels", frame.units):
        raise ValueError(f"Its positions are {frame.units}, not {options.units}. Leave out units=.")
    units = frame.units or options.units or "unstated"
    origin = options.origin or frame.origin
    if units == "degrees" and origin is None:
        raise ValueError(
            "Its positions are in degrees. Pass origin='center' or origin='corner', and "
            "px_per_degree=; and y_axis='up' if y grows upwards."
        )
    columns: dict[str, object] = {
        "units": units,
        "is_centred": origin == "center",
        "y_up": frame.y_up or options.y_axis == "up",
        "is_list": recording.format == "table" and recording.samples.empty,
    }
    screen = frame.screen if options.screen is None else options.screen
    if screen is not None:
        columns |= dict(zip(_SCREEN, map(float, screen), strict=True))
    trials = recording.trials.assign(**columns)
    return recording._replace(trials=trials)


def onto_images(recording: Recording, options: ReadOptions) -> Recording:
    """A recording in its pictures' coordinates, with each trial's size and degrees."""
    trials = recording.trials
    missing = [name for name in (*PLACEMENT_COLUMNS, "px_per_degree") if name not in trials]
    trials = _with_sizes(trials.reindex(columns=[*trials, *missing]), options)
    layout = _layout(trials, options)
    screen_scale = _screen_px_per_degree(trials, layout, options)
    rows = recording.fixations if recording.samples.empty else recording.samples
    check_pixels(rows, trials["units"].to_numpy(), layout.frame, screen_scale)

    factor, shift = _conversion(trials, layout, screen_scale)
    described = trials.drop(columns=_ON_SCREEN + _FRAME).assign(
        width=layout.size[:, 0],
        height=layout.size[:, 1],
        px_per_degree=screen_scale * layout.scale[:, 0],
    )
    y_stretch = layout.scale[:, 1] / layout.scale[:, 0]
    if options.uses_samples and not np.allclose(y_stretch, 1, rtol=0.005):
        described["y_stretch"] = y_stretch
    if np.isnan(screen_scale).any() and "screen_side" not in trials:
        side = _screen_side(trials, layout)
        if not np.isnan(side).all():
            described["screen_side"] = side * layout.scale[:, 0]
    if layout.corner.any() or (layout.scale != 1).any():
        described["screen_box"] = _screen_boxes(layout)
    _take_notes(trials, layout, options)
    return recording._replace(
        trials=described,
        samples=_moved(recording.samples, factor, shift),
        fixations=_moved(recording.fixations, factor, shift),
        movements=_moved(recording.movements, factor, shift),
    )


def _screen_boxes(layout: _Layout) -> np.ndarray:
    """Each picture's left, top, right and bottom as text, to place areas that are on the screen."""
    sides = np.hstack([layout.corner, layout.corner + layout.size / layout.scale])
    distinct, position = np.unique(sides, axis=0, return_inverse=True)
    texts = [" ".join(f"{side:.10g}" for side in box) for box in distinct]
    return np.array(texts, object)[position]


def _with_sizes(trials: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """A picture's size is the user's, or else the table's, or else that of its file."""
    trials = trials.copy()
    has_picture = trials["image"] != ""
    unlocated = has_picture & (trials["stimulus"] == "")
    if options.stimuli is not None and unlocated.any():
        labels = trials["image"][unlocated]
        pictures = match_stimuli(list(labels.unique()), options.stimuli).loc[labels]
        pictures.index = labels.index
        trials.loc[unlocated, "stimulus"] = pictures["stimulus"]
        trials[_SIZE] = trials[_SIZE].fillna(pictures[_SIZE].astype(float))
    if options.size is not None:
        has_no_screen = trials["screen_width"].isna()
        trials.loc[has_picture | has_no_screen, _SIZE] = np.asarray(options.size, float)
    return trials


def _layout(trials: pd.DataFrame, options: ReadOptions) -> _Layout:
    """Where nothing says otherwise, a picture is centred, is not scaled, and fills the screen."""
    screen = _pairs(trials, _SCREEN)
    size = _pairs(trials, _SIZE)
    anchor = trials["anchor"].to_numpy()[:, None]
    recorded = np.where(anchor == "FILL", screen, _pairs(trials, _SHOWN_SIZE))
    if options.scaling is None:
        _check_that_pictures_fit(trials, size, recorded, screen)
    else:
        recorded = _first_known(_scaled(size, screen, options.scaling), recorded)
    shown = _first_known(recorded, size, screen)
    if (shown <= 0).any():
        raise ValueError("A picture's or the screen's size is 0. Pass size= and screen=.")
    # A picture whose own size is unknown has the one at which it was first shown.
    image, _ = pd.factorize(trials["image"])
    first_shown = pd.DataFrame(shown).groupby(image).transform("first")
    has_picture = (trials["image"] != "").to_numpy()[:, None]
    own_size = _first_known(size, np.where(has_picture, first_shown, shown).round())
    frame = _first_known(screen, shown)

    anchor_point = _pairs(trials, _ANCHOR_POINT)
    anchored = np.where(anchor == "CENTER", anchor_point - shown / 2, anchor_point)
    anchored[np.isnan(_first_known(recorded, size))] = np.nan  # then it is the whole screen
    stated = _first_known(_pairs(trials, _CORNER), anchored)
    if options.scaling is not None:
        stated[~np.isnan(screen) & (anchor != "CENTER")] = np.nan
    corner = _first_known(stated, (frame - shown) / 2, np.zeros_like(size))
    return _Layout(frame, own_size, corner, scale=np.nan_to_num(own_size / shown, nan=1))


def _scaled(size: np.ndarray, screen: np.ndarray, scaling: str | float) -> np.ndarray:
    """The size at which the user says that pictures were shown."""
    if scaling == "none":
        return size
    if np.isnan(size).all() or np.isnan(screen).all():
        raise ValueError(
            "scaling= needs screen=, and the pictures' own size from size= or stimuli=."
        )
    if scaling == "stretch":
        return screen
    if scaling == "fit":
        return size * (screen / size).min(axis=1, keepdims=True)
    return size * float(scaling)


def _check_that_pictures_fit(
    trials: pd.DataFrame, size: np.ndarray, recorded: np.ndarray, screen: np.ndarray
) -> None:
    is_placed = _knows(trials, "left") | _knows(trials, "anchor_x")
    is_too_large = (size > screen).any(axis=1) & np.isnan(recorded[:, 0]) & ~is_placed
    if is_too_large.any():
        first = is_too_large.argmax()
        raise ValueError(
            "The picture {!r} of {:g}x{:g} is larger than the screen of {:g}x{:g}. Pass "
            "scaling='fit', 'stretch' or a factor, or scaling='none' if it was cut off.".format(
                trials["image"].iloc[first], *size[first], *screen[first]
            )
        )


def _pairs(trials: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Two columns as floats. Selecting both from the frame at once takes ten times as long."""
    return np.column_stack([trials[name].to_numpy(float) for name in names])


def _knows(trials: pd.DataFrame, name: str) -> np.ndarray:
    return pd.notna(trials[name].to_numpy())


def _first_known(*choices: np.ndarray) -> np.ndarray:
    """In each cell, the first of the choices that is not NaN."""
    return np.select([~np.isnan(choice) for choice in choices], choices, np.nan)


def _screen_px_per_degree(
    trials: pd.DataFrame, layout: _Layout, options: ReadOptions
) -> np.ndarray:
    """The user's value, or else each trial's own, or else the median of the subject's others."""
    notes = options.notes
    if options.screen_cm or options.distance_cm:
        pixels = trials["screen_width"].to_numpy(float)
        if not (options.screen_cm and options.distance_cm) or np.isnan(pixels).any():
            raise ValueError(
                "Degrees from the geometry need screen, screen_cm and distance_cm together."
            )
        notes.state(
            f"The screen was {options.screen_cm:g} cm wide and {options.distance_cm:g} cm away."
        )
        return pixels * px_per_degree(1, options.screen_cm, options.distance_cm)
    if options.px_per_degree is not None:
        notes.state(f"One degree was {options.px_per_degree:g} pixels.")
        return np.full(len(trials), float(options.px_per_degree))
    stated = trials["px_per_degree"].astype(float)
    if stated.notna().any():
        notes.state(f"One degree was about {stated.median():.3g} pixels, as the data said.")
    of_subject = stated.groupby(trials["subject"]).transform("median")
    return stated.where(trials["is_list"], stated.fillna(of_subject)).to_numpy()


def _screen_side(trials: pd.DataFrame, layout: _Layout) -> np.ndarray:
    """The screen's longer side, by which degrees are assumed. Else the least that held all pictures.

    A plain list of fixations need not come from one screen, so it has none unless the user gave it.
    """
    stated = trials[_SCREEN].max(axis=1).to_numpy(float)
    is_placed = trials[_CORNER].notna().to_numpy()
    corner = np.where(is_placed, layout.corner, 0)
    far_corner = pd.DataFrame(corner + layout.size / layout.scale)
    least = (far_corner.max() + corner.min(axis=0).clip(0)).max()  # with equal margins
    return np.where(np.isnan(stated) & ~trials["is_list"], least, stated)


def _conversion(
    trials: pd.DataFrame, layout: _Layout, screen_scale: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's factor and shift: a position on the picture is ``position * factor + shift``."""
    units = trials["units"].to_numpy()[:, None]
    is_centred = trials["is_centred"].to_numpy(bool)[:, None]
    y_up = trials["y_up"].to_numpy(bool)
    unit = np.select(
        [units == "fraction", units == "percent", units == "degrees"],
        [layout.frame, layout.frame / 100, screen_scale[:, None]],
        1.0,
    )
    origin = np.where(is_centred, layout.frame / 2, 0)
    unit[y_up, 1] *= -1
    origin[y_up, 1] = layout.frame[y_up, 1] - origin[y_up, 1]

    if np.isnan(unit[units[:, 0] == "degrees"]).any():
        raise ValueError("The positions are in degrees. Pass px_per_degree=, or the geometry.")
    if np.isnan(unit + origin).any():
        raise ValueError(
            "The positions run from 0 to 1, or do not count from the top left corner. Pass "
            "screen=(width, height) in pixels, or the pictures' size=."
        )
    return unit * layout.scale, (origin - layout.corner) * layout.scale


def _moved(rows: pd.DataFrame, factor: np.ndarray, shift: np.ndarray) -> pd.DataFrame:
    trial = rows["trial"].to_numpy(int)
    if not shift.any() and (factor == 1).all():  # saves time on millions of samples
        return rows
    x = rows["x"].to_numpy(float) * factor[trial, 0] + shift[trial, 0]
    y = rows["y"].to_numpy(float) * factor[trial, 1] + shift[trial, 1]
    if "end_x" in rows:
        end_x = rows["end_x"].to_numpy(float) * factor[trial, 0] + shift[trial, 0]
        end_y = rows["end_y"].to_numpy(float) * factor[trial, 1] + shift[trial, 1]
        rows = rows.assign(end_x=end_x, end_y=end_y)
    return rows.assign(x=x, y=y)


def _take_notes(trials: pd.DataFrame, layout: _Layout, options: ReadOptions) -> None:
    notes = options.notes
    shown = (trials["image"] != "").to_numpy()
    trials = trials[shown]
    for units in sorted(set(trials["units"].unique()) - {"pixels", "unstated"}):
        notes.state(f"Positions were converted from {units.replace('fraction', 'fractions')}.")
    if trials["is_centred"].any():
        notes.state("They counted from the centre.")
    if trials["y_up"].any():
        notes.state("Their y grew upwards.")

    is_placed = _knows(trials, "left") | _knows(trials, "anchor")
    is_filling = trials["anchor"].to_numpy() == "FILL"
    has_size = _knows(trials, "width") | _knows(trials, "shown_width") | is_filling
    has_screen = _knows(trials, "screen_width")
    if options.scaling is not None:
        how = {"none": "not scaled", "fit": "scaled to fit it", "stretch": "stretched to fill it"}
        scaled = how.get(str(options.scaling), f"scaled by {options.scaling}")
        notes.state(f"Pictures were centred on the screen and {scaled}.")
    elif (is_placed & has_size).any():
        notes.state("The files said where on the screen the pictures were.")
    if options.scaling is None and (~is_placed & (layout.corner[shown] != 0).any(axis=1)).any():
        notes.state("Pictures were taken to be centred on the screen, and not scaled.")
    if (~has_size & has_screen).any():
        notes.state("The pictures' size was not given, so each image is the whole screen.")
    # Then nothing was assumed, and gaze beside a picture really was there.
    is_whole_screen = ~has_size & has_screen & (trials["units"] != "unstated").to_numpy()
    if options.scaling is None and ((is_placed & has_size) | is_whole_screen).all():
        notes.attrs["placed_by_file"] = 1
