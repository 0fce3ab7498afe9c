"""Fixations as runs of samples."""

from collections.abc import Callable
from functools import partial

import numpy as np
import xarray as xr

from workbench import schema
from workbench.events import detectors
from workbench.events.detectors import Tuning, Window
from workbench.events.traces import Trace
from workbench.runtime import scheduling

METHODS = ("adaptive", "ivt", "idt", "window", "tracker")
# Each method's threshold and shortest fixation in ms.
DEFAULTS = {
    "adaptive": (Tuning().peak, 40.0),
    "ivt": (30.0, 60.0),
    "idt": (1.0, 100.0),
    "window": (1.0, 60.0),
}


def find_spans(
    gaze: xr.Dataset,
    found: list[Trace],
    method: str = "adaptive",
    threshold: float | None = None,
    min_duration: float | None = None,
    window: xr.Dataset | None = None,
) -> list[np.ndarray]:
    """Each trial's fixations, as first and last samples."""
    schema.check_choice("method", method, METHODS)
    if method == "tracker":
        return [_tracker_spans(gaze.isel(trial=n), trace) for n, trace in enumerate(found)]
    level, shortest = (
        float(d if v is None else v)
        for v, d in zip((threshold, min_duration), DEFAULTS[method], strict=True)
    )
    if not (level > 0 and shortest > 0):
        raise ValueError(
            f"threshold and min_duration must be positive, not {level} and {shortest}."
        )
    calls: list[Callable[[], np.ndarray]]
    if window is not None:
        calls = [
            partial(detectors.windowed, *t, w)
            for t, w in zip(found, _chosen_windows(gaze, window), strict=True)
        ]
    else:
        choices: dict[str, tuple] = {
            "adaptive": (detectors.adaptive, Tuning(peak=level), shortest),
            "ivt": (detectors.velocity_threshold, level, shortest),
            "idt": (detectors.dispersion_threshold, level, shortest),
            "window": (detectors.windowed, Window(level, shortest)),
        }
        kernel, *settings = choices[method]
        calls = [partial(kernel, *trace, *settings) for trace in found]
    calls = [
        call if len(trace.time) > 1 else partial(np.empty, (0, 2), int)
        for call, trace in zip(calls, found, strict=True)
    ]
    if sum(len(trace.time) for trace in found) < 300_000:  # quicker than starting dask
        return [call() for call in calls]
    return scheduling.run_all(calls, "Detecting", here=True)


def _tracker_spans(trial: xr.Dataset, trace: Trace) -> np.ndarray:
    onset, duration, eye = (
        trial[f"tracker_{name}"].values for name in ("onset", "duration", "eye")
    )
    real = ~np.isnan(onset + duration)
    real &= eye == min(eye[real], default="")
    slack = detectors.typical(np.diff(trace.time)) / 2
    first, end = (
        np.searchsorted(trace.time, edge[real] - slack) for edge in (onset, onset + duration)
    )
    return np.column_stack([first, end - 1])[end > first]


def _chosen_windows(gaze: xr.Dataset, chosen: xr.Dataset) -> list[Window]:
    if not isinstance(chosen, xr.Dataset) or "best_radius" not in chosen:
        raise ValueError("window must be the result of choose_window.")
    groups = (
        gaze[chosen.attrs["by"]].values if chosen.attrs["by"] else ["all"] * gaze.sizes["trial"]
    )
    if missing := set(groups) - set(chosen["group"].values):
        raise ValueError(
            f"No window was chosen for {missing.pop()!r}. Run choose_window on this gaze."
        )
    own = chosen.sel(group=list(groups))
    shape: tuple = (
        int(chosen.attrs["power"]),
        *map(float, chosen.attrs["weights"]),
        float(chosen.attrs["softness"]),
    )
    return [
        Window(*(size + shape))
        for size in zip(own["best_radius"].values, own["best_interval"].values, strict=True)
    ]


def in_fixation(trace: Trace, spans: np.ndarray) -> np.ndarray:
    """Whether each sample lies in one of the fixations."""
    changes = np.bincount(spans[:, 0], minlength=len(trace.time) + 1) - np.bincount(
        spans[:, 1] + 1, minlength=len(trace.time) + 1
    )
    return changes.cumsum()[:-1] > 0


def kappa(first: np.ndarray, second: np.ndarray) -> float:
    """Cohen's kappa of two yes-or-no labellings."""
    chance = first.mean() * second.mean() + (1 - first.mean()) * (1 - second.mean())
    return ((first == second).mean() - chance) / (1 - chance) if chance < 1 else np.nan
