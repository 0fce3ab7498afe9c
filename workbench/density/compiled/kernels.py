"""The held-out kernel density of one image's fixations, and its gradient. Knows no xarray.

Everything is in base 2 and relative to the uniform density, so a logarithm is a score in bits.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.runtime.compiling import compiled, inlined
from workbench.runtime.lanes import (
    LANES,
    Lanes,
    exp2,
    load,
    log2,
    maximum,
    normal_tail,
    padded,
    splat,
    store,
    total,
)

LN2 = math.log(2.0)
X, Y, COUNT, CENTER_BIAS, MODEL, LIFT = range(6)  # COUNT: how many points a merged one stands for
TILT_TERMS = 10  # rows after LIFT; only tilted samples have either
TILT_WIDTHS = (1 / 400, 1 / 2)  # the range of the polynomial, in longer sides
LOG_KDE, BY_BANDWIDTH, BY_PILOT = range(3)
_WEIGHT, _FALLOFF, _SENSITIVITY, _MASS, _MASS_SLOPE, _IN_TRAINING, _PEAK, _PEAK_SLOPE = range(8)
_EXCLUDED = 1e30
_UNDERFLOW = 2.0**-40


class Sample(NamedTuple):
    """One image's fixations, fold after fold."""

    points: np.ndarray  # float32 rows from X on, padded to whole vectors
    starts: np.ndarray  # where each fold begins, and where the last one ends
    width: float
    height: float


@compiled
def make_sample(
    points: np.ndarray, starts: np.ndarray, size: np.ndarray, used: np.ndarray
) -> Sample:
    """Gather the `used` folds among those that `starts` marks in `points`."""
    kept, folds = np.zeros(len(starts), np.int64), 0
    gathered = np.zeros((len(points), padded(starts[-1] - starts[0])), np.float32)
    for fold in range(len(starts) - 1):
        if used[fold]:
            count = starts[fold + 1] - starts[fold]
            for row in range(len(points)):
                for k in range(count):
                    gathered[row, kept[folds] + k] = points[row, starts[fold] + k]
            kept[folds + 1] = kept[folds] + count
            folds += 1
    return Sample(gathered, kept[: folds + 1], size[0], size[1])


@inlined
def _squared_distance(points: np.ndarray, j: int, i: int) -> Lanes:
    dx, dy = load(points, (X, j)) - points[X, i], load(points, (Y, j)) - points[Y, i]
    return dx * dx + dy * dy


@compiled
def _pilot_sums(sample: Sample, pilot_bandwidth: float) -> np.ndarray:
    """Each fold's part of the pilot and of its slope at every point, then their totals.

    Subtracting a fold's part from the total rebuilds the pilot without it, so all the folds
    together cost one pass over the pairs.
    """
    points, starts = sample.points, sample.starts
    folds = len(starts) - 1
    falloff = -0.5 / (LN2 * pilot_bandwidth**2)
    sums = np.empty((2, folds + 1, points.shape[1]), np.float32)
    for j in range(0, starts[-1], LANES):
        whole, whole_slope = splat(0), splat(0)
        for fold in range(folds):
            part, slope = splat(0), splat(0)
            for k in range(starts[fold], starts[fold + 1]):
                power = _squared_distance(points, j, k) * falloff
                kernel = exp2(power) * points[COUNT, k]
                part += kernel
                slope += kernel * power
            store(sums, (0, fold, j), part)
            store(sums, (1, fold, j), slope)
            whole += part
            whole_slope += slope
        store(sums, (0, folds, j), whole)
        store(sums, (1, folds, j), whole_slope)
    return sums


@inlined
def _adapt(kernels: np.ndarray, sums: np.ndarray, fold: int, count: int) -> None:
    """Set each kernel's log2 (bandwidth / h_j)^2, and d ln h_j / d ln pilot_bandwidth."""
    last = sums.shape[1] - 1
    level, drift, trained = splat(0), splat(0), splat(0)
    for j in range(0, count, LANES):
        pilot = maximum(load(sums, (0, last, j)) - load(sums, (0, fold, j)), 1.0)
        log_pilot = log2(pilot)
        sensitivity = (load(sums, (1, last, j)) - load(sums, (1, fold, j))) * LN2 / pilot
        store(kernels, (_WEIGHT, j), log_pilot)
        store(kernels, (_SENSITIVITY, j), sensitivity)
        trained += load(kernels, (_IN_TRAINING, j))
        level += log_pilot * load(kernels, (_IN_TRAINING, j))
        drift += sensitivity * load(kernels, (_IN_TRAINING, j))
    mean_level, mean_drift = total(level) / total(trained), total(drift) / total(trained)
    for j in range(0, count, LANES):
        store(kernels, (_WEIGHT, j), load(kernels, (_WEIGHT, j)) - mean_level)
        store(kernels, (_SENSITIVITY, j), load(kernels, (_SENSITIVITY, j)) - mean_drift)


@inlined
def _mass_on_axis(position: Lanes, length: float, inverse_width: Lanes) -> tuple[Lanes, Lanes]:
    """A kernel's mass between two edges, and its derivative by ln h."""
    near, far = position * inverse_width, (length - position) * inverse_width
    (near_tail, near_density), (far_tail, far_density) = normal_tail(near), normal_tail(far)
    return 1.0 - near_tail - far_tail, 0.0 - near * near_density - far * far_density


@compiled
def _shape_kernels(kernels: np.ndarray, sample: Sample, bandwidth: float) -> None:
    """Set each kernel's falloff, its log2 peak, and its mass inside the image."""
    low = math.log2(TILT_WIDTHS[0] * max(sample.width, sample.height))
    stretch = 2 / math.log2(TILT_WIDTHS[1] / TILT_WIDTHS[0])
    typical = (math.log2(bandwidth) - low) * stretch - 1
    for j in range(0, sample.starts[-1], LANES):
        inverse = exp2(0.5 * load(kernels, (_WEIGHT, j))) * (1 / bandwidth)
        across, across_slope = _mass_on_axis(load(sample.points, (X, j)), sample.width, inverse)
        down, down_slope = _mass_on_axis(load(sample.points, (Y, j)), sample.height, inverse)
        store(kernels, (_FALLOFF, j), inverse * inverse * (-0.5 / LN2))
        store(kernels, (_MASS, j), across * down)
        store(kernels, (_MASS_SLOPE, j), across_slope * down + across * down_slope)
        peak, peak_slope = load(kernels, (_WEIGHT, j)), splat(-2)
        if len(sample.points) > LIFT:
            free = typical - peak * (0.5 * stretch)
            place = 0.0 - maximum(0.0 - maximum(free, -1.0), -1.0)
            value, slope = splat(0), splat(0)
            for term in range(TILT_TERMS):
                slope = slope * place + value
                value = value * place + load(sample.points, (LIFT + 1 + term, j))
            inside = maximum(1.0 - (free - place) * (free - place) * 1e8, 0.0)
            peak, peak_slope = peak - value, peak_slope - slope * inside * stretch
        store(kernels, (_PEAK, j), peak)
        store(kernels, (_PEAK_SLOPE, j), peak_slope)


@inlined
def _kernel_sums(
    points: np.ndarray, kernels: np.ndarray, heights: np.ndarray, count: int, i: int, shift: float
) -> tuple[float, float, float]:
    """The kernels' sum at point i over 2**shift, and its derivatives by both ln bandwidths."""
    value, by_bandwidth, by_pilot = splat(0), splat(0), splat(0)
    for j in range(0, count, LANES):
        power = _squared_distance(points, j, i) * load(kernels, (_FALLOFF, j))
        kernel = exp2(power + load(heights, j) - shift)
        slope = kernel * (power * (-2 * LN2) + load(kernels, (_PEAK_SLOPE, j)))
        value += kernel
        by_bandwidth += slope
        by_pilot += slope * load(kernels, (_SENSITIVITY, j))
    return total(value), total(by_bandwidth), total(by_pilot)


@inlined
def _largest_power(
    points: np.ndarray, kernels: np.ndarray, heights: np.ndarray, count: int, i: int
) -> float:
    best, lanes = splat(-_EXCLUDED), np.empty(LANES, np.float32)
    for j in range(0, count, LANES):
        power = _squared_distance(points, j, i) * load(kernels, (_FALLOFF, j))
        best = maximum(best, power + load(heights, j))
    store(lanes, 0, best)
    return lanes.max()


@compiled
def held_out_kde(
    sample: Sample, bandwidth: float, pilot_bandwidth: float, scored: np.ndarray, exact_tails: bool
) -> np.ndarray:
    """Rows LOG_KDE, BY_BANDWIDTH and BY_PILOT at each fixation, from the other folds' fixations.

    The slopes are d ln kde / d ln bandwidth. A NaN `pilot_bandwidth` means fixed kernels. Only the
    `scored` folds get values. Without `exact_tails`, values far below any background
    component stop at about -100 bits.
    """
    points, starts = sample.points, sample.starts
    count, columns = starts[-1], points.shape[1]
    adaptive = not math.isnan(pilot_bandwidth)
    kernels = np.zeros((8, columns), np.float32)
    heights = np.empty(columns, np.float32)
    shifts = np.zeros(columns, np.float32)
    result = np.ones((3, columns), np.float32)
    log_counts = np.empty(columns, np.float32)
    for j in range(0, count, LANES):
        store(kernels, (_IN_TRAINING, j), load(points, (COUNT, j)))
        store(log_counts, j, log2(maximum(load(points, (COUNT, j)), 1.0)))
    if adaptive:
        sums = _pilot_sums(sample, pilot_bandwidth)
    else:
        _shape_kernels(kernels, sample, bandwidth)
    peak = sample.width * sample.height / (2 * math.pi * bandwidth**2)

    for fold in range(len(starts) - 1):
        if not scored[fold]:
            continue
        first, end = starts[fold], starts[fold + 1]
        kernels[_IN_TRAINING, first:end] = 0
        if adaptive:
            _adapt(kernels, sums, fold, count)
            _shape_kernels(kernels, sample, bandwidth)
        masses, slopes, pilot_slopes = splat(0), splat(0), splat(0)
        for j in range(0, count, LANES):
            used = load(kernels, (_IN_TRAINING, j))
            masses += used * load(kernels, (_MASS, j))
            slope = used * load(kernels, (_MASS_SLOPE, j))
            slopes += slope
            pilot_slopes += slope * load(kernels, (_SENSITIVITY, j))
            height = load(kernels, (_PEAK, j)) + load(log_counts, j)
            store(heights, j, height - maximum(1.0 - used, 0.0) * _EXCLUDED)
        mass = total(masses)
        scale = peak / mass
        mass_by_bandwidth, mass_by_pilot = total(slopes) / mass, total(pilot_slopes) / mass

        for i in range(first, end):
            value, by_bandwidth, by_pilot = _kernel_sums(points, kernels, heights, count, i, 0.0)
            if exact_tails and value < _UNDERFLOW:
                shifts[i] = _largest_power(points, kernels, heights, count, i)
                value, by_bandwidth, by_pilot = _kernel_sums(
                    points, kernels, heights, count, i, shifts[i]
                )
            result[LOG_KDE, i] = value * scale
            result[BY_BANDWIDTH, i] = by_bandwidth / value - mass_by_bandwidth
            result[BY_PILOT, i] = by_pilot / value - mass_by_pilot
            kernels[_IN_TRAINING, i] = points[COUNT, i]

    for j in range(0, count, LANES):
        lift = load(points, (LIFT, j)) if len(points) > LIFT else splat(0)
        store(result, (LOG_KDE, j), log2(load(result, (LOG_KDE, j))) + load(shifts, j) + lift)
    return result


@compiled
def pilot_density(sample: Sample, pilot_bandwidth: float) -> np.ndarray:
    """The unnormalised pilot of all the sample's fixations, at each of them."""
    whole = Sample(sample.points, np.array([0, sample.starts[-1]]), sample.width, sample.height)
    return _pilot_sums(whole, pilot_bandwidth)[0, 1, : sample.starts[-1]].astype(np.float64)
