"""A study's fixations as stretches of time in their trials."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.density.folds import gather
from workbench.experiments.trial_tables import FIXATIONS, study_trials
from workbench.io.variable_names import RESERVED

Period = Sequence[float]


class Looks(NamedTuple):
    """A row a fixation, by trial and in order. In a video, a row is one frame of a fixation."""

    trial: np.ndarray  # positions in the table of trials
    image: np.ndarray  # positions in the study
    slot: np.ndarray
    x: np.ndarray
    y: np.ndarray
    start: np.ndarray  # ms from the trial's start
    duration: np.ndarray
    kept_share: np.ndarray  # of its duration, by `during`
    fixation: (
        np.ndarray
    )  # a running number, which skips one where the trial's next is not in the data

    def only(self, rows: np.ndarray | slice) -> Looks:
        """These rows."""
        return Looks(*(column[rows] for column in self))


def looks_of(study: xr.Dataset, *, by_frame: bool = False) -> tuple[pd.DataFrame, Looks]:
    """The trials, by participant and in order, and their looks. `by_frame`, a frame is a trial."""
    gather(study)  # refuses fixations that an edit has moved off their image
    pictures = study["image"].values if by_frame else schema.clusters(study)
    table, rows, image, slot, trial = study_trials(_without_results(study), pictures)
    table = table.drop(columns=FIXATIONS)
    table["subject"] = table["subject"].astype(str)
    subjects = pd.Index(schema.natural_order(table["subject"].unique()))
    keys = table.assign(subject=subjects.get_indexer(table["subject"]))
    in_order = keys.sort_values(["subject", "trial"], kind="stable").index.to_numpy()
    trial = np.argsort(in_order)[trial]

    start, duration = _times(study, rows, image, slot)
    order = rows["order"].to_numpy(float) if "order" in rows else slot
    x, y = rows[["x", "y"]].to_numpy(float).T
    looks = Looks(trial, image, slot, x, y, start, duration, np.ones(len(x)), order)
    looks = looks.only(np.lexsort([start, order, trial]))
    looks = looks._replace(fixation=_running_numbers(looks, schema.image_unit(study) == "clip"))
    return table.iloc[in_order].reset_index(drop=True), looks


def _without_results(study: xr.Dataset) -> xr.Dataset:
    """The study without what we know or have fitted of each image, which is no trial's variable."""
    of_images = [name for name, one in study.variables.items() if one.dims == ("image",)]
    details = [dim for dim in study.dims if dim not in schema.FIXATION_DIMS]
    return study.drop_vars(RESERVED.intersection(of_images) - {"image"}).drop_dims(details)


def _times(
    study: xr.Dataset, rows: pd.DataFrame, image: np.ndarray, slot: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    if {"video", "time", "fps"} <= set(study.coords):
        return study["time"].values[image], 1000 / study["fps"].values[image]
    unknown = np.full(len(rows), np.nan)
    start = schema.values_of(study, "onset")[image, slot] if "onset" in study else unknown
    return start, rows["duration"].to_numpy(float) if "duration" in rows else unknown


def _running_numbers(looks: Looks, is_video: bool) -> np.ndarray:
    """From each row's ``order``. A gap there means that the eye was elsewhere, as off the picture."""
    step = np.diff(looks.fixation, prepend=np.nan)
    is_first = np.diff(looks.trial, prepend=-1) != 0
    usual_step = step[~is_first & (step > 0)].min(initial=np.inf)  # some files count saccades too
    is_same = is_video & (step == 0)
    return np.cumsum(np.select([is_first | (step > usual_step), is_same], [2, 0], 1))


def check_period(period: Period | None) -> tuple[float, float] | None:
    """A period's start and end."""
    if period is None:
        return None
    ends = np.asarray(period)
    if ends.shape != (2,) or ends.dtype.kind not in "iuf" or not -np.inf < ends[0] < ends[1]:
        raise ValueError(
            "period must be (start, end) in milliseconds from the trial's start, such as "
            f"(500, 1500), not {period!r}."
        )
    return float(ends[0]), float(ends[1])


def require_times(looks: Looks, what: str) -> None:
    """Refuse looks that cannot be placed in time."""
    unknown = np.isnan(looks.start + looks.duration)
    if unknown.any():
        raise ValueError(
            f"{what} needs each fixation's onset and duration, which {unknown.sum():,} of "
            f"{len(unknown):,} lack. Read them with those columns, or leave them out with .where."
        )


def during(looks: Looks, period: tuple[float, float] | None) -> Looks:
    """The parts of the looks that fall in the period."""
    if period is None:
        return looks
    require_times(looks, "period=")
    end = looks.start + looks.duration
    start = np.maximum(looks.start, period[0])
    duration = np.minimum(end, period[1]) - start
    is_instant = (looks.duration == 0) & (looks.start >= period[0]) & (looks.start < period[1])
    kept = (duration > 0) | is_instant
    if not kept.any():
        raise ValueError(
            f"No fixation falls between {period[0]:g} and {period[1]:g} ms after its trial's start. "
            "Choose a period within the onsets of to_table(study)."
        )
    share = np.divide(duration, looks.duration, out=np.ones(len(end)), where=looks.duration > 0)
    return looks._replace(start=start, duration=duration, kept_share=share).only(kept)


def period_in_words(period: tuple[float, float] | None) -> str:
    """For the history."""
    if period is None:
        return ""
    end = "the end of the trial" if np.isinf(period[1]) else f"{period[1]:g} ms"
    return f"Fixations were clipped to the time from {period[0]:g} ms to {end}."


def onsets_in_words(study: xr.Dataset) -> str:
    """For the history of a study from a store of format 1, whose onsets were not fixed at reading."""
    if "onset" in study and study["onset"].isnull().all() and study["duration"].notnull().any():
        return "Onsets were unknown, and taken as the sum of the earlier durations."
    return ""
