"""The classic dispersion threshold, I-DT (Salvucci and Goldberg 2000)."""

import math

import numpy as np

from workbench.events.detectors.signals import longest_gap, sampling_step
from workbench.runtime.compiling import compiled


@compiled
def dispersion_threshold(
    time: np.ndarray, x: np.ndarray, y: np.ndarray, threshold: float, min_duration: float
) -> np.ndarray:
    """Runs of samples in which the range of x plus that of y stays within `threshold` degrees."""
    step = sampling_step(time)
    max_gap = longest_gap(step)
    spans = np.empty((len(time), 2), np.int64)
    count = 0
    first = 0
    while first < len(time):
        if not math.isnan(x[first]):
            last = _last_member(time, x, y, first, threshold, max_gap)
            if time[last] - time[first] + step >= min_duration:
                spans[count, 0] = first
                spans[count, 1] = last
                count += 1
                first = last
        first += 1
    return spans[:count].copy()


@compiled
def _last_member(
    time: np.ndarray, x: np.ndarray, y: np.ndarray, first: int, threshold: float, max_gap: float
) -> int:
    """How far a fixation that starts at `first` can grow."""
    left = right = x[first]
    top = bottom = y[first]
    last = first
    for i in range(first + 1, len(time)):
        if time[i] - time[last] > max_gap:
            break
        if math.isnan(x[i]):
            continue
        left = min(left, x[i])
        right = max(right, x[i])
        top = min(top, y[i])
        bottom = max(bottom, y[i])
        if right - left + bottom - top > threshold:
            break
        last = i
    return last
