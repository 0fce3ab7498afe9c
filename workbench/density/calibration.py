"""Turn plain saliency maps into densities: a blur, a rising nonlinearity and a centre bias.

A map says only which places are more salient, so all three are fitted to fixations, and never to
those on the image that they are applied to. Maps are kept at COARSE pixels a side for this, which
is finer than fixations scatter.
"""

from functools import partial
from typing import NamedTuple

import cv2
import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr
from scipy.optimize import isotonic_regression

from workbench import schema
from workbench.density.center_bias import center_bias_grids
from workbench.density.folds import Fixations, by_image
from workbench.runtime import chunks

COARSE = 160
FOLDS = 10
LEVELS = 48
BLURS = np.array([0, 0.4, 0.8, 1.6]) / schema.ASSUMED_DEGREES  # of the longer side
BIAS_POWERS = np.array([0, 0.5, 0.75, 1])
_LEVEL_CENTRES = (np.arange(LEVELS) + 0.5) / LEVELS
_PRIOR_FIXATIONS = 0.25  # per level, for the belief that density is proportional to the map


class Calibration(NamedTuple):
    """What turns one coarse map into a density."""

    blur: float
    bias_power: float
    curve: np.ndarray  # log density at each level


def coarse_map(values: np.ndarray) -> np.ndarray:
    """A map at the size used here, as 16-bit shares of its range."""
    height, width = values.shape
    scale = min(1, COARSE / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    small = cv2.resize(values - values.min(), size, interpolation=cv2.INTER_AREA)
    return np.rint(small / (small.max() or 1) * 65535).astype(np.uint16)


def _levels(coarse: np.ndarray, blur: float) -> np.ndarray:
    """The blurred map from 0 to 1. The root spreads out the low values, where most pixels are."""
    values: np.ndarray = coarse.astype(np.float32)
    if blur:
        values = cv2.GaussianBlur(values, (0, 0), blur * max(values.shape))
    values -= values.min()
    return np.sqrt(values / max(values.max(), 1))


def _log_bias(grid: np.ndarray, coarse: np.ndarray) -> np.ndarray:
    return np.log(cv2.resize(grid, coarse.shape[::-1]))


def _tally(coarse: np.ndarray, grid: np.ndarray, relative: np.ndarray) -> tuple[np.ndarray, ...]:
    """All that the fit needs of an image: fixations and biased area at each level, and bias scores."""
    column, row = (relative * coarse.shape[::-1]).astype(int).T
    log_bias = _log_bias(grid, coarse)
    biases = np.exp(BIAS_POWERS[:, None].astype(np.float32) * log_bias.ravel()) / coarse.size
    counts, areas = [], []
    for blur in BLURS:
        level = np.minimum(_levels(coarse, blur) * LEVELS, LEVELS - 1).astype(np.intp)
        counts.append(np.bincount(level[row, column], minlength=LEVELS))
        areas.append([np.bincount(level.ravel(), bias, LEVELS) for bias in biases])
    return np.array(counts), np.array(areas), log_bias[row, column].sum()


def _fit_curve(counts: np.ndarray, areas: np.ndarray) -> tuple[float, np.ndarray]:
    """The rising curve with the highest likelihood, by minorise-maximise steps; and that likelihood."""
    expected = 0.03 + _LEVEL_CENTRES**2
    curve, fixations, hits = expected, counts.sum(axis=1), counts.sum(axis=0)
    for _ in range(12):
        exposure = fixations / (areas @ curve) @ areas + _PRIOR_FIXATIONS / expected
        curve = isotonic_regression((hits + _PRIOR_FIXATIONS) / exposure, weights=exposure).x
    return hits @ np.log(curve) - fixations @ np.log(areas @ curve), np.log(curve)


def _calibrate(counts: np.ndarray, areas: np.ndarray, bias: np.ndarray) -> Calibration:
    candidates = [
        (score + power * bias.sum(), Calibration(blur, power, curve))
        for b, blur in enumerate(BLURS)
        for p, power in enumerate(BIAS_POWERS)
        for score, curve in [_fit_curve(counts[:, b], areas[:, b, p])]
    ]
    return max(candidates, key=lambda candidate: candidate[0])[1]


def calibrated(
    study: xr.Dataset,
    fixations: Fixations,
    coarse: list[np.ndarray],
    grids: np.ndarray | None = None,
) -> list[partial]:
    """For each image, a call that returns its coarse density over uniform."""
    grids = center_bias_grids(study, fixations) if grids is None else grids
    relative = fixations.position / schema.image_sizes(study)[fixations.image]
    images = zip(coarse, grids, by_image(fixations, len(coarse)), strict=True)
    tallies = [partial(_tally, values, grid, relative[own]) for values, grid, own in images]
    parts = list(
        map(np.stack, zip(*chunks.measure_maps(tallies, stage="Calibrating"), strict=True))
    )
    fold = pd.factorize(schema.clusters(study), sort=True)[0] % FOLDS
    fits = {number: _calibrate(*(part[fold != number] for part in parts)) for number in set(fold)}
    return [partial(_density, coarse[n], grids[n], fits[number]) for n, number in enumerate(fold)]


def _density(coarse: np.ndarray, grid: np.ndarray, calibration: Calibration) -> np.ndarray:
    levels = _levels(coarse, calibration.blur)
    # A slight slope keeps the map's order where the fitted curve is flat.
    logits = np.interp(levels, _LEVEL_CENTRES, calibration.curve) + 0.01 * levels
    density = np.exp(logits + calibration.bias_power * _log_bias(grid, coarse), dtype=np.float32)
    return density / density.mean()


def calibrated_stack(study: xr.Dataset, fixations: Fixations, maps: da.Array) -> da.Array:
    """Lazy full-size densities from a stack of plain maps, which is read once, now."""
    sizes = schema.image_sizes(study)
    coarse = chunks.measure_maps(
        [partial(_shrink, size) for size in sizes], maps, stage="Reading maps"
    )
    painters = [
        partial(_paint, *image)
        for image in zip(calibrated(study, fixations, coarse), sizes, strict=True)
    ]
    return chunks.lazy_maps(painters, schema.map_shape(study))


def _shrink(size: np.ndarray, values: np.ndarray) -> np.ndarray:
    return coarse_map(values[: size[1], : size[0]])


def _paint(density: partial, size: np.ndarray, picture: np.ndarray) -> None:
    values = cv2.resize(density(), size.tolist())
    schema.image_area(picture, *size)[:] = values / values.sum(dtype=float)
