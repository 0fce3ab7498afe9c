"""The MIT/Tuebingen benchmark's map metrics, for one image. Knows no xarray."""

import math

import numpy as np
from scipy.ndimage import gaussian_filter1d

from workbench import schema
from workbench.density.compiled.raster import multiply_out
from workbench.runtime.compiling import reordered
from workbench.runtime.lanes import LANES, padded

_EPS = np.float32(2.2204e-16)


def empirical_map(pixels: np.ndarray, size: np.ndarray, sigma: float) -> np.ndarray:
    """Fixation counts under SciPy's Gaussian filter (reflecting, cut at 4 sigma), summing to 1."""
    pixels, counts = np.unique(pixels, axis=0, return_counts=True)
    across, down = (_profiles(pixels[:, axis], size[axis], sigma) for axis in (0, 1))
    picture = np.empty(size[::-1], np.float32)
    multiply_out(down * counts[:, None].astype(np.float32), across, picture, 1 / counts.sum())
    return picture


def _profiles(places: np.ndarray, length: int, sigma: float) -> np.ndarray:
    """The filter's response to an impulse at each place: the kernel there and at its mirror image."""
    impulse = np.eye(1, 2 * length, dtype=np.float32)[0]
    kernel = np.tile(gaussian_filter1d(impulse, sigma, mode="wrap"), 2)
    windows = np.lib.stride_tricks.sliding_window_view(kernel, length)
    profiles = np.zeros((len(places), padded.py_func(length) + LANES), np.float32)
    profiles[:, :length] = windows[2 * length - places] + windows[places + 1]
    return profiles


def auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The chance that a positive exceeds a negative, with ties counting half."""
    if not negatives.size:
        return np.nan
    ordered = np.sort(negatives, axis=None)
    ranks = np.searchsorted(ordered, positives, "left") + np.searchsorted(
        ordered, positives, "right"
    )
    return ranks.mean() / (2 * ordered.size)


def nss(values: np.ndarray, fixated: np.ndarray) -> float:
    """The fixated values' mean z-score; 0 for a constant map."""
    mean, deviation = mean_and_deviation(values.ravel())
    return (fixated.mean(dtype=float) - mean) / deviation if deviation else 0.0


def cc(values: np.ndarray, empirical: np.ndarray) -> float:
    """Pearson's correlation; 0 for a constant map."""
    (mean, deviation), (_, spread) = (mean_and_deviation(a.ravel()) for a in (values, empirical))
    covariance = _centred_product(values.ravel(), mean, empirical.ravel()) / values.size
    return covariance / (deviation * spread) if deviation and spread else 0.0


@reordered
def _centred_product(values: np.ndarray, mean: float, others: np.ndarray) -> float:
    result = 0.0
    for k in range(len(values)):
        result += (values[k] - mean) * others[k]
    return result


def sim_and_kl(values: np.ndarray, empirical: np.ndarray) -> tuple[float, float]:
    """The histogram intersection with the empirical map, and the divergence from it in nats."""
    work = schema.normalise(values, "map", np.empty_like(values), floor=0)
    sim = np.minimum(work, empirical).sum()
    work += _EPS
    np.divide(empirical, work, out=work)
    work += _EPS
    np.log(work, out=work)
    return float(sim), _centred_product(work.ravel(), 0.0, empirical.ravel())


@reordered
def mean_and_deviation(values: np.ndarray) -> tuple[float, float]:
    """The mean and population SD. Measured from the first value, so a constant has an SD of 0."""
    origin, first, second = float(values[0]), 0.0, 0.0
    for k in range(len(values)):
        offset = np.float64(values[k]) - origin
        first += offset
        second += offset * offset
    mean = first / len(values)
    return origin + mean, math.sqrt(max(second / len(values) - mean * mean, 0.0))
