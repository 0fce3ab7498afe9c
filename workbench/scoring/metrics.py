"""The MIT/Tuebingen benchmark's map metrics, for one image. Knows no xarray.

They are compiled, because NumPy would pass over a map dozens of times, and queue for the
interpreter's lock after each.
"""

import math

import cv2
import numpy as np

from workbench.density.compiled import raster
from workbench.runtime.compiling import compiled, inlined, reordered
from workbench.runtime.lanes import LANES, load, log2, store

_EPS = np.float32(2.2204e-16)
_BLOCK = 2048  # values at a time, which stay in the processor's nearest cache
_BINS = 8192
_HALF = np.float32(0.5)  # the difference of two halves cannot overflow


@compiled
def empirical_map(pixels: np.ndarray, size: np.ndarray, sigma: float) -> np.ndarray:
    """Fixation counts under SciPy's Gaussian filter (reflecting, cut at 4 sigma), summing to 1."""
    width, height = size
    across = _profiles(pixels[:, 0], width, sigma)
    down = _profiles(pixels[:, 1], height, sigma)
    picture = np.empty((height, width), np.float32)
    raster.multiply_out(down, across, picture, 1 / len(pixels))
    return picture


def blurred(values: np.ndarray, sigma: float) -> np.ndarray:
    """As the empirical map is blurred. Taking off the minimum keeps a constant map constant."""
    lowest = values.min()
    result = _blur_down_and_transpose(_blur_down_and_transpose(values - lowest, sigma), sigma)
    result += lowest
    return result


def _blur_down_and_transpose(values: np.ndarray, sigma: float) -> np.ndarray:
    """Each row is spread over its neighbours, which is several times quicker than OpenCV's blur."""
    height, width = values.shape
    rows = np.zeros((height, raster.profile_length(width)), np.float32)
    rows[:, :width] = values
    spread = np.empty(values.shape, np.float32)
    raster.multiply_out(_profiles(np.arange(height), height, sigma), rows, spread, 1.0)
    return cv2.transpose(spread)


@compiled
def _profiles(places: np.ndarray, length: int, sigma: float) -> np.ndarray:
    """The filter's response along one axis to an impulse at each place.

    Reflecting at both edges is wrapping around a circle twice as long, on which the impulse has a
    mirror image. So each response is the sum of two shifted views of one kernel.
    """
    radius = int(4 * sigma + 0.5)
    kernel = np.zeros(4 * length, np.float32)  # twice round the circle
    area = 0.0
    for offset in range(-radius, radius + 1):
        value = math.exp(-0.5 * (offset / sigma) ** 2)
        kernel[offset % (2 * length)] += value
        kernel[offset % (2 * length) + 2 * length] += value
        area += value

    profiles = np.zeros((len(places), raster.profile_length(length)), np.float32)
    for j in range(len(places)):
        direct = kernel[2 * length - places[j] :]
        mirrored = kernel[places[j] + 1 :]
        for i in range(length):
            profiles[j, i] = (direct[i] + mirrored[i]) * np.float32(1 / area)
    return profiles


def auc(positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """For each positive, the chance that it exceeds a negative, with ties counting half."""
    if not (positives.size and negatives.size):
        return np.full(len(positives), np.nan)
    return _auc(positives, np.sort(positives), negatives.ravel())


@compiled
def _auc(positives: np.ndarray, levels: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """Place each negative among the sorted positives, the `levels`, instead of sorting them all.

    The levels' range is cut into bins. Most hold no level, so their negatives need no search.
    """
    lowest = levels[0]
    scale = np.float32(_BINS - 2) / (_HALF * levels[-1] - _HALF * lowest)
    first_level = np.zeros(_BINS + 1, np.uint32)
    for level in levels:
        first_level[_bin(level, lowest, scale) + 1] += 1
    for n in range(_BINS):
        first_level[n + 1] += first_level[n]

    in_bin = np.zeros(_BINS, np.int64)
    # Each negative is counted twice: at the first level that it does not exceed, and at the first
    # that exceeds it. The running total at a level then counts those below it twice, and ties once.
    halves = np.zeros(len(levels) + 1, np.int64)
    bins = np.empty(_BLOCK, np.uint32)
    for start in range(0, len(negatives), _BLOCK):
        block = negatives[start : start + _BLOCK]
        for k in range(len(block)):  # a loop of its own, which uses vector instructions
            bins[k] = _bin(block[k], lowest, scale)
        for k in range(len(block)):
            first = first_level[bins[k]]
            end = first_level[bins[k] + np.uint32(1)]
            if first == end:
                in_bin[bins[k]] += 1
            else:
                halves[_bisect(levels, block[k], first, end, False)] += 1
                halves[_bisect(levels, block[k], first, end, True)] += 1
    for n in range(_BINS):
        halves[first_level[n]] += 2 * in_bin[n]
    for n in range(len(levels)):
        halves[n + 1] += halves[n]

    shares = np.empty(len(positives))
    for i in range(len(positives)):
        level = _bisect(levels, positives[i], 0, len(levels), False)
        shares[i] = halves[level] / (2 * len(negatives))
    return shares


@inlined
def _bin(value: float, lowest: float, scale: float) -> np.int32:
    """It never falls as the value rises. What is below the levels has a bin of its own."""
    place = (_HALF * value - _HALF * lowest) * scale + np.float32(1)
    place = place if place > 0 else np.float32(0)  # also NaN, from equal or infinite levels
    return np.int32(min(place, np.float32(_BINS - 1)))


@inlined
def _bisect(levels: np.ndarray, value: float, first: int, end: int, past_ties: bool) -> np.int64:
    """Where the value belongs among the levels from `first` to `end`."""
    low, high = np.int64(first), np.int64(end)
    while low < high:
        middle = (low + high) // 2
        if levels[middle] < value or (past_ties and levels[middle] == value):
            low = middle + 1
        else:
            high = middle
    return low


def nss(values: np.ndarray, fixated: np.ndarray) -> np.ndarray:
    """The fixated values' z-scores; 0 for a constant map."""
    mean, deviation = mean_and_deviation(values.ravel())
    return (fixated.astype(float) - mean) / (deviation or np.inf)


@compiled
def cc(values: np.ndarray, empirical: np.ndarray) -> float:
    """Pearson's correlation; 0 for a constant map."""
    mean, deviation = mean_and_deviation(values.ravel())
    _, empirical_deviation = mean_and_deviation(empirical.ravel())
    if not deviation or not empirical_deviation:
        return 0.0
    covariance = _centred_product(values.ravel(), mean, empirical.ravel()) / values.size
    return covariance / (deviation * empirical_deviation)


def sim_and_kl(values: np.ndarray, empirical: np.ndarray) -> tuple[float, float]:
    """With P the map as a density and Q the empirical map:

    SIM = sum min(P, Q),      KL = sum Q ln(eps + Q / (P + eps))
    """
    return _sim_and_kl(values.ravel(), min(float(values.min()), 0.0), empirical.ravel())


@reordered
def _sim_and_kl(values: np.ndarray, shift: float, empirical: np.ndarray) -> tuple[float, float]:
    """P is in proportion to ``values - shift``, or is uniform if those are all 0."""
    mean, _ = mean_and_deviation(values)
    mass = (mean - shift) * len(values)
    scale = 1 / mass if mass else 0.0
    uniform = 0.0 if mass else 1 / len(values)

    sim = 0.0
    bits = 0.0
    ratios = np.ones(_BLOCK, np.float32)
    for start in range(0, len(values), _BLOCK):
        block = values[start : start + _BLOCK]
        q = empirical[start : start + _BLOCK]
        for k in range(len(block)):
            p = np.float32((block[k] - shift) * scale + uniform)
            sim += float(min(p, q[k]))
            ratios[k] = _EPS + q[k] / (p + _EPS)
        for k in range(0, len(block), LANES):
            store(ratios, k, log2(load(ratios, k)))
        bits += _centred_product(ratios[: len(block)], 0.0, q)
    return sim, bits * math.log(2.0)


@reordered
def mean_and_deviation(values: np.ndarray) -> tuple[float, float]:
    """The mean and population SD. Measured from the first value, so a constant has an SD of 0."""
    origin = float(values[0])
    offsets = 0.0
    squares = 0.0
    for k in range(len(values)):
        offset = np.float64(values[k]) - origin
        offsets += offset
        squares += offset * offset
    mean_offset = offsets / len(values)
    variance = max(squares / len(values) - mean_offset * mean_offset, 0.0)
    return origin + mean_offset, math.sqrt(variance)


@reordered
def _centred_product(values: np.ndarray, mean: float, others: np.ndarray) -> float:
    """The sum of (values - mean) * others, in double precision."""
    result = 0.0
    for k in range(len(values)):
        result += (np.float64(values[k]) - mean) * others[k]
    return result
