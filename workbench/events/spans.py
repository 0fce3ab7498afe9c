"""Events as spans: the first and last sample of each, as an (event, 2) array for a trial."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from workbench import schema
from workbench.events import detectors, listed
from workbench.events.detectors import Window, classifier
from workbench.events.traces import Trace, over_traces
from workbench.runtime.compiling import compiled
from workbench.runtime.for_each import for_each

METHODS = ("adaptive", "ivt", "idt", "window", "tracker")
KINDS = ("fixation", "saccade", "blink")
NO_SPANS = np.empty((0, 2), np.int64)
_MOST_LOST = 0.75  # of a fixation's samples


class Segments(NamedTuple):
    """One trial's spans, each kind in order. None is a kind that the method does not look for."""

    fixations: np.ndarray
    saccades: np.ndarray | None = None
    blinks: np.ndarray | None = None


Detector = Callable[[Trace], Segments]


class Settings(NamedTuple):
    """What a user may set of any detector."""

    threshold: float  # in the method's own unit
    min_duration: float  # ms


DEFAULTS = {
    "adaptive": Settings(1.0, 40.0),
    "ivt": Settings(30.0, 60.0),
    "idt": Settings(1.0, 100.0),
    "window": Settings(1.0, 60.0),
}


def is_learned(method: object) -> bool:
    """Whether this is the default detector, or the file of one that a user has fitted."""
    return method == "adaptive" or str(method).lower().endswith(".json")


def settings_for(method: str, threshold: float | None, min_duration: float | None) -> Settings:
    """The given settings, with the method's defaults for the others."""
    default = DEFAULTS["adaptive" if is_learned(method) else method]
    threshold = float(default.threshold if threshold is None else threshold)
    min_duration = float(default.min_duration if min_duration is None else min_duration)
    if not (threshold > 0 and min_duration > 0):
        raise ValueError(
            f"threshold and min_duration must be positive, not {threshold} and {min_duration}."
        )
    return Settings(threshold, min_duration)


def find_spans(
    gaze: xr.Dataset,
    traces: list[Trace],
    method: str = "adaptive",
    threshold: float | None = None,
    min_duration: float | None = None,
    window: xr.Dataset | None = None,
) -> list[np.ndarray]:
    """Each trial's fixations, under the options of `detect_fixations`."""
    return [own.fixations for own in segment(gaze, traces, method, threshold, min_duration, window)]


def segment(
    gaze: xr.Dataset,
    traces: list[Trace],
    method: str = "adaptive",
    threshold: float | None = None,
    min_duration: float | None = None,
    window: xr.Dataset | None = None,
) -> list[Segments]:
    """All that the method itself says of each trial. `all_spans` adds the rest."""
    if not is_learned(method):
        schema.check_choice("method", method, METHODS)
    if method == "tracker":
        return _tracker_segments(gaze, traces)
    settings = settings_for(method, threshold, min_duration)
    if window is None:
        per_trial = [_detector(method, settings)] * len(traces)
    else:
        windows = _chosen_windows(gaze, window)
        per_trial = [_of_fixations(detectors.windowed, window=own) for own in windows]
    return over_traces(_run, traces, per_trial, stage="Detecting")


def _detector(method: str, settings: Settings) -> Detector:
    """The method with these settings."""
    threshold, min_duration = settings
    if is_learned(method):
        model = (
            classifier.shipped()
            if method == "adaptive"
            else classifier.load(Path(method).expanduser())
        )
        return lambda trace: Segments(*detectors.adaptive(*trace, model, threshold, min_duration))
    if method == "window":
        return _of_fixations(detectors.windowed, window=Window(threshold, min_duration))
    classic = detectors.velocity_threshold if method == "ivt" else detectors.dispersion_threshold
    return _of_fixations(classic, threshold=threshold, min_duration=min_duration)


def _of_fixations(detector: Callable[..., np.ndarray], **options: Any) -> Detector:
    """For a detector that gives only fixations."""
    return lambda trace: Segments(detector(*trace, **options))


def _run(trace: Trace, detector: Detector) -> Segments:
    if len(trace.time) < 2:
        return Segments(NO_SPANS)
    segments = detector(trace)
    return segments._replace(fixations=_seen(segments.fixations, trace.x))


@compiled
def _seen(fixations: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Without those that are nearly all loss. A bridge across a short blink looks like rest."""
    is_seen = np.empty(len(fixations), np.bool_)
    for n in range(len(fixations)):
        is_seen[n] = np.isnan(x[fixations[n, 0] : fixations[n, 1] + 1]).mean() <= _MOST_LOST
    return fixations[is_seen]


def _chosen_windows(gaze: xr.Dataset, chosen: xr.Dataset) -> list[Window]:
    """Each trial's window, from the result of `choose_window`."""
    if not isinstance(chosen, xr.Dataset) or "best_radius" not in chosen:
        raise ValueError("window must be the result of choose_window.")
    groups = trial_groups(gaze, chosen.attrs["by"])
    if missing := set(groups) - set(chosen["group"].values):
        raise ValueError(
            f"No window was chosen for {missing.pop()!r}. Run choose_window on this gaze."
        )
    own = chosen.sel(group=list(groups))
    x_weight, y_weight = map(float, chosen.attrs["weights"])
    power = int(chosen.attrs["power"])
    softness = float(chosen.attrs["softness"])
    trimmed = bool(chosen.attrs["chosen_by"] == "sound")
    sizes = zip(own["best_radius"].values, own["best_interval"].values, strict=True)
    return [
        Window(radius, interval, power, x_weight, y_weight, softness, trimmed)
        for radius, interval in sizes
    ]


def trial_groups(gaze: xr.Dataset, by: str | None) -> np.ndarray:
    """For each trial, the label of the group with which it shares a window."""
    return gaze[by].values if by else np.full(gaze.sizes["trial"], "all", object)


def _tracker_segments(gaze: xr.Dataset, traces: list[Trace]) -> list[Segments]:
    """The events that the file lists. Its saccades and blinks have a span each, even without samples."""

    def segments_of(trace: Trace, is_complete: bool, *own: listed.Listed) -> Segments:
        fixations, saccades, blinks = (listed.as_spans(trace.time, events) for events in own)
        fixations = fixations[fixations[:, 1] >= fixations[:, 0]]
        return Segments(fixations, saccades, blinks) if is_complete else Segments(fixations)

    are_complete = listed.lists_movements(gaze).tolist()
    lists = (listed.listed_events(gaze, kind) for kind in KINDS)
    return for_each(segments_of, traces, are_complete, *lists, stage="Placing the file's events")


@compiled
def fixation_numbers(samples: int, spans: np.ndarray) -> np.ndarray:
    """For each of that many samples, the number of its fixation from 0, or -1 outside them."""
    numbers = np.full(samples, -1, np.int32)
    for number in range(len(spans)):
        numbers[spans[number, 0] : spans[number, 1] + 1] = number
    return numbers


def in_fixation(trace: Trace, spans: np.ndarray) -> np.ndarray:
    """Whether each sample lies in one of the fixations."""
    return fixation_numbers(len(trace.time), spans) >= 0


def all_in_fixation(traces: list[Trace], spans: list[np.ndarray]) -> np.ndarray:
    """`in_fixation` for one trial after another."""
    return np.concatenate(list(map(in_fixation, traces, spans, strict=True)))


def kappa(first: np.ndarray, second: np.ndarray) -> float:
    """Cohen's kappa of two yes-or-no labellings: (observed - chance) / (1 - chance) agreement."""
    p = np.count_nonzero(first) / len(first)
    q = np.count_nonzero(second) / len(second)
    chance = p * q + (1 - p) * (1 - q)
    observed = np.count_nonzero(first == second) / len(first)
    return (observed - chance) / (1 - chance) if chance < 1 else np.nan
