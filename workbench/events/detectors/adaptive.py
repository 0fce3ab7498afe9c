"""Our default detector, whose smoothing and thresholds follow the local noise."""

import math
from typing import NamedTuple

import numpy as np

from workbench.events.detectors.signals import (
    SHORTEST_STEP,
    bridge,
    calm_runs,
    despike,
    rough_median,
    sampling_step,
    speeds,
)
from workbench.runtime.compiling import compiled

_BLOCK = 8000.0  # ms over which the noise is taken to be steady
_OVERLAP = 200  # samples beyond a block's ends, so that speeds there have both their sides
_DESPIKE_BELOW = 3.0  # ms a step; at slower rates one sample can be a real movement
_WIDEST_SPAN = 35.0  # ms
_WIDENING = 1.4  # the factor by which the span grows


class Tuning(NamedTuple):
    """The adaptive detector's constants, chosen by benchmarks/detection.py."""

    span: float = 6.4  # ms on either side from which a speed is measured, if noise allows
    quiet: float = 21.0  # deg/s of typical speed, above which the span widens
    peak: float = 5.4  # a saccade exceeds this many typical speeds
    smoothed: float = 0.59  # and this share of that where the span had to widen, or steps are long
    slowest_peak: float = 19.0  # and this many deg/s
    edge: float = 1.7  # it lasts while above this many typical speeds
    slowest_edge: float = 19.0  # and this many deg/s
    settle: float = 5.3  # ms of calm that end the oscillation after it
    blink_settle: float = 37.0  # ms of calm that end the eyelid's movement around a blink


@compiled
def adaptive(
    time: np.ndarray, x: np.ndarray, y: np.ndarray, tuning: Tuning, min_duration: float
) -> np.ndarray:
    """Everything but saccades, their oscillations and blinks."""
    step = max(sampling_step(time), SHORTEST_STEP)
    x = bridge(time, x)
    y = bridge(time, y)
    if step < _DESPIKE_BELOW:
        x = despike(x)
        y = despike(y)
    is_peak, is_restless = _fast_samples(time, x, y, step, tuning)
    calm = np.ones(len(time), np.bool_)
    for forwards in (True, False):
        _clear_movements(calm, time, x, is_peak, is_restless, step, tuning, forwards)
    return calm_runs(time, calm, min_duration)


@compiled
def _fast_samples(
    time: np.ndarray, x: np.ndarray, y: np.ndarray, step: float, tuning: Tuning
) -> tuple[np.ndarray, np.ndarray]:
    """Which samples reach their block's peak threshold, and which its lower edge threshold."""
    count = len(time)
    is_peak = np.zeros(count, np.bool_)
    is_restless = np.zeros(count, np.bool_)
    blocks = max(1, int(count * step / _BLOCK))
    for block in range(blocks):
        first = block * count // blocks
        end = (block + 1) * count // blocks
        low = max(first - _OVERLAP, 0)
        high = min(end + _OVERLAP, count)
        speed, noise, reach = _quiet_speeds(time[low:high], x[low:high], y[low:high], step, tuning)
        peak = max(tuning.peak * noise, tuning.slowest_peak)
        measured_over = max(2 * reach, 1) * step
        if measured_over > 4 * tuning.span:  # twice the usual time, which flattens a saccade
            peak *= tuning.smoothed
        edge = min(max(tuning.edge * noise, tuning.slowest_edge), peak)
        for i in range(first, end):
            # "Not below", so that the NaN speed of a blink counts as fast.
            is_peak[i] = not speed[i - low] < peak
            is_restless[i] = not speed[i - low] < edge
    return is_peak, is_restless


@compiled
def _quiet_speeds(
    time: np.ndarray, x: np.ndarray, y: np.ndarray, step: float, tuning: Tuning
) -> tuple[np.ndarray, float, int]:
    """Widen the span until the typical speed is low. Gives the speeds, that one, and the reach."""
    reach = int(tuning.span / step + 0.5)
    while True:
        speed = speeds(time, x, y, reach)
        noise = rough_median(speed)
        wider = max(reach + 1, int(reach * _WIDENING))
        if math.isnan(noise) or noise <= tuning.quiet or wider * step > _WIDEST_SPAN:
            return speed, noise, reach
        reach = wider


@compiled
def _clear_movements(
    calm: np.ndarray,
    time: np.ndarray,
    x: np.ndarray,
    is_peak: np.ndarray,
    is_restless: np.ndarray,
    step: float,
    tuning: Tuning,
    forwards: bool,
) -> None:
    """Set `calm` to False from each peak on, in one direction, until the eye has settled."""
    usual_settle = tuning.settle if forwards else 0.0  # the eye oscillates only after a saccade
    settle = usual_settle  # ms of calm that will end this movement
    in_movement = False
    last_restless = 0
    for n in range(len(time)):
        i = n if forwards else len(time) - 1 - n
        if in_movement and abs(time[i] - time[last_restless]) > settle + 1.5 * step:
            in_movement = False
        if is_peak[i] and not in_movement:
            in_movement = True
            settle = usual_settle
            last_restless = i
        if in_movement and is_restless[i]:
            calm[min(last_restless, i) : max(last_restless, i) + 1] = False
            last_restless = i
            if math.isnan(x[i]):
                settle = max(tuning.blink_settle, usual_settle)
