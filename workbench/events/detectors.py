"""Fixation detectors for one trial, in milliseconds and degrees. Know no xarray.

Each returns the first and last sample of its fixations, as a (fixation, 2) array.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.runtime.compiling import compiled

MAX_GAP = 75.0  # ms of lost or missing samples that a fixation may span
_BLOCK = 8000.0  # ms over which the noise is taken to be steady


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
def typical(values: np.ndarray) -> float:
    """The median of what is not NaN, from about a thousand values."""
    some = values[:: len(values) // 1000 | 1]
    known = some[~np.isnan(some)]
    return np.median(known) if len(known) else np.nan


@compiled
def _longest_step(time: np.ndarray) -> float:
    return max(MAX_GAP, 1.5 * typical(time[1:] - time[:-1]))


@compiled
def _runs(time: np.ndarray, calm: np.ndarray, min_duration: float) -> np.ndarray:
    found, count, first = np.empty((len(time), 2), np.int64), 0, 0
    gap, step = _longest_step(time), typical(time[1:] - time[:-1])
    for i in range(len(time)):
        if not calm[i]:
            first = i + 1
        elif i + 1 == len(time) or not calm[i + 1] or time[i + 1] - time[i] > gap:
            if time[i] - time[first] + step >= min_duration:
                found[count, 0], found[count, 1] = first, i
                count += 1
            first = i + 1
    return found[:count].copy()


@compiled
def bridge(time: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Interpolate across short losses."""
    result, last, gap = values.copy(), -1, _longest_step(time)
    for i in range(len(values)):
        if not math.isnan(values[i]):
            if 0 <= last < i - 1 and 0 < time[i] - time[last] <= gap:
                slope = (values[i] - values[last]) / (time[i] - time[last])
                for k in range(last + 1, i):
                    result[k] = values[last] + slope * (time[k] - time[last])
            last = i
    return result


@compiled
def _despike(values: np.ndarray) -> np.ndarray:
    """A running median of three, which removes single stray samples and keeps steps."""
    result = values.copy()
    for i in range(1, len(values) - 1):
        before, after = values[i - 1], values[i + 1]
        if not math.isnan(before + values[i] + after):
            result[i] = max(min(before, after), min(max(before, after), values[i]))
    return result


@compiled
def speeds(time: np.ndarray, x: np.ndarray, y: np.ndarray, reach: int) -> np.ndarray:
    """Degrees a second between the means of `reach` samples on either side; 0 means the last step."""
    result, end = np.full(len(time), np.nan), len(time) - 1
    for i in range(len(time)):
        dx = dy = dt = 0.0
        for k in range(1, max(reach, 1) + 1):
            before, after = max(i - k, 0), min(i + k if reach or not i else i, end)
            dx, dy = dx + x[after] - x[before], dy + y[after] - y[before]
            dt += time[after] - time[before]
        if dt > 0 and not math.isnan(x[i]):
            result[i] = 1000 * math.sqrt(dx * dx + dy * dy) / dt
    return result


@compiled
def velocity_threshold(
    time: np.ndarray, x: np.ndarray, y: np.ndarray, threshold: float, min_duration: float
) -> np.ndarray:
    """I-VT, with speeds over about 8 ms whatever the rate."""
    reach = int(4.1 / max(typical(time[1:] - time[:-1]), 0.05))
    return _runs(
        time, speeds(time, bridge(time, x), bridge(time, y), reach) < threshold, min_duration
    )


@compiled
def dispersion_threshold(
    time: np.ndarray, x: np.ndarray, y: np.ndarray, threshold: float, min_duration: float
) -> np.ndarray:
    """I-DT (Salvucci and Goldberg 2000): the range of x plus that of y stays within the threshold."""
    found, count, first = np.empty((len(time), 2), np.int64), 0, 0
    gap, step = _longest_step(time), typical(time[1:] - time[:-1])
    while first < len(time):
        left, right, top, bottom, last = x[first], x[first], y[first], y[first], first
        for i in range(first + 1, len(time) * (not math.isnan(left))):
            if time[i] - time[last] > gap:
                break
            if not math.isnan(x[i]):
                left, right, top, bottom = (
                    min(left, x[i]),
                    max(right, x[i]),
                    min(top, y[i]),
                    max(bottom, y[i]),
                )
                if right - left + bottom - top > threshold:
                    break
                last = i
        if time[last] - time[first] + step >= min_duration and not math.isnan(left):
            found[count, 0], found[count, 1] = first, last
            count, first = count + 1, last
        first += 1
    return found[:count].copy()


@compiled
def adaptive(
    time: np.ndarray, x: np.ndarray, y: np.ndarray, tuning: Tuning, min_duration: float
) -> np.ndarray:
    """Everything but saccades, their oscillations and blinks, at thresholds set by the local noise."""
    count, step = len(time), max(typical(time[1:] - time[:-1]), 0.05)
    x, y = bridge(time, x), bridge(time, y)
    if step < 3:
        x, y = _despike(x), _despike(y)
    is_peak, is_restless = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    blocks = max(1, int(count * step / _BLOCK))
    for block in range(blocks):
        first, end = block * count // blocks, (block + 1) * count // blocks
        low, high = max(first - 200, 0), min(end + 200, count)
        reach = int(tuning.span / step + 0.5)
        while True:
            speed = speeds(time[low:high], x[low:high], y[low:high], reach)
            noise = typical(speed)
            wider = max(reach + 1, int(reach * 1.4))
            if not noise > tuning.quiet or wider * step > 35:
                break
            reach = wider
        peak = max(tuning.peak * noise, tuning.slowest_peak)
        if max(2 * reach, 1) * step > 4 * tuning.span:
            peak *= tuning.smoothed
        edge = min(max(tuning.edge * noise, tuning.slowest_edge), peak)
        for i in range(first, end):
            is_peak[i], is_restless[i] = not speed[i - low] < peak, not speed[i - low] < edge

    calm = np.ones(count, np.bool_)
    for forwards in (True, False):
        patience, stirred = -1.0, 0  # how long the eye must now rest, and when it last did not
        for n in range(count):
            i = n if forwards else count - 1 - n
            if patience >= 0 and abs(time[i] - time[stirred]) > patience + 1.5 * step:
                patience = -1.0
            if is_peak[i] or (patience >= 0 and is_restless[i]):
                since = stirred if patience >= 0 else i
                calm[min(since, i) : max(since, i) + 1] = False
                if math.isnan(x[i]):
                    patience = tuning.blink_settle
                patience, stirred = max(patience, tuning.settle * forwards), i
    return _runs(time, calm, min_duration)


class Window(NamedTuple):
    """Thrash and Barisic's spatiotemporal window."""

    radius: float  # degrees
    interval: float  # ms
    power: int = 2  # m in their distance 1a; 0 picks their Gaussian distance 1b
    x_weight: float = 1 / 3
    y_weight: float = 1 / 3
    softness: float = 1.0  # s in 1b


@compiled
def distance(dx: float, dy: float, dt: float, window: Window) -> float:
    """Their equation 1a or 1b."""
    w1, w2, w3 = window.x_weight, window.y_weight, 1 - window.x_weight - window.y_weight
    if window.power == 1:
        return w1 * abs(dx) + w2 * abs(dy) + w3 * abs(dt)
    if window.power == 2:
        return math.sqrt(w1 * dx * dx + w2 * dy * dy + w3 * dt * dt)
    falloff = -0.5 / window.softness**2
    near = w1 * math.exp(falloff * dx * dx) + w2 * math.exp(falloff * dy * dy)
    far = max(1 - near - w3 * math.exp(falloff * dt * dt), 0.0)
    return math.sqrt(far / (window.softness * math.sqrt(2 * math.pi)))


@compiled
def windowed(time: np.ndarray, x: np.ndarray, y: np.ndarray, window: Window) -> np.ndarray:
    """A sample joins a fixation if it is within the window of the centroid and the last member.

    Offsets are in radii and intervals, and the limit is the distance of one radius along x. A
    fixation must last one interval.
    """
    found, count, first = np.empty((len(time), 2), np.int64), 0, 0
    limit, gap, step = (
        distance(1.0, 0.0, 0.0, window),
        _longest_step(time),
        typical(time[1:] - time[:-1]),
    )
    while first < len(time):
        across, down, members, last = x[first], y[first], 1, first
        for i in range(first + 1, len(time) * (not math.isnan(across))):
            if time[i] - time[last] > min(window.interval + step, gap):
                break
            dx, dy = x[i] - across, y[i] - down
            waited = max(time[i] - time[last] - step, 0.0) / window.interval
            if (
                distance(dx / window.radius, dy / window.radius, waited, window) <= limit
                and dx == dx
            ):
                members, last = members + 1, i
                across, down = across + dx / members, down + dy / members
        if time[last] - time[first] + step >= window.interval and not math.isnan(across):
            found[count, 0], found[count, 1] = first, last
            count, first = count + 1, last
        first += 1
    return found[:count].copy()


@compiled
def describe(time: np.ndarray, x: np.ndarray, y: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Each fixation's onset, duration (to the end of its last sample), and mean x and y."""
    result, step = np.empty((len(spans), 4)), typical(time[1:] - time[:-1])
    for n in range(len(spans)):
        first, end = spans[n, 0], spans[n, 1] + 1
        result[n, 0], result[n, 1] = time[first], time[end - 1] - time[first] + step
        result[n, 2], result[n, 3] = np.nanmean(x[first:end]), np.nanmean(y[first:end])
    return result
