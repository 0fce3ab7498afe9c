"""Detect fixations in raw gaze."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.events import label_samples
from workbench.events.detectors.signals import sampling_step
from workbench.events.spans import find_spans
from workbench.events.traces import Trace, require_gaze, traces_of, trial_scales
from workbench.io.study import build_study, warn_of_dropped
from workbench.io.trackers.as_study import as_study_rows
from workbench.runtime.compiling import compiled

_COLUMNS = ("onset", "duration", "x", "y")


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
        For adaptive, in multiples of the typical speed (5.4); for I-VT, in deg/s (30); for I-DT, the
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

    Examples
    --------
    >>> gaze = wb.simulate_gaze()  # 100 fixations, on no picture
    >>> fixations = wb.detect_fixations(gaze)
    >>> dict(fixations.sizes)
    {'trial': 1, 'fixation': 100}
    """
    gaze = require_gaze(gaze)
    if window is not None:
        method = "window"
    scales = trial_scales(gaze)
    traces = traces_of(gaze, scales)
    spans = find_spans(gaze, traces, method, threshold, min_duration, window)
    fixations = [
        _describe(*trace, own, scale)
        for trace, own, scale in zip(traces, spans, scales, strict=True)
    ]

    attrs: dict[str, Any] = {"method": method}
    if threshold:
        attrs["threshold"] = threshold
    if min_duration:
        attrs["min_duration"] = min_duration
    attrs |= schema.provenance(gaze) | schema.degrees_note(gaze)
    if _is_on_known_pictures(gaze, fixations):
        return _as_study(gaze, traces, fixations, forced_start, attrs)
    return schema.finish(_by_trial(gaze, fixations), **attrs)


@compiled
def _describe(
    time: np.ndarray, x: np.ndarray, y: np.ndarray, spans: np.ndarray, scale: float
) -> np.ndarray:
    """The `_COLUMNS` of each fixation, in ms and pixels. It lasts to the end of its last sample."""
    step = sampling_step(time)
    rows = np.empty((len(spans), 4))
    for n in range(len(spans)):
        first = spans[n, 0]
        last = spans[n, 1]
        rows[n, 0] = time[first]
        rows[n, 1] = time[last] - time[first] + step
        rows[n, 2] = np.nanmean(x[first : last + 1]) * scale
        rows[n, 3] = np.nanmean(y[first : last + 1]) * scale
    return rows


def _trial_variables(gaze: xr.Dataset) -> dict[Any, xr.Variable]:
    return {
        name: variable
        for name, variable in gaze.variables.items()
        if variable.dims == ("trial",) and name not in label_samples.PER_TRIAL
    }


def _is_on_known_pictures(gaze: xr.Dataset, fixations: list[np.ndarray]) -> bool:
    """Whether some fixation is on a named picture, and every named picture has a size."""
    named = gaze.variables["image"].values != ""
    has_fixations = np.array([len(own) > 0 for own in fixations])
    has_size = ~np.isnan(gaze.variables["width"].values)
    return bool(has_fixations[named].any() and has_size[named].all())


def _as_study(
    gaze: xr.Dataset,
    traces: list[Trace],
    fixations: list[np.ndarray],
    forced_start: str,
    attrs: dict[str, Any],
) -> xr.Dataset:
    variables = _trial_variables(gaze)
    trials = pd.DataFrame({name: v.values for name, v in variables.items() if name != "trial"})
    trials["trial_start"] = [trace.time[0] if len(trace.time) else np.nan for trace in traces]
    table = pd.DataFrame(np.vstack(fixations), columns=_COLUMNS)
    table["trial"] = np.arange(len(fixations)).repeat([len(own) for own in fixations])
    rows, images = as_study_rows(table, trials)
    study = build_study(
        rows,
        images.loc[schema.natural_order(images.index)],
        forced_start,
        **attrs,
        dropped_without_picture=len(table) - len(rows),
        placed_by_file=gaze.attrs.get("placed_by_file", 0),
    )
    return warn_of_dropped(study)


def _by_trial(gaze: xr.Dataset, fixations: list[np.ndarray]) -> xr.Dataset:
    slots = max(1, *(len(own) for own in fixations))
    padded = np.full((len(_COLUMNS), len(fixations), slots), np.nan)
    for trial, own in enumerate(fixations):
        padded[:, trial, : len(own)] = own.T
    variables = {
        name: (("trial", "fixation"), values) for name, values in zip(_COLUMNS, padded, strict=True)
    }
    return xr.Dataset(variables, _trial_variables(gaze))
