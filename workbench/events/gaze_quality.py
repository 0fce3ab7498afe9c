"""How good a recording is."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.events.estimated_errors import quality_of_observers
from workbench.events.traces import Trace, require_gaze, traces_of
from workbench.io.trackers import accuracy
from workbench.runtime.compiling import compiled
from workbench.runtime.for_each import for_each
from workbench.schema.history import counted

_WINDOW = 100.0  # ms
_FEWEST_IN_WINDOW = 3  # samples
_MOVED = 3.0  # a window whose SD is this many times the median holds an eye movement
_FEWEST_FOR_RATE = 10  # samples; a trial with fewer cannot tell its gaps from its steps

_MEANINGS = {
    "sampling_rate": ("sampling rate", "Hz"),
    "length": ("how long the picture was shown", "ms"),
    "loss": ("share of that time without a position", "1"),
    "precision_rms": ("RMS distance between successive samples", "deg"),
    "precision_sd": ("SD of the position", "deg"),
    "accuracy": ("mean error at the validation, or else at the calibration", "deg"),
    "validation_max_error": schema.MEANINGS["validation_max_error"],
    "drift_check_error": schema.MEANINGS["drift_check_error"],
}
LOSS_IN_WORDS = "Loss was the share of a picture's time for which there was no position."
PRECISION_IN_WORDS = (
    f"Precision was the median over the windows of {_WINDOW:g} ms in which the eye was still."
)


class Measures(NamedTuple):
    """What the samples show, with a value for each trial."""

    sampling_rate: np.ndarray
    length: np.ndarray
    loss: np.ndarray
    precision_rms: np.ndarray
    precision_sd: np.ndarray


def gaze_quality(gaze: xr.Dataset) -> xr.Dataset:
    """Measure each trial's real sampling rate, loss and precision, and give its recorded accuracy.

    Parameters
    ----------
    gaze
        From `read_gaze`. Or a study from `align_observers`, for each observer's estimated accuracy.

    Returns
    -------
    Over trial: the ``sampling_rate`` in Hz, the picture's time as ``length`` in ms, and as ``loss``
    the share of that time whose samples are lost or missing. In degrees, ``precision_rms`` (between
    successive samples) and ``precision_sd``; the ``accuracy``, with its ``accuracy_source``; and the
    ``validation_max_error`` and ``drift_check_error``. What a file does not record is NaN.

    For an aligned study it is over observer, with a row for each sitting. In degrees: ``offset_x``
    and ``offset_y`` (downwards), their standard error ``offset_se``, and the estimated error as
    ``accuracy``. The variables that are constant for each, such as a group, are coordinates.

    Notes
    -----
    The time between pictures keeps its place along trial, and has no values.

    Precision needs no detector, which would find only the calmest parts of a noisy trial, or none.
    It is the median over windows of 100 ms, without those whose SD is over 3 times the others'
    median.

    Accuracy is the mean error at the last validation. Tobii's error at the calibration stands in if
    there was none; it flatters, since the calibration was fitted to those very points.

    Examples
    --------
    >>> quality = wb.gaze_quality(wb.simulate_gaze(rate=250, noise=0.1, drift=0))
    >>> quality["sampling_rate"].item(), round(quality["precision_sd"].item(), 2)
    (250.0, 0.14)
    """
    if isinstance(gaze, xr.Dataset) and "fixation" in gaze.dims:
        return quality_of_observers(gaze)
    gaze = require_gaze(gaze)
    table = pd.DataFrame(measure_trials(gaze, traces_of(gaze))._asdict())
    for name in accuracy.COLUMNS:
        table[name] = gaze[name].values if name in gaze.variables else np.nan
    table = table.where(pd.Series(is_judged(gaze)), axis=0)
    table["accuracy"], source = accuracy_of(table)

    variables = {
        name: ("trial", table[name].to_numpy(float, copy=True), {"long_name": what, "units": unit})
        for name, (what, unit) in _MEANINGS.items()
    }
    labels = [name for name in ("trial", "subject", "image", "trial_number") if name in gaze.coords]
    coords = {name: gaze[name].variable for name in labels}
    quality = xr.Dataset(variables, coords).assign_coords(accuracy_source=("trial", source))
    degrees = schema.degrees_note(gaze)
    attrs = schema.after_step(
        gaze,
        "quality",
        "Each trial's sampling rate, loss and precision (RMS between successive samples, and SD)",
        "were measured from its samples.",
        LOSS_IN_WORDS,
        PRECISION_IN_WORDS,
        accuracy_in_words(table),
        degrees=degrees,
    )
    return schema.finish(quality, **attrs, **degrees)


def is_judged(data: xr.Dataset) -> np.ndarray:
    """Which rows along trial are trials, and not the time between pictures."""
    has_picture = data.variables["image"].values != ""
    return has_picture if has_picture.any() else ~has_picture


def accuracy_of(trials: pd.DataFrame) -> tuple[pd.Series, np.ndarray]:
    """Each trial's accuracy, and its source: "validation", "calibration" or ""."""
    errors = trials.reindex(columns=["validation_error", "calibration_error"]).astype(float)
    error = errors["validation_error"].fillna(errors["calibration_error"])
    source = np.select(list(errors.notna().to_numpy().T), ["validation", "calibration"], "")
    return error, source.astype(object)


def accuracy_in_words(trials: pd.DataFrame) -> str:
    """The history's sentence on where these trials' accuracy comes from."""
    _, source = accuracy_of(trials)
    validated = "Accuracy was the mean error at the last validation"
    calibrated = "the mean error at the calibration, which flatters"
    if "calibration" not in source:
        return f"{validated}." if "validation" in source else "No validation was recorded."
    if "validation" not in source:
        return f"No validation was recorded, so accuracy was {calibrated}."
    others = counted(list(source).count("calibration"), "trial")
    return f"{validated} or, in {others} without one, {calibrated}."


def measure_trials(gaze: xr.Dataset, traces: list[Trace]) -> Measures:
    """Measure every row of gaze, given its traces. It is cheap enough for every detection."""
    rows = np.array(for_each(_measure, *zip(*traces, strict=True), stage="Measuring"))
    step, span, valid, rms, sd = rows.T
    samples = np.array([len(trace.time) for trace in traces])
    has_rate = (samples >= _FEWEST_FOR_RATE) & ~np.isnan(step)
    if has_rate.any():
        step = np.where(has_rate, step, np.median(step[has_rate]))

    length = span + step
    if "trial_start" in gaze.variables and "trial_end" in gaze.variables:
        shown = gaze.variables["trial_end"].values - gaze.variables["trial_start"].values
        length = np.where(np.isfinite(shown), shown, length)
    # The picture's time need not be a whole number of steps, and the odd part is no loss.
    expected = np.maximum(samples, np.floor(length / step + 0.25))
    loss = (expected - valid) / np.maximum(expected, 1)
    loss[valid == 0] = 1
    return Measures(np.where(samples > 1, 1000 / step, np.nan), length, loss, rms, sd)


def as_study_columns(measures: Measures) -> dict[str, np.ndarray]:
    """The measures that a study keeps of each trial, under the names that it gives them."""
    return {"trial_loss": measures.loss, "trial_precision": measures.precision_rms}


@compiled
def _measure(time: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[float, ...]:
    """One trial's sampling step, its samples' span, how many have a position, and RMS and SD."""
    valid = float(np.count_nonzero(~np.isnan(x)))
    step, shortest_gap = _step_and_shortest_gap(time)
    if math.isnan(step):
        return np.nan, np.nan, valid, np.nan, np.nan
    size = max(round(_WINDOW / step), _FEWEST_IN_WINDOW)
    windows = math.ceil(len(time) / size)
    rms = np.empty(windows)
    sd = np.empty(windows)
    for n in range(windows):
        part = slice(n * size, (n + 1) * size)
        rms[n], sd[n] = _scatter(time[part], x[part], y[part], shortest_gap)
    still = _still_windows(sd)
    return step, time[-1] - time[0], valid, _median(rms[still]), _median(sd[still])


@compiled
def _step_and_shortest_gap(time: np.ndarray) -> tuple[float, float]:
    """Time stamps jitter or repeat, so the step is a mean, of the steps that are not gaps."""
    steps = time[1:] - time[:-1]
    forward = steps[steps > 0]
    if not len(forward):
        return np.nan, np.nan
    some = forward[:: len(forward) // 200 | 1]  # an odd stride, in case the steps alternate
    ninth_decile = int(0.9 * (len(some) - 1))
    shortest_gap = 1.5 * np.partition(some, ninth_decile)[ninth_decile]
    return steps[(steps >= 0) & (steps < shortest_gap)].mean(), shortest_gap


@compiled
def _scatter(
    time: np.ndarray, x: np.ndarray, y: np.ndarray, shortest_gap: float
) -> tuple[float, float]:
    """One window's RMS between successive samples, and its SD around their mean."""
    count = 0
    pairs = 0
    sum_x = sum_y = squares = squared_jumps = 0.0
    for i in range(len(time)):
        if math.isnan(x[i]):
            continue
        count += 1
        sum_x += x[i]
        sum_y += y[i]
        squares += x[i] ** 2 + y[i] ** 2
        if i and not math.isnan(x[i - 1]) and time[i] - time[i - 1] < shortest_gap:
            pairs += 1
            squared_jumps += (x[i] - x[i - 1]) ** 2 + (y[i] - y[i - 1]) ** 2
    if count < _FEWEST_IN_WINDOW:
        return np.nan, np.nan
    variance = (squares - (sum_x**2 + sum_y**2) / count) / (count - 1)
    rms = math.sqrt(squared_jumps / pairs) if pairs else np.nan
    return rms, math.sqrt(max(variance, 0.0))


@compiled
def _still_windows(sd: np.ndarray) -> np.ndarray:
    """Half of the windows may hold a saccade, so the median is taken again until none is dropped."""
    still = ~np.isnan(sd)
    while True:
        moved = still & (sd > _MOVED * _median(sd[still]))
        if not moved.any():
            return still
        still &= ~moved


@compiled
def _median(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return np.median(known) if len(known) else np.nan
