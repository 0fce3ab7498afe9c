"""How well two lists of fixations agree: sample by sample, and event by event.

Both lists are spans of one trial, in order. `listed` is the reference: a tracker's or a coder's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.events.detectors.signals import SHORTEST_STEP, sampling_step
from workbench.events.spans import fixation_numbers, kappa

_NOMINAL_SACCADE = 80.0  # ms, with its oscillation


class Agreement(NamedTuple):
    """Both measures. Each is 1 for equal lists."""

    kappa: float
    event_f1: float


def sample_kappa(found: np.ndarray, listed: np.ndarray, time: np.ndarray) -> float:
    """Cohen's kappa of whether each sample lies in a fixation.

    Some filters, such as Tobii's older ones, start each fixation where the last one ends. Such a
    list says only when the gaze moved on. So if most of the listed fixations touch, at least 80 ms
    around every change of fixation count as a saccade, in both lists. Filters differ in where in
    a saccade they put the change, so a found change within those 80 ms counts as the listed one.
    """
    return _kappa_of(_labellings(found, listed, time))


def event_f1(found: np.ndarray, listed: np.ndarray) -> float:
    """2 hits / (2 hits + misses + false alarms), as in Hooge et al. (2018). NaN without events."""
    return _f1_of(hits(found, listed), len(found) + len(listed))


def hits(found: np.ndarray, listed: np.ndarray) -> int:
    """How many events pair up, when each listed one takes the first free one that overlaps it."""
    count = 0
    free = 0
    for first, last in listed:
        while free < len(found) and found[free, 1] < first:
            free += 1
        if free < len(found) and found[free, 0] <= last:
            count += 1
            free += 1
    return count


def over_trials(
    found: Sequence[np.ndarray], listed: Sequence[np.ndarray], times: Sequence[np.ndarray]
) -> Agreement:
    """Both measures, with the samples and the events of several trials pooled. NaN for no trials."""
    if not listed:
        return Agreement(np.nan, np.nan)
    labellings = np.hstack(list(map(_labellings, found, listed, times, strict=True)))
    events = sum(map(len, [*found, *listed]))
    return Agreement(
        _kappa_of(labellings), _f1_of(sum(map(hits, found, listed, strict=True)), events)
    )


def _f1_of(paired: int, events: int) -> float:
    return 2 * paired / events if events else np.nan


def _kappa_of(labellings: np.ndarray) -> float:
    """Equal labellings score 1 even if they are constant, where the formula gives 0 / 0."""
    return 1.0 if np.array_equal(*labellings) else kappa(*labellings)


def _labellings(found: np.ndarray, listed: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Whether each sample lies in a fixation, over (list, sample)."""
    labellings = np.stack([fixation_numbers(len(time), spans) >= 0 for spans in (found, listed)])
    if _mostly_touch(listed):
        width = max(round(_NOMINAL_SACCADE / max(sampling_step(time), SHORTEST_STEP)), 1)
        listed_changes = _changes(listed)
        found_changes = _snapped(_changes(found), listed_changes, width / 2)
        for in_fixation, changes in zip(labellings, (found_changes, listed_changes), strict=True):
            for start in np.floor(changes - width / 2).astype(int):
                in_fixation[max(start, 0) : start + width] = False
    return labellings


def _changes(spans: np.ndarray) -> np.ndarray:
    """The middle between each fixation's end and the next one's start, in samples."""
    return (spans[:-1, 1] + 1 + spans[1:, 0]) / 2


def _snapped(values: np.ndarray, targets: np.ndarray, reach: float) -> np.ndarray:
    """Move each value to the nearest of the sorted targets, if that is within reach."""
    nearest = targets[np.searchsorted((targets[:-1] + targets[1:]) / 2, values)]
    return np.where(np.abs(nearest - values) <= reach, nearest, values)


def _mostly_touch(spans: np.ndarray) -> bool:
    touching = spans[1:, 0] <= spans[:-1, 1] + 1
    return bool(2 * np.count_nonzero(touching) > len(touching))
