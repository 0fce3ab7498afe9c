"""Move a recording from the screen's coordinates to those of each trial's picture."""

from os import PathLike
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.io.stimuli import match_stimuli
from workbench.io.study import check_pair, look_like_fractions
from workbench.io.tables.labels import as_labels, as_subjects
from workbench.io.trackers.recording import Recording

_SIZE = ["width", "height"]  # in the picture's own pixels
_SHOWN_SIZE = ["shown_width", "shown_height"]  # this and the others in the screen's
_CORNER = ["left", "top"]
_ANCHOR_POINT = ["anchor_x", "anchor_y"]  # EyeLink's; `anchor` is "CENTER", "TOP_LEFT" or "FILL"
_ON_SCREEN = [*_CORNER, *_SHOWN_SIZE, "anchor", *_ANCHOR_POINT]
PLACEMENT_COLUMNS = [*_ON_SCREEN, *_SIZE]

_SAMPLES_TO_CHECK = 5000
_TINY_PICTURE = 16  # px; on one that is no larger, pixels cannot be told from fractions


class Display(NamedTuple):
    """What the user says about how the pictures were shown. `read_gaze` describes each field."""

    screen: tuple[int, int] | None
    size: tuple[int, int] | None
    stimuli: str | PathLike[str] | None
    px_per_degree: float | None


class _Layout(NamedTuple):
    """Arrays with a row a trial, and the columns x and y. A size that is unknown is NaN."""

    screen: np.ndarray
    size: np.ndarray  # the picture's own
    corner: np.ndarray  # where on the screen its top left was
    scale: np.ndarray  # picture pixels per screen pixel


def px_per_degree(pixels: float, length: float, distance: float) -> float:
    """The mean over a screen of so many pixels and this length, seen from this distance."""
    degrees = np.degrees(2 * np.arctan(length / 2 / distance))
    return pixels / degrees


def onto_images(recording: Recording, name: str, display: Display) -> Recording:
    """A recording in its pictures' coordinates, with each trial's labels, size and degrees.

    `name` is the file's. It is used in errors, and as the subject of trials that have none.
    """
    trials = _with_sizes(_with_all_columns(recording.trials, name), display)
    layout = _layout(trials, display.screen or recording.screen)
    if recording.fraction and np.isnan(layout.screen).any():
        raise ValueError(
            f"The coordinates in {name} run from 0 to 1. Pass screen=(width, height) in pixels."
        )
    samples = _moved(recording.samples, recording, layout)
    _check_pixels(samples, layout, name, display)
    described = trials.drop(columns=_ON_SCREEN).assign(
        width=layout.size[:, 0],
        height=layout.size[:, 1],
        px_per_degree=_screen_px_per_degree(trials, display) * layout.scale[:, 0],
    )
    return recording._replace(
        trials=described,
        samples=samples,
        fixations=_moved(recording.fixations, recording, layout),
        placed_by_file=_file_places_every_picture(trials),
    )


def _with_all_columns(trials: pd.DataFrame, default_subject: str) -> pd.DataFrame:
    """Add the columns that the file lacks. A missing label is "", and a missing number NaN."""
    trials = trials.copy()
    trials["subject"] = as_subjects(trials["subject"]) if "subject" in trials else ""
    trials["subject"] = trials["subject"].replace("", default_subject)
    for column in ("image", "label", "stimulus"):
        trials[column] = as_labels(trials[column]) if column in trials else ""
    missing = [column for column in (*PLACEMENT_COLUMNS, "px_per_degree") if column not in trials]
    return trials.reindex(columns=[*trials, *missing])


def _with_sizes(trials: pd.DataFrame, display: Display) -> pd.DataFrame:
    """Take the pictures' own sizes from their files, or from the user."""
    trials = trials.copy()
    has_picture = trials["image"] != ""
    if display.stimuli is not None and has_picture.any():
        labels = trials["image"][has_picture]
        pictures = match_stimuli(list(labels.unique()), display.stimuli).loc[labels]
        # The size that the tracker recorded is then the one at which they were shown.
        for shown, own in zip(_SHOWN_SIZE, _SIZE, strict=True):
            trials[shown] = trials[shown].fillna(trials[own])
        trials.loc[has_picture, list(pictures)] = pictures.values
    if display.size is not None:
        trials[_SIZE] = check_pair("size", display.size)
    return trials


def _layout(trials: pd.DataFrame, screen_size: tuple[float, float] | None) -> _Layout:
    """Where nothing says otherwise, a picture is centred, is not scaled, and fills the screen."""
    screen = np.full((len(trials), 2), np.nan)
    if screen_size:
        screen[:] = check_pair("screen", screen_size)
    anchor = trials[["anchor"]].to_numpy()
    size = trials[_SIZE].to_numpy(float)
    shown = np.where(anchor == "FILL", screen, trials[_SHOWN_SIZE].to_numpy(float))

    shown = _first_known(shown, size, screen)
    size = _first_known(size, shown)
    screen = _first_known(screen, shown)

    anchor_point = trials[_ANCHOR_POINT].to_numpy(float)
    anchored = np.where(anchor == "CENTER", anchor_point - shown / 2, anchor_point)
    anchored[np.isnan(shown)] = np.nan  # with no size at all, the screen's coordinates are kept
    centred = (screen - shown) / 2
    corner = _first_known(trials[_CORNER].to_numpy(float), anchored, centred, np.zeros_like(size))
    return _Layout(screen, size, corner, scale=np.nan_to_num(size / shown, nan=1))


def _first_known(*choices: np.ndarray) -> np.ndarray:
    """In each cell, the first of the choices that is not NaN."""
    return np.select([~np.isnan(choice) for choice in choices], choices, np.nan)


def _moved(rows: pd.DataFrame, recording: Recording, layout: _Layout) -> pd.DataFrame:
    """Samples or fixations at ``(position on the screen - corner) * scale``."""
    trial = rows["trial"].to_numpy(int)
    position = rows[["x", "y"]].to_numpy(float, copy=True)
    if recording.y_up:
        position[:, 1] = 1 - position[:, 1]
    if recording.fraction:
        position *= layout.screen[trial]
    if layout.corner.any() or (layout.scale != 1).any():  # saves time on millions of samples
        position = (position - layout.corner[trial]) * layout.scale[trial]
    return rows.assign(trial=trial, x=position[:, 0], y=position[:, 1])


def _check_pixels(samples: pd.DataFrame, layout: _Layout, name: str, display: Display) -> None:
    step = len(samples) // _SAMPLES_TO_CHECK + 1
    position = samples[["x", "y"]].iloc[::step].dropna().to_numpy()
    two_degrees = 2 * (display.px_per_degree or 0)
    is_large = bool((layout.size > _TINY_PICTURE).any()) or two_degrees > _TINY_PICTURE
    if len(position) and look_like_fractions(position, is_large):
        raise ValueError(
            f"The coordinates in {name} look like fractions. Pass units='fraction' and screen=."
        )


def _screen_px_per_degree(trials: pd.DataFrame, display: Display) -> float | pd.Series:
    """The user's value, or else each trial's own, or else the median of the other trials."""
    if display.px_per_degree is None:
        return trials["px_per_degree"].fillna(trials["px_per_degree"].median())
    if not display.px_per_degree > 0:
        raise ValueError(f"px_per_degree must be a positive number, not {display.px_per_degree}.")
    return display.px_per_degree


def _file_places_every_picture(trials: pd.DataFrame) -> bool:
    pictures = trials[trials["image"] != ""]
    place = _first_known(pictures[_CORNER].to_numpy(float), pictures[_ANCHOR_POINT].to_numpy(float))
    return len(pictures) > 0 and not np.isnan(place).any()
