"""Make a study from a clean table. Every reader ends here, so one set of rules drops fixations."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io import empty_trials, runs
from workbench.io.forced_starts import forced_starts
from workbench.schema import Columns, Table, as_columns, history

MAX_SLOTS = 200_000_000  # cells in a padded variable
_TRIAL_POSITION = ("trial", "position")  # no variable can have this name
_FIRST_COLUMNS = ["x", "y", "subject", "trial", "order", "onset", "duration"]


def check_pair(name: str, value: object) -> np.ndarray:
    """A width and a height."""
    pair = np.asarray(value)
    if pair.shape != (2,) or pair.dtype.kind not in "iuf" or (pair <= 0).any():
        raise ValueError(f"{name} must be (width, height) in pixels, as (800, 600), not {value!r}.")
    return pair


def describe_images(labels: pd.Index, images: Table) -> xr.Dataset:
    """A study without fixations, from its images' labels and their widths, heights and so on."""
    columns = as_columns(images)
    sizes = np.column_stack([columns["width"], columns["height"]]).astype(float)
    is_possible = ((sizes >= 1) & (sizes <= schema.MAX_SIDE) & (sizes % 1 == 0)).all(axis=1)
    if not is_possible.all():
        first = np.argmin(is_possible)
        width, height = sizes[first]
        raise ValueError(
            f"The image {labels[first]!r} has the size {width:g}x{height:g}. Width and "
            f"height must be whole numbers of pixels from 1 to {schema.MAX_SIDE}."
        )
    scales = np.broadcast_to(columns.get("px_per_degree", np.nan), len(sizes)).astype(float)
    impossible = scales[(scales <= 0) | np.isinf(scales)]
    if len(impossible):
        raise ValueError(f"px_per_degree must be a positive number, not {impossible[0]:g}.")
    columns["width"], columns["height"] = sizes.astype(int).T
    columns["px_per_degree"] = scales
    columns.setdefault("stimulus", np.full(len(sizes), "", object))
    coords = {name: schema.variable("image", values) for name, values in columns.items()}
    return xr.Dataset(coords={"image": pd.Index(labels, dtype=object, name="image")} | coords)


def build_study(
    rows: Table,
    described: xr.Dataset,
    forced_start: str = "detect",
    trials: Columns | None = None,
    **attrs: Any,
) -> xr.Dataset:
    """Pad fixations over the `described` images, leaving out and counting the unusable ones.

    With `trials`, each row's ``trial`` is a position in it. The row then gets that trial's number,
    image and variables, and the study keeps a record of the trials that are left empty.
    """
    schema.check_choice("forced_start", forced_start, ("detect", "keep", "drop"))
    columns = as_columns(rows)
    if trials is None:
        image = _positions(columns.pop("image"), described)
    else:
        position_of = columns["trial"]
        image = _positions(trials["image"], described)[position_of]
        carried = [name for name in trials if name not in (*columns, "image")]
        columns |= {name: schema.coded(trials[name])[position_of] for name in carried}
        columns |= {"trial": columns.pop("trial_number"), _TRIAL_POSITION: position_of}
    image, columns, starts_trial, is_first = _in_viewing_order(image, columns)
    x, y = (columns[name].astype(float, copy=False) for name in "xy")
    per_image = np.bincount(image, minlength=described.sizes["image"])
    width, height = (side.repeat(per_image) for side in schema.image_sizes(described).T)

    has_position = np.isfinite(x) & np.isfinite(y)
    on_image = (x >= 0) & (y >= 0) & (x < width) & (y < height)
    # Where the tracker recorded the pictures' places, people really looked elsewhere.
    is_placed = attrs.get("placed_by_file") and on_image.any()
    if not is_placed and 2 * on_image.sum() < max(has_position.sum(), 1):
        known = np.column_stack([x, y, width, height])[has_position]
        raise _wrong_frame(known[:, :2], known[:, 2:], on_image[has_position])

    is_forced = np.zeros(len(image), bool)
    if forced_start == "drop":
        is_forced = is_first & on_image
    elif forced_start == "detect":
        scale = schema.px_per_degree(described).repeat(per_image)
        own = _index_of(on_image)
        degrees = ((x - width / 2) / scale)[own], ((y - height / 2) / scale)[own]
        is_forced[own] = forced_starts(*degrees, image[own], is_first[own])

    images = described.sizes["image"]
    slots = images * per_image.max(initial=0)
    if slots > MAX_SLOTS:
        raise ValueError(
            f"Images times the most fixations on one image comes to {slots:,}, over the limit of "
            f"{MAX_SLOTS:,}. Read the crowded images as a study of their own."
        )
    if not _has_values(columns, "onset") and _has_values(columns, "duration"):
        columns["onset"] = _summed_durations(columns["duration"], starts_trial)
        attrs["onsets"] = schema.SUMMED_ONSETS
    kept = on_image & ~is_forced
    if trials is not None:
        trial = columns.pop(_TRIAL_POSITION)
        count = len(trials["image"])
        is_tracked = np.bincount(trial[_index_of(has_position)], minlength=count) > 0
        has_fixations = np.bincount(trial[_index_of(kept)], minlength=count) > 0
        attrs |= empty_trials.as_attrs(trials | {empty_trials.TRACKED: is_tracked}, has_fixations)
    own = _index_of(kept)
    columns = {name: values[own] for name, values in columns.items()}
    study = schema.from_rows(columns, image[own], described.coords)
    attrs["dropped_missing"] = int((~has_position).sum())
    attrs["dropped_off_image"] = int((has_position & ~on_image).sum())
    attrs["dropped_forced_start"] = int(is_forced.sum())
    contents = history.study_contents(kept.sum(), len(pd.unique(columns["subject"])), images)
    sentences = _cleaning(study, forced_start, attrs, contents)
    attrs["history"] = history.with_step(attrs, "clean", *sentences)
    return schema.finish(study, **attrs)


def _positions(labels: np.ndarray, described: xr.Dataset) -> np.ndarray:
    return described.indexes["image"].get_indexer(pd.Index(labels, dtype=object))


def _index_of(is_chosen: np.ndarray) -> np.ndarray | slice:
    """An index of the chosen rows. For all of them it is a slice, which copies nothing."""
    return slice(None) if is_chosen.all() else is_chosen


def _summed_durations(duration: np.ndarray, starts_trial: np.ndarray) -> np.ndarray:
    """Onsets for a file that has none. They are fixed before any fixation is left out."""
    previous = pd.Series(np.where(starts_trial, 0, np.roll(duration, 1)), dtype=float)
    return previous.groupby(np.cumsum(starts_trial)).cumsum(skipna=False).to_numpy()


def _cleaning(study: xr.Dataset, forced_start: str, attrs: dict, contents: str) -> list[str]:
    """What `build_study` assumed and left out, for the history."""
    sentences = []
    if attrs.get("onsets") == schema.SUMMED_ONSETS:
        sentences.append(
            "There were no onsets, so each is the sum of its trial's earlier durations."
        )
    assumption = history.degrees_sentence(schema.degrees_note(study))
    if assumption not in attrs.get("history", ""):
        sentences.append(assumption)
    if forced_start == "drop":
        sentences.append("Every trial's first fixation counted as a forced start.")
    elif forced_start == "keep":
        sentences.append("First fixations were kept.")
    elif attrs["dropped_forced_start"]:
        sentences.append("First fixations that shared one place counted as forced starts.")
    removal = f"Removing {history.dropped(attrs)}" if history.dropped(attrs) else "This"
    return [*sentences, f"{removal} left {contents}."]


class _Ordered(NamedTuple):
    image: np.ndarray
    columns: Columns
    starts_trial: np.ndarray
    is_first: np.ndarray  # a trial whose first fixation was removed before reading has no first


def _in_viewing_order(image: np.ndarray, columns: Columns) -> _Ordered:
    """Sort by image, subject, trial and time, and fill in the columns that every study has."""
    count = len(image)
    has_order = _has_values(columns, "order")
    times = [columns[name] for name in ("order", "onset") if _has_values(columns, name)]
    columns.setdefault("trial", np.ones(count))
    trial = columns["trial"]
    trial = np.nan_to_num(trial, nan=-1) if trial.dtype.kind in "fiu" else _ranks(trial)

    viewing = runs.ranked([image, _ranks(columns["subject"]), trial])
    # As positions and never a slice, so that the study shares no memory with the user's table.
    by_viewing_and_time = np.arange(count)[runs.in_order(viewing, *times)]
    starts_trial = runs.changes(viewing[by_viewing_and_time])
    ordered = dict.fromkeys(_FIRST_COLUMNS, np.broadcast_to(np.nan, count))
    ordered |= {name: values.take(by_viewing_and_time) for name, values in columns.items()}
    if not has_order:
        starts = np.flatnonzero(starts_trial)
        ordered["order"] = np.arange(1.0, count + 1) - runs.spread(starts, starts, count)
    first_number = 0 if (ordered["order"] == 0).any() else 1
    is_first = starts_trial & (ordered["order"] <= first_number)
    return _Ordered(image[by_viewing_and_time], ordered, starts_trial, is_first)


def _has_values(columns: Columns, name: str) -> bool:
    return name in columns and not np.isnan(columns[name]).all()


def _ranks(labels: np.ndarray) -> np.ndarray:
    """Each label's place in the natural order, in which s2 comes before s10."""
    categories = pd.Categorical(schema.coded(labels))
    texts = list(map(str, categories.categories))
    place = {text: number for number, text in enumerate(schema.natural_order(texts))}
    return np.array([*map(place.get, texts), -1], np.int32)[categories.codes]  # -1 is missing


def _wrong_frame(position: np.ndarray, size: np.ndarray, on_image: np.ndarray) -> ValueError:
    """The error for coordinates that are plainly not pixels of these images."""
    if not len(position):
        return ValueError("The table holds no fixation with a position. Check its x and y columns.")
    (left, top), (right, bottom) = np.percentile(position, [1, 99], axis=0, method="nearest")
    found = f"x runs from {left:.4g} to {right:.4g} and y from {top:.4g} to {bottom:.4g}"
    width, height = size[0]
    return ValueError(
        f"{1 - on_image.mean():.0%} of the fixations are off the image: {found}, but the image "
        f"is {width:g}x{height:g}. Check the size (width first) and the units. Pass screen=(width, "
        "height) if they are screen coordinates, or origin='center' if (0, 0) is the centre."
    )


def dropped_summary(study: xr.Dataset) -> str:
    """A sentence on the fixations that reading left out, or "" if it kept them all."""
    counts = {reason: study.attrs.get(key, 0) for key, reason in history.DROPPED.items()}
    parts = [f"{count:,} {reason}" for reason, count in counts.items() if count]
    return f"Fixations left out: {', '.join(parts)}." if parts else ""


def warn_of_dropped(study: xr.Dataset) -> xr.Dataset:
    """Tell the caller of a reader what was left out."""
    if summary := dropped_summary(study):
        warnings.warn(summary, stacklevel=3)
    return study
