"""Detect fixations in raw gaze."""

import numpy as np
import xarray as xr

from workbench import schema
from workbench.events import describe
from workbench.events.spans import find_spans
from workbench.events.traces import require_gaze, traces_of, trial_scales
from workbench.io.study import warn_of_dropped
from workbench.io.trackers.as_study import as_study, on_trial_clocks
from workbench.runtime import progress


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
        ``"adaptive"`` is a small classifier that weighs each movement against the local noise, and
        leaves out blinks and the oscillations after saccades; the path of a .json file is one that
        you fitted. ``"ivt"`` and ``"idt"`` are the classic velocity and dispersion thresholds,
        ``"window"`` is Thrash and Barisic's, and ``"tracker"`` takes the file's.
    threshold
        For adaptive, the odds from which the eye counts as moving (1); for I-VT, in deg/s (30); for
        I-DT, the dispersion in degrees (1); for window, the radius in degrees (1).
    min_duration
        The shortest fixation in ms: 40, 60, 100 and 60 for those four.
    window
        The result of `choose_window`, to use each participant's best window.
    forced_start
        As in `read_fixations`.

    Returns
    -------
    A study with the trials' variables, without the time in which no picture was shown. If the size
    of neither the pictures nor the screen is known, ``onset``, ``duration``, ``x`` and ``y`` over
    (trial, fixation). Onsets count from the trial's start. If the gaze has pupil sizes, ``pupil`` is
    each fixation's mean. `detect_events` gives the saccades and blinks too.

    Examples
    --------
    >>> study = wb.detect_fixations(wb.simulate_gaze())  # 100 fixations in one trial
    >>> dict(study.sizes)
    {'image': 1, 'fixation': 100}
    """
    gaze = require_gaze(gaze)
    if window is not None:
        method = "window"
    with progress.reporting():  # one bar for all the stages
        scales = trial_scales(gaze)
        traces = traces_of(gaze, scales)
        spans = find_spans(gaze, traces, method, threshold, min_duration, window)
        trials = describe.describe_trials(gaze, traces)
        table = describe.describe_fixations(gaze, traces, spans, scales, trials)
    table, trials = on_trial_clocks(table, trials)
    attrs = describe.after_detection(gaze, method, threshold, min_duration, window)
    has_picture = trials["image"] != ""
    if has_picture[table["trial"]].any() and not np.isnan(trials["width"][has_picture]).any():
        placed = gaze.attrs.get("placed_by_file", 0)
        return warn_of_dropped(
            as_study(table, trials, forced_start, **attrs, placed_by_file=placed)
        )
    names = [name for name in table if name != "trial"]
    fixations = describe.over_trials(table, names, "fixation", trials, gaze["trial"].values)
    return schema.finish(fixations, **attrs)
