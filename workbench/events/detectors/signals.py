"""What the detectors share: the sampling step, filters, speeds and runs of calm samples."""

import math

import numpy as np

from workbench.runtime.compiling import compiled

MAX_GAP = 75.0  # ms of lost or missing samples that a fixation may span
SHORTEST_STEP = 0.05  # ms; a step to divide by where most time stamps repeat


@compiled
def _stride(count: int) -> int:
    """A step that picks about a thousand of that many values. It is odd, in case they alternate."""
    stride = max(count, 0) // 1000
    return stride + 1 if stride % 2 == 0 else stride


@compiled
def _median(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return np.median(known) if len(known) else np.nan


@compiled
def rough_median(values: np.ndarray) -> float:
    """The median of what is not NaN, from about a thousand values."""
    return _median(values[:: _stride(len(values))])


@compiled
def sampling_step(time: np.ndarray) -> float:
    """The median time between samples, from about a thousand of them."""
    stride = _stride(len(time) - 1)
    return _median(time[1::stride] - time[:-1:stride])


@compiled
def longest_gap(step: float) -> float:
    """The longest time between two samples of one fixation. A slow tracker's step is no gap."""
    return max(MAX_GAP, 1.5 * step)


@compiled
def bridge(time: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Interpolate across short losses."""
    result = values.copy()
    max_gap = longest_gap(sampling_step(time))
    last_known = -1
    for i in range(len(values)):
        if math.isnan(values[i]):
            continue
        ends_a_loss = 0 <= last_known < i - 1
        if ends_a_loss and 0 < time[i] - time[last_known] <= max_gap:
            slope = (values[i] - values[last_known]) / (time[i] - time[last_known])
            for k in range(last_known + 1, i):
                result[k] = values[last_known] + slope * (time[k] - time[last_known])
        last_known = i
    return result


@compiled
def despike(values: np.ndarray) -> np.ndarray:
    """A running median of three, which removes single stray samples and keeps steps."""
    result = values.copy()
    for i in range(1, len(values) - 1):
        before = values[i - 1]
        after = values[i + 1]
        if not math.isnan(before + values[i] + after):
            result[i] = max(min(before, after), min(max(before, after), values[i]))
    return result


@compiled
def speeds(time: np.ndarray, x: np.ndarray, y: np.ndarray, reach: int) -> np.ndarray:
    """Degrees a second between the means of the `reach` samples before and after each sample.

    A reach of 0 gives the speed since the previous sample, and at the first sample to the next.
    """
    result = np.full(len(time), np.nan)
    final = len(time) - 1
    for i in range(len(time)):
        dx = dy = dt = 0.0
        for k in range(1, max(reach, 1) + 1):
            before = max(i - k, 0)
            after = min(i + k, final) if reach > 0 or i == 0 else i
            dx = dx + x[after] - x[before]
            dy = dy + y[after] - y[before]
            dt += time[after] - time[before]
        if dt > 0 and not math.isnan(x[i]):
            result[i] = 1000 * math.sqrt(dx * dx + dy * dy) / dt
    return result


@compiled
def calm_runs(time: np.ndarray, calm: np.ndarray, min_duration: float) -> np.ndarray:
    """The spans of calm samples that hold no gap and last long enough."""
    step = sampling_step(time)
    max_gap = longest_gap(step)
    spans = np.empty((len(time), 2), np.int64)
    count = 0
    first = 0
    for i in range(len(time)):
        if not calm[i]:
            first = i + 1
        elif i + 1 == len(time) or not calm[i + 1] or time[i + 1] - time[i] > max_gap:
            if time[i] - time[first] + step >= min_duration:
                spans[count, 0] = first
                spans[count, 1] = i
                count += 1
            first = i + 1
    return spans[:count].copy()
