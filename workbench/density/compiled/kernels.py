"""The held-out kernel density of one image's fixations, and its gradient.

With T the fixations of the other folds, and h the bandwidth:

    pilot_j = sum over k in T of exp(-|x_j - x_k|² / (2 pilot_bandwidth²))
    s_j     = log2 pilot_j - mean over T of log2 pilot                "sharpness"; 0 if fixed
    h_j     = h 2^(-s_j / 2)
    kde(x)  = W H / (2 pi h²) * sum_j 2^(s_j - |x - x_j|² / (2 ln2 h_j²)) / sum_j mass_j

where mass_j is the part of kernel j inside the image. Everything is in base 2 and relative to the
uniform density, so a logarithm is a score in bits. A "slope" is a derivative by a log bandwidth.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.density.compiled.layout import (
    ALONE,
    CELL,
    COUNT,
    FIRST_TILT_TERM,
    LIFT,
    TILT_TERMS,
    TILT_WIDTHS,
    X,
    Y,
)
from workbench.runtime.compiling import helper, inlined
from workbench.runtime.lanes import (
    LANES,
    Lanes,
    exp2,
    largest,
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

# A fold's role in a sample.
LEFT_OUT = 0
SCORED = 1  # by all the other folds that are not left out
ONLY_KERNELS = 2  # it helps to score others

# The rows of held_out_kde's result.
LOG_KDE = 0
BY_BANDWIDTH = 1
BY_PILOT = 2
_SHIFT = 3  # log2 of what a very small KDE was divided by

# The rows of the array `kernels`, which describes each fixation's kernel in the current fold.
_IN_TRAINING = 0  # its count, or 0 while it is held out
_SHARPNESS = 1  # s_j
_SENSITIVITY = 2  # d ln h_j / d ln pilot_bandwidth
_FALLOFF = 3  # -1 / (2 ln2 h_j²)
_PEAK = 4  # log2 of its height: s_j, less a tilt's rescaling
_PEAK_SLOPE = 5
_MASS = 6
_MASS_SLOPE = 7
_LOG_COUNT = 8
_HEIGHT = 9  # _PEAK and _LOG_COUNT together, or far below all others while it is held out
_KERNEL_ROWS = 10

# The first axis of the pilot's sums.
_VALUE = 0
_SLOPE = 1

_EXCLUDED = 1e30  # taken off a log2 height, this silences the kernel
_UNDERFLOW = 2.0**-40


class Sample(NamedTuple):
    """One image's scored folds, and then its other kernels, laid out for vector instructions."""

    points: np.ndarray  # float32 over (quantity, fixation), padded to whole vectors
    starts: np.ndarray  # where each scored fold begins, and where the last one ends
    length: int  # of all the points, without the padding
    width: float
    height: float


@helper
def make_sample(
    points: np.ndarray, starts: np.ndarray, size: np.ndarray, roles: np.ndarray
) -> Sample:
    """Gather the folds that `starts` marks in points over (fixation, quantity), by their roles.

    Points that are only kernels become one if they have the same CELL.
    """
    quantities = points.shape[1]
    gathered = np.zeros((quantities, padded(starts[-1] - starts[0])), np.float32)
    place_of_cell = filled(gathered.shape[1], -1)
    new_starts = filled(len(starts), 0)
    folds = 0
    length = 0
    for role in (SCORED, ONLY_KERNELS):
        for fold in range(len(starts) - 1):
            if roles[fold] != role:
                continue
            for i in range(starts[fold], starts[fold + 1]):
                cell = ALONE if role == SCORED else np.int64(points[i, CELL])
                if cell != ALONE and place_of_cell[cell] >= 0:  # a running mean
                    place = place_of_cell[cell]
                    count = gathered[COUNT, place] + points[i, COUNT]
                    for quantity in range(quantities):
                        difference = points[i, quantity] - gathered[quantity, place]
                        gathered[quantity, place] += difference * points[i, COUNT] / count
                    gathered[COUNT, place] = count
                else:
                    if cell != ALONE:
                        place_of_cell[cell] = length
                    for quantity in range(quantities):
                        gathered[quantity, length] = points[i, quantity]
                    length += 1
            if role == SCORED:
                folds += 1
                new_starts[folds] = length
    return Sample(gathered, new_starts[: folds + 1], length, size[0], size[1])


@helper
def filled(count: int, value: int) -> np.ndarray:
    """As ``np.full``, which takes longer to compile."""
    result = np.empty(count, np.int64)
    for n in range(count):
        result[n] = value
    return result


@inlined
def _squared_distance(points: np.ndarray, j: int, i: int) -> Lanes:
    """From point i to each of the points from j on."""
    dx = load(points, (X, j)) - points[X, i]
    dy = load(points, (Y, j)) - points[Y, i]
    return dx * dx + dy * dy


@inlined
def _clip(value: Lanes, lowest: float, highest: float) -> Lanes:
    return 0.0 - maximum(0.0 - maximum(value, lowest), -highest)


@inlined
def _pilot_part(
    points: np.ndarray, j: int, first: int, end: int, falloff: float
) -> tuple[Lanes, Lanes]:
    """What a run of points adds to the pilot and to its slope, at each of the points from j on."""
    part = splat(0)
    slope = splat(0)
    for k in range(first, end):
        power = _squared_distance(points, j, k) * falloff
        kernel = exp2(power) * points[COUNT, k]
        part += kernel
        slope += kernel * power
    return part, slope


@helper
def _pilot_sums(sample: Sample, pilot_bandwidth: float) -> np.ndarray:
    """Each scored fold's part of the pilot and of its slope at every point, then their totals.

    Subtracting a fold's part from the total rebuilds the pilot without it, so all the folds
    together cost one pass over the pairs.
    """
    points = sample.points
    starts = sample.starts
    folds = len(starts) - 1
    falloff = -0.5 / (LN2 * pilot_bandwidth**2)
    sums = np.empty((2, folds + 1, padded(sample.length)), np.float32)
    for j in range(0, sample.length, LANES):
        whole, whole_slope = _pilot_part(points, j, starts[-1], sample.length, falloff)
        for fold in range(folds):
            part, slope = _pilot_part(points, j, starts[fold], starts[fold + 1], falloff)
            store(sums, (_VALUE, fold, j), part)
            store(sums, (_SLOPE, fold, j), slope)
            whole += part
            whole_slope += slope
        store(sums, (_VALUE, folds, j), whole)
        store(sums, (_SLOPE, folds, j), whole_slope)
    return sums


@inlined
def _adapt(kernels: np.ndarray, sums: np.ndarray, fold: int, count: int) -> None:
    """Set each kernel's sharpness and sensitivity from the pilot without `fold`."""
    all_folds = sums.shape[1] - 1
    trained = splat(0)
    log_pilots = splat(0)
    sensitivities = splat(0)
    for j in range(0, count, LANES):
        pilot = load(sums, (_VALUE, all_folds, j)) - load(sums, (_VALUE, fold, j))
        pilot = maximum(pilot, 1.0)  # a training point counts itself
        slope = load(sums, (_SLOPE, all_folds, j)) - load(sums, (_SLOPE, fold, j))
        log_pilot = log2(pilot)
        sensitivity = slope * LN2 / pilot
        store(kernels, (_SHARPNESS, j), log_pilot)
        store(kernels, (_SENSITIVITY, j), sensitivity)
        used = load(kernels, (_IN_TRAINING, j))
        trained += used
        log_pilots += log_pilot * used
        sensitivities += sensitivity * used

    mean_log_pilot = total(log_pilots) / total(trained)
    mean_sensitivity = total(sensitivities) / total(trained)
    for j in range(0, count, LANES):
        store(kernels, (_SHARPNESS, j), load(kernels, (_SHARPNESS, j)) - mean_log_pilot)
        store(kernels, (_SENSITIVITY, j), load(kernels, (_SENSITIVITY, j)) - mean_sensitivity)


@inlined
def _mass_on_axis(position: Lanes, length: float, inverse_width: Lanes) -> tuple[Lanes, Lanes]:
    """A kernel's mass between two edges, and its slope."""
    near = position * inverse_width
    far = (length - position) * inverse_width
    near_tail, near_density = normal_tail(near)
    far_tail, far_density = normal_tail(far)
    mass = 1.0 - near_tail - far_tail
    return mass, 0.0 - near * near_density - far * far_density


@inlined
def _tilt_rescaling(points: np.ndarray, j: int, place: Lanes) -> tuple[Lanes, Lanes]:
    """The polynomial of `density.tilt` at a place from -1 to 1, and its derivative (Horner)."""
    clipped = _clip(place, -1.0, 1.0)
    value = splat(0)
    derivative = splat(0)
    for term in range(TILT_TERMS):
        derivative = derivative * clipped + value
        value = value * clipped + load(points, (FIRST_TILT_TERM + term, j))
    # Lanes cannot branch, so this is 1 within the range and 0 beyond it, where the value is flat.
    in_range = maximum(1.0 - (place - clipped) * (place - clipped) * 1e8, 0.0)
    return value, derivative * in_range


@helper
def _shape_kernels(kernels: np.ndarray, sample: Sample, bandwidth: float) -> None:
    """Set each kernel's falloff, peak and mass from its sharpness."""
    is_tilted = len(sample.points) > LIFT
    # The tilt's polynomial runs from -1 to 1 over the log2 widths in TILT_WIDTHS.
    narrowest = math.log2(TILT_WIDTHS[0] * max(sample.width, sample.height))
    stretch = 2 / math.log2(TILT_WIDTHS[1] / TILT_WIDTHS[0])
    typical_place = (math.log2(bandwidth) - narrowest) * stretch - 1

    for j in range(0, sample.length, LANES):
        sharpness = load(kernels, (_SHARPNESS, j))
        inverse = exp2(0.5 * sharpness) * (1 / bandwidth)
        across, across_slope = _mass_on_axis(load(sample.points, (X, j)), sample.width, inverse)
        down, down_slope = _mass_on_axis(load(sample.points, (Y, j)), sample.height, inverse)
        store(kernels, (_FALLOFF, j), inverse * inverse * (-0.5 / LN2))
        store(kernels, (_MASS, j), across * down)
        store(kernels, (_MASS_SLOPE, j), across_slope * down + across * down_slope)

        peak = sharpness
        peak_slope = splat(-2)
        if is_tilted:
            place = typical_place - sharpness * (0.5 * stretch)
            rescaling, derivative = _tilt_rescaling(sample.points, j, place)
            peak = peak - rescaling
            peak_slope = peak_slope - derivative * stretch
        store(kernels, (_PEAK, j), peak)
        store(kernels, (_PEAK_SLOPE, j), peak_slope)


@inlined
def _kernel_sums(
    points: np.ndarray, kernels: np.ndarray, count: int, i: int, shift: float
) -> tuple[float, float, float]:
    """The kernels' sum at point i over 2**shift, and its slopes by both bandwidths."""
    value = splat(0)
    by_bandwidth = splat(0)
    by_pilot = splat(0)
    for j in range(0, count, LANES):
        power = _squared_distance(points, j, i) * load(kernels, (_FALLOFF, j))
        kernel = exp2(power + load(kernels, (_HEIGHT, j)) - shift)
        slope = kernel * (power * (-2 * LN2) + load(kernels, (_PEAK_SLOPE, j)))
        value += kernel
        by_bandwidth += slope
        by_pilot += slope * load(kernels, (_SENSITIVITY, j))
    return total(value), total(by_bandwidth), total(by_pilot)


@inlined
def _largest_power(points: np.ndarray, kernels: np.ndarray, count: int, i: int) -> float:
    """log2 of the largest kernel at point i."""
    best = splat(-_EXCLUDED)
    for j in range(0, count, LANES):
        power = _squared_distance(points, j, i) * load(kernels, (_FALLOFF, j))
        best = maximum(best, power + load(kernels, (_HEIGHT, j)))
    return largest(best)


@inlined
def _training_mass(kernels: np.ndarray, count: int) -> tuple[float, float, float]:
    """The training kernels' mass, and its log's slopes by both bandwidths. Also sets _HEIGHT."""
    masses = splat(0)
    slopes = splat(0)
    pilot_slopes = splat(0)
    for j in range(0, count, LANES):
        used = load(kernels, (_IN_TRAINING, j))
        masses += used * load(kernels, (_MASS, j))
        slope = used * load(kernels, (_MASS_SLOPE, j))
        slopes += slope
        pilot_slopes += slope * load(kernels, (_SENSITIVITY, j))
        height = load(kernels, (_PEAK, j)) + load(kernels, (_LOG_COUNT, j))
        held_out = maximum(1.0 - used, 0.0)  # 1 or 0, as lanes cannot branch
        store(kernels, (_HEIGHT, j), height - held_out * _EXCLUDED)
    mass = total(masses)
    return mass, total(slopes) / mass, total(pilot_slopes) / mass


@helper
def held_out_kde(
    sample: Sample, bandwidth: float, pilot_bandwidth: float, exact_tails: bool
) -> np.ndarray:
    """Rows LOG_KDE, BY_BANDWIDTH and BY_PILOT at each scored fixation, from the other folds.

    The last two are the slopes of ln kde. A NaN `pilot_bandwidth` means fixed kernels. Without
    `exact_tails`, values far below any background component stop at about -100 bits.
    """
    points = sample.points
    starts = sample.starts
    count = sample.length
    kernels = np.zeros((_KERNEL_ROWS, padded(count)), np.float32)
    result = np.zeros((_SHIFT + 1, padded(count)), np.float32)
    for j in range(0, count, LANES):
        store(kernels, (_IN_TRAINING, j), load(points, (COUNT, j)))
        store(kernels, (_LOG_COUNT, j), log2(maximum(load(points, (COUNT, j)), 1.0)))
        store(result, (LOG_KDE, j), splat(1))

    adaptive = not math.isnan(pilot_bandwidth)
    if adaptive:
        sums = _pilot_sums(sample, pilot_bandwidth)
    peak = sample.width * sample.height / (2 * math.pi * bandwidth**2)

    for fold in range(len(starts) - 1):
        first = starts[fold]
        end = starts[fold + 1]
        for i in range(first, end):
            kernels[_IN_TRAINING, i] = 0
        if adaptive:
            _adapt(kernels, sums, fold, count)
        if adaptive or fold == 0:  # fixed kernels are the same in every fold
            _shape_kernels(kernels, sample, bandwidth)
        mass, mass_by_bandwidth, mass_by_pilot = _training_mass(kernels, count)
        scale = peak / mass

        for i in range(first, end):
            value, by_bandwidth, by_pilot = _kernel_sums(points, kernels, count, i, 0.0)
            if exact_tails and value < _UNDERFLOW:
                shift = np.float64(_largest_power(points, kernels, count, i))
                value, by_bandwidth, by_pilot = _kernel_sums(points, kernels, count, i, shift)
                result[_SHIFT, i] = shift
            result[LOG_KDE, i] = value * scale  # its logarithm is taken below, in lanes
            result[BY_BANDWIDTH, i] = by_bandwidth / value - mass_by_bandwidth
            result[BY_PILOT, i] = by_pilot / value - mass_by_pilot
            kernels[_IN_TRAINING, i] = points[COUNT, i]

    is_tilted = len(points) > LIFT
    for j in range(0, starts[-1], LANES):
        log_kde = log2(load(result, (LOG_KDE, j))) + load(result, (_SHIFT, j))
        if is_tilted:
            log_kde = log_kde + load(points, (LIFT, j))
        store(result, (LOG_KDE, j), log_kde)
    return result


@helper
def pilot_density(sample: Sample, pilot_bandwidth: float) -> np.ndarray:
    """The unnormalised pilot of all the sample's fixations, at each of them."""
    return _pilot_sums(sample, pilot_bandwidth)[_VALUE, -1, : sample.length]
