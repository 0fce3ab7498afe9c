"""The events that a file lists, for one eye a trial."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from workbench.events.detectors.signals import sampling_step
from workbench.io.trackers.recording import SACCADE_MEASURES
from workbench.schema import ragged


class Listed(NamedTuple):
    """One trial's events of one kind, in order, on the file's clock."""

    onset: np.ndarray
    duration: np.ndarray
    measures: np.ndarray  # (event, SACCADE_MEASURES), NaN where the file gives none


def listed_events(gaze: xr.Dataset, kind: str) -> list[Listed]:
    """Each trial's fixations, saccades or blinks. Gaze may have no list of the last two."""
    prefix = "tracker" if kind == "fixation" else "listed"
    if f"{prefix}_onset" not in gaze:
        nothing = Listed(np.empty(0), np.empty(0), np.empty((0, len(SACCADE_MEASURES))))
        return [nothing] * gaze.sizes["trial"]

    names = ["onset", "duration", "eye"]
    if kind != "fixation":
        names += ["kind", *SACCADE_MEASURES]
    rows = ragged.unpadded(gaze, f"{prefix}_onset", [f"{prefix}_{name}" for name in names])
    onset, duration, eye, *of_movements = map(np.concatenate, rows)
    trial = np.arange(gaze.sizes["trial"]).repeat([len(own) for own in rows[0]])
    is_wanted = ~np.isnan(onset + duration) & ((eye == _eyes(gaze)[trial]) | (eye == ""))
    measures = np.full((len(onset), len(SACCADE_MEASURES)), np.nan)
    if of_movements:
        is_wanted &= of_movements[0] == kind
        measures = np.column_stack(of_movements[1:])
    wanted = np.flatnonzero(is_wanted)
    wanted = wanted[np.lexsort([onset[wanted], trial[wanted]])]
    counts = np.bincount(trial[wanted], minlength=gaze.sizes["trial"])
    fields = (ragged.split_trials(values[wanted], counts) for values in (onset, duration, measures))
    return list(map(Listed, *fields, strict=True))


def _eyes(gaze: xr.Dataset) -> np.ndarray:
    """Each trial's eye: the one that was read or, of two, the left."""
    if "eye" in gaze.attrs:
        return np.full(gaze.sizes["trial"], gaze.attrs["eye"][0].upper(), object)
    prefixes = [prefix for prefix in ("listed", "tracker") if f"{prefix}_onset" in gaze]
    chosen = np.full(gaze.sizes["trial"], "", object)
    for prefix in prefixes:  # the fixations have the last word
        (eyes,) = ragged.unpadded(gaze, f"{prefix}_onset", [f"{prefix}_eye"])
        for trial, own in enumerate(eyes):
            chosen[trial] = min(own, default=chosen[trial])
    return chosen


def as_spans(time: np.ndarray, events: Listed) -> np.ndarray:
    """Each event's first and last sample. For one without samples, the last is before the first."""
    half_step = sampling_step(time) / 2  # so that an edge goes to the nearest sample
    first = np.searchsorted(time, events.onset - half_step)
    end = np.searchsorted(time, events.onset + events.duration - half_step)
    end[:-1] = np.minimum(end[:-1], first[1:])  # Tobii Studio's fixations can share a sample
    return np.column_stack([first, end - 1])


def lists_fixations(gaze: xr.Dataset) -> bool:
    """Whether the file gives any fixation."""
    return bool(ragged.count_filled(gaze.variables["tracker_onset"]).any())


def lists_movements(gaze: xr.Dataset) -> np.ndarray:
    """For each trial, whether the file gives its saccades and blinks as well as its fixations."""
    if "listed_onset" not in gaze:
        return np.zeros(gaze.sizes["trial"], bool)
    has_some = ragged.count_filled(gaze.variables["listed_onset"]) > 0
    needs_none = [len(own.onset) < 2 for own in listed_events(gaze, "fixation")]
    return has_some | needs_none
