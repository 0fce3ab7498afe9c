"""Detect fixations in gaze, and report the data's quality."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.events import detectors
from workbench.events.detectors import Tuning, Window
from workbench.io.read_gaze import as_study_rows
from workbench.io.study import build_study, warn_of_dropped
from workbench.runtime import scheduling

METHODS = ("adaptive", "ivt", "idt", "window", "tracker")
# Each method's threshold and shortest fixation in ms.
DEFAULTS = {
    "adaptive": (Tuning().peak, 40.0),
    "ivt": (30.0, 60.0),
    "idt": (1.0, 100.0),
    "window": (1.0, 60.0),
}


class Trace(NamedTuple):
    """One trial without padding, in milliseconds and degrees."""

    time: np.ndarray
    x: np.ndarray
    y: np.ndarray


def require_gaze(gaze: object) -> xr.Dataset:
    """Check that this is gaze, and restore a trial dimension that selecting removed."""
    if not isinstance(gaze, xr.Dataset) or "sample" not in gaze.dims or "time" not in gaze:
        raise ValueError("Expected the result of read_gaze or simulate_gaze.")
    if not gaze["trial"].size:
        raise ValueError("The selection holds no trials. Select at least one.")
    return schema.over_images(gaze, "trial")


def traces(gaze: xr.Dataset) -> tuple[list[Trace], np.ndarray]:
    """Each trial's trace, and its pixels per degree.

    Where those are unknown, the picture's longer side, or else the gaze's range, is 30 degrees.
    """
    time, x, y = (gaze.variables[name].values for name in ("time", "x", "y"))
    scales = gaze.variables["px_per_degree"].values.astype(float)
    if np.isnan(scales).any():
        extent = max(
            np.diff(np.percentile(v[~np.isnan(v)], [1, 99]))[0] if (v == v).any() else 0
            for v in (x, y)
        )
        side = np.nan_to_num(np.fmax(gaze["width"].values, gaze["height"].values), nan=extent or 1)
        scales = np.where(np.isnan(scales), side / schema.ASSUMED_DEGREES, scales)
    found = []
    for n, scale in enumerate(scales):
        real = ~np.isnan(time[n])
        kept = slice(np.count_nonzero(real)) if real[: np.count_nonzero(real)].all() else real
        found.append(Trace(time[n, kept].astype(float), x[n, kept] / scale, y[n, kept] / scale))
    return found, scales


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


def detect_fixations(
    gaze: xr.Dataset,
    *,
    method: str = "adaptive",
    threshold: float | None = None,
    min_duration: float | None = None,
    window: xr.Dataset | None = None,
    forced_start: str = "detect",
) -> xr.Dataset:
    """Find the fixations in raw gaze.

    Parameters
    ----------
    gaze
        From `read_gaze`.
    method
        ``"adaptive"`` sets its smoothing and thresholds by the local noise, and leaves out blinks
        and the oscillations after saccades. ``"ivt"`` and ``"idt"`` are the classic velocity and
        dispersion thresholds, ``"window"`` is Thrash and Barisic's, and ``"tracker"`` takes the
        file's.
    threshold
        For adaptive, in multiples of the typical speed; for I-VT, in deg/s (30); for I-DT, the
        dispersion in degrees (1); for window, the radius in degrees (1).
    min_duration
        The shortest fixation in ms: 40, 60, 100 and 60 for those four.
    window
        The result of `choose_window`, to use each participant's best window.
    forced_start
        As in `read_fixations`.

    Returns
    -------
    A study, if the recording names its pictures and their size is known; trials without a picture
    are left out. Otherwise ``onset``, ``duration``, ``x`` and ``y`` over (trial, fixation). Onsets
    are on the recording's clock, and a study has the ``trial_start`` too.
    """
    gaze = require_gaze(gaze)
    method = method if window is None else "window"
    found, scales = traces(gaze)
    spans = find_spans(gaze, found, method, threshold, min_duration, window)
    parts = [
        detectors.describe(*trace, own) * (1, 1, scale, scale)
        for trace, own, scale in zip(found, spans, scales, strict=True)
    ]
    names, counts = ("onset", "duration", "x", "y"), np.array(list(map(len, parts)))
    settings: dict[str, Any] = {"method": method} | {
        key: value
        for key, value in (("threshold", threshold), ("min_duration", min_duration))
        if value
    }
    settings |= schema.provenance(gaze) | schema.degrees_note(gaze)
    coords = {name: c for name, c in gaze.variables.items() if c.dims == ("trial",)}
    named = coords["image"].values != ""
    if counts[named].any() and not np.isnan(coords["width"].values[named]).any():
        trials = pd.DataFrame({name: c.values for name, c in coords.items() if name != "trial"})
        trials["trial_start"] = [trace.time[0] if len(trace.time) else np.nan for trace in found]
        table = pd.DataFrame(np.vstack(parts), columns=names).assign(
            trial=np.arange(len(parts)).repeat(counts)
        )
        rows, images = as_study_rows(table, trials)
        settings["dropped_without_picture"] = len(table) - len(rows)
        settings["placed_by_file"] = gaze.attrs.get("placed_by_file", 0)
        return warn_of_dropped(
            build_study(
                rows, images.loc[schema.natural_order(images.index)], forced_start, **settings
            )
        )
    values = np.full((4, len(parts), max(counts.max(), 1)), np.nan)
    values[:, np.arange(values.shape[2]) < counts[:, None]] = np.vstack(parts).T
    variables = {
        name: (("trial", "fixation"), part) for name, part in zip(names, values, strict=True)
    }
    return schema.finish(xr.Dataset(variables, coords), **settings)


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


def gaze_quality(gaze: xr.Dataset) -> xr.Dataset:
    """Each trial's real ``sampling_rate``, ``loss`` and precision.

    ``loss`` is the share of the expected samples that are lost or missing. ``precision_rms``
    (between successive samples) and ``precision_sd`` are medians over the detected fixations, in
    degrees.
    """
    gaze = require_gaze(gaze)
    found, _ = traces(gaze)

    def measure(trace: Trace, spans: np.ndarray) -> list[float]:
        steps = np.diff(trace.time)
        if not (steps > 0).any():
            return [np.nan] * 5
        step = steps[steps < 1.5 * np.quantile(steps[steps > 0], 0.9)].mean()  # stamps jitter
        expected = max(len(trace.time), round(steps.sum() / step) + 1)
        fixation = np.searchsorted(spans[:, 0], np.arange(len(trace.time)), "right")
        points = pd.DataFrame({"x": trace.x, "y": trace.y, "fixation": fixation})[
            in_fixation(trace, spans)
        ]
        jumps = (
            (points.groupby("fixation").diff() ** 2)
            .sum(axis=1, skipna=False)
            .groupby(points["fixation"])
            .mean()
        )
        spread = points.groupby("fixation").var().sum(axis=1)
        loss = 1 - np.isfinite(trace.x).sum() / expected
        return [
            1000 / step,
            steps.sum() + step,
            loss,
            np.sqrt(jumps).median(),
            np.sqrt(spread).median(),
        ]

    values = np.array(list(map(measure, found, find_spans(gaze, found)))).T
    names = ("sampling_rate", "length", "loss", "precision_rms", "precision_sd")
    report = xr.Dataset(
        {n: ("trial", v) for n, v in zip(names, values, strict=True)},
        {n: gaze[n].variable for n in ("trial", "subject", "image")},
    )
    for name, unit in zip(names, ("Hz", "ms", "1", "deg", "deg"), strict=True):
        report[name].attrs = {"long_name": name.replace("_", " "), "units": unit}
    return schema.finish(report, **schema.provenance(gaze), **schema.degrees_note(gaze))
