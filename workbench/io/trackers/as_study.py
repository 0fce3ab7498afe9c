"""Fixations and their trials as a study."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema, stats
from workbench.io.study import build_study, describe_images
from workbench.schema import Columns, Table, as_columns

_PER_IMAGE = ("width", "height", "px_per_degree", "screen_side", "screen_box", "stimulus")
# What `to_table` writes of a video's frames.
_OF_FRAMES = ("fps", "video", "frame", "time")


def on_trial_clocks(fixations: Table, trials: Table) -> tuple[Columns, Columns]:
    """Both tables, with onsets from each trial's start. ``clock_origin + onset`` stays what it was."""
    fixations = as_columns(fixations)
    trials = as_columns(trials)
    start = trials.pop("trial_start").astype(float)
    duration = trials.pop("trial_end") - start
    origin = trials.pop("clock_origin", 0) + start
    labels = trials.pop("label", np.array([""]))
    fixations["onset"] = fixations["onset"] - start[fixations["trial"]]
    # A plain table says none of these, and does not get them.
    if (labels != "").any():
        trials["trial_label"] = labels
    if np.isfinite(duration).any():
        trials["trial_duration"] = np.where(np.isfinite(duration), duration, np.nan)
    if origin.any() or "trial_duration" in trials:
        trials["clock_origin"] = origin
    return fixations, trials


def as_study(fixations: Columns, trials: Columns, forced_start: str, **attrs: Any) -> xr.Dataset:
    """The tables are from `on_trial_clocks`, and each fixation's ``trial`` is a position in `trials`."""
    has_picture = trials["image"] != ""
    on_picture = has_picture[fixations["trial"]]
    if not has_picture.all():
        attrs["dropped_without_picture"] = int((~on_picture).sum())
    if not on_picture.any():
        raise ValueError(
            "No fixation falls in the time of a picture. Check start_message= and end_message=."
        )
    shown = {name: values[has_picture] for name, values in trials.items()}
    rows = dict(fixations)
    if not has_picture.all():
        rows = {name: values[on_picture] for name, values in fixations.items()}
        rows["trial"] = (np.cumsum(has_picture) - 1)[rows["trial"]]
    if "pupil" in rows and pd.isna(rows["pupil"]).all():
        del rows["pupil"]

    labels = pd.Index(schema.natural_order(pd.unique(shown["image"])), dtype=object)
    image = labels.get_indexer(pd.Index(shown["image"], dtype=object))
    images = _of_images(
        {name: shown.pop(name) for name in _PER_IMAGE if name in shown}, image, labels
    )
    if set(_OF_FRAMES) <= set(rows):
        _, first_row = np.unique(image[rows["trial"]], return_index=True)
        images |= {name: np.asarray(rows.pop(name)[first_row]) for name in _OF_FRAMES}
        images["frame"] = images["frame"].astype(int)
    return build_study(rows, describe_images(labels, images), forced_start, shown, **attrs)


def _of_images(of_trials: Columns, image: np.ndarray, labels: pd.Index) -> Columns:
    """Each image's size and picture, which its trials must agree on, and their median degrees."""
    size = np.column_stack([of_trials["width"], of_trials["height"]]).astype(float)
    if np.isnan(size).any():
        raise ValueError(
            "The images' size is unknown. Pass size=(width, height), stimuli=folder or "
            "screen=(width, height), or add width and height columns."
        )
    _, first_trial = np.unique(image, return_index=True)
    differs = (size != size[first_trial][image]).any(axis=1)
    if differs.any():
        raise ValueError(
            f"The size of the image {labels[image[differs.argmax()]]!r} differs between trials. Read "
            "each kind of file apart, give different pictures different names, or pass size=."
        )
    images = {name: values[first_trial] for name, values in of_trials.items()}
    for name in images.keys() & {"px_per_degree", "screen_side"}:
        images[name] = stats.group_medians(of_trials[name].astype(float), image, len(labels))
    if "screen_box" in images:
        moved = of_trials["screen_box"] != images["screen_box"][image]
        images["screen_box"][image[moved]] = schema.SEVERAL_BOXES
    return images
