"""Turn plain saliency maps into densities: a blur, a rising curve and a centre bias.

    p(x) is proportional to curve[level of the blurred map at x] * center_bias(x) ** power

A map says only which places are more salient, so all three are fitted to fixations, and never to
those on the image that they are applied to. Maps are kept at COARSE pixels a side for this, which
is finer than fixations scatter. The steps for each image are compiled, because NumPy would hold the
interpreter's lock between so many small ones.
"""

import math
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
import xarray as xr
from scipy.optimize import isotonic_regression

from workbench import schema
from workbench.density.center_bias import center_bias_grids
from workbench.density.folds import Fixations, by_image
from workbench.runtime import chunks
from workbench.runtime.compiling import compiled, inlined

COARSE = 160
FOLDS = 10
LEVELS = 48
BLURS = np.array([0, 0.4, 0.8, 1.6]) / schema.ASSUMED_DEGREES  # of the longer side
BIAS_POWERS = np.array([0, 0.5, 0.75, 1])

_LEVEL_CENTRES = (np.arange(LEVELS) + 0.5) / LEVELS
# Before any data, density is believed to be nearly proportional to the map.
_EXPECTED_CURVE = 0.03 + _LEVEL_CENTRES**2
_PRIOR_FIXATIONS = 0.25  # per level, behind that belief
_CURVE_STEPS = 12
_ORDER_SLOPE = 0.01  # keeps the map's order where the fitted curve is flat


class Calibration(NamedTuple):
    """What turns a coarse map into a density."""

    blur: float
    bias_power: float
    log_curve: np.ndarray  # at each level


class CalibratedMap(NamedTuple):
    """One image's coarse map, with a calibration that was fitted to other images."""

    coarse: np.ndarray
    center_bias: np.ndarray
    calibration: Calibration

    def density(self) -> np.ndarray:
        """The coarse density over uniform."""
        blur, bias_power, log_curve = self.calibration
        levels = _levels(self.coarse, blur).ravel()
        log_bias = _log_bias(self.center_bias, self.coarse).ravel()
        density = np.exp(_logits(levels, log_curve, bias_power, log_bias))
        return (density / density.mean()).reshape(self.coarse.shape)


class _Tally(NamedTuple):
    """All that the fit needs of an image. For several, each array has a first axis over them."""

    fixations: np.ndarray  # (blur, level)
    area: np.ndarray  # (blur, power, level), weighted by that power of the centre bias
    log_bias: np.ndarray  # summed over the fixations


def coarse_map(values: np.ndarray) -> np.ndarray:
    """A map at the size used here, as 16-bit shares of its range."""
    height, width = values.shape
    scale = min(1, COARSE / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    small = cv2.resize(values - values.min(), size, interpolation=cv2.INTER_AREA)
    return np.rint(small / (small.max() or 1) * np.iinfo(np.uint16).max).astype(np.uint16)


def calibrated(
    study: xr.Dataset,
    fixations: Fixations,
    coarse: list[np.ndarray],
    grids: np.ndarray | None = None,
) -> list[CalibratedMap]:
    """Calibrate each image's `coarse_map`, in cross-validation over images or clips."""
    if grids is None:
        grids = center_bias_grids(study, fixations)
    relative = fixations.position / schema.image_sizes(study)[fixations.image]
    measures = [
        partial(_tally, coarse[n], grids[n], relative[own])
        for n, own in enumerate(by_image(fixations, len(coarse)))
    ]
    each_image = chunks.measure_maps(measures, stage="Calibrating")
    tallies = [np.stack(field) for field in zip(*each_image, strict=True)]

    cluster, _ = pd.factorize(schema.clusters(study), sort=True)
    image_fold = cluster % FOLDS
    calibrations = {}
    for fold in np.unique(image_fold):
        others = _Tally(*(field[image_fold != fold] for field in tallies))
        calibrations[fold] = _best_calibration(others)
    return [
        CalibratedMap(coarse[n], grids[n], calibrations[fold]) for n, fold in enumerate(image_fold)
    ]


def _levels(coarse: np.ndarray, blur: float) -> np.ndarray:
    """The blurred map from 0 to 1. The root spreads out the low values, where most pixels are."""
    values: np.ndarray = coarse.astype(np.float32)
    if blur:
        values = cv2.GaussianBlur(values, (0, 0), blur * max(values.shape))
    lowest, highest, _, _ = cv2.minMaxLoc(values)
    _take_root_of_share(values.ravel(), np.float32(lowest), np.float32(highest))
    return values


@compiled
def _take_root_of_share(values: np.ndarray, lowest: np.float32, highest: np.float32) -> None:
    span = max(highest - lowest, np.float32(1))
    for k in range(len(values)):
        values[k] = math.sqrt((values[k] - lowest) / span)


@compiled
def _logits(
    levels: np.ndarray, log_curve: np.ndarray, bias_power: float, log_bias: np.ndarray
) -> np.ndarray:
    """The curve runs straight between the levels' centres."""
    logits = np.empty(len(levels), np.float32)
    for k, level in enumerate(levels):
        place = min(max(level * LEVELS - 0.5, 0.0), LEVELS - 1.0)
        below = min(int(place), LEVELS - 2)
        on_curve = log_curve[below] + (place - below) * (log_curve[below + 1] - log_curve[below])
        logits[k] = on_curve + _ORDER_SLOPE * level + bias_power * log_bias[k]
    return logits


def _log_bias(grid: np.ndarray, coarse: np.ndarray) -> np.ndarray:
    height, width = coarse.shape
    return np.log(cv2.resize(grid, (width, height)))


def _tally(coarse: np.ndarray, grid: np.ndarray, relative: np.ndarray) -> _Tally:
    height, width = coarse.shape
    column, row = (relative * (width, height)).astype(int).T
    fixated = np.ravel_multi_index((row, column), coarse.shape, mode="clip")
    log_bias = _log_bias(grid, coarse).ravel()
    biases = np.exp(BIAS_POWERS[:, None].astype(np.float32) * log_bias) / coarse.size
    fixations = np.zeros((len(BLURS), LEVELS), np.int64)
    area = np.zeros((len(BLURS), len(BIAS_POWERS), LEVELS))
    for n, blur in enumerate(BLURS):
        _add_by_level(_levels(coarse, blur).ravel(), fixated, biases, fixations[n], area[n])
    return _Tally(fixations, area, log_bias[fixated].sum())


@compiled
def _add_by_level(
    levels: np.ndarray,
    fixated: np.ndarray,
    biases: np.ndarray,
    fixations: np.ndarray,
    area: np.ndarray,
) -> None:
    """Count the fixated pixels at each level, and add up each row of biases."""
    for pixel in fixated:
        fixations[_level_number(levels[pixel])] += 1
    for pixel in range(len(levels)):
        number = _level_number(levels[pixel])
        for row in range(len(biases)):
            area[row, number] += biases[row, pixel]


@inlined
def _level_number(level: float) -> int:
    return min(int(level * np.float32(LEVELS)), LEVELS - 1)


def _best_calibration(tallies: _Tally) -> Calibration:
    candidates = []
    scores = []
    for b, blur in enumerate(BLURS):
        for p, power in enumerate(BIAS_POWERS):
            score, curve = _fit_curve(tallies.fixations[:, b], tallies.area[:, b, p])
            scores.append(score + power * tallies.log_bias.sum())
            candidates.append(Calibration(blur, power, np.log(curve)))
    return candidates[np.argmax(scores)]


def _fit_curve(fixations: np.ndarray, area: np.ndarray) -> tuple[float, np.ndarray]:
    """The highest log-likelihood that a rising curve f reaches, and that curve.

    With n_il fixations and an area of a_il at level l of image i, it is

        sum_il n_il ln f_l - sum_i n_i ln(sum_l a_il f_l)

    Each step holds the images' sums fixed, which leaves an isotonic regression (minorise-maximise).
    """
    per_image = fixations.sum(axis=1)
    per_level = fixations.sum(axis=0)
    curve = _EXPECTED_CURVE
    for _ in range(_CURVE_STEPS):
        exposure = per_image / (area @ curve) @ area + _PRIOR_FIXATIONS / _EXPECTED_CURVE
        curve = isotonic_regression((per_level + _PRIOR_FIXATIONS) / exposure, weights=exposure).x
    return per_level @ np.log(curve) - per_image @ np.log(area @ curve), curve
