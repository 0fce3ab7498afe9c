"""Log-likelihood, AUC and NSS of one image's density at fixations. Knows no xarray.

AUC and NSS compare the fixated pixels with all pixels. A density is smooth, so a grid finer than
its narrowest kernel stands in for all pixels, at a cost that does not grow with the image.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.density import evaluate
from workbench.density.compiled import raster
from workbench.density.compiled.layout import X, Y
from workbench.density.compiled.raster import Layers, Shapes
from workbench.density.evaluate import Density
from workbench.runtime import stopping
from workbench.runtime.compiling import compiled
from workbench.scoring.metrics import mean_and_deviation

METRICS = ("log_likelihood", "auc", "nss")

_GRID_STEP = 0.7  # of the narrowest kernel's width
_FEWEST_STEPS = 200  # along the longer side
_FEWEST_STEPS_WITH_MODEL = 400
_TIE = 2e-6  # float32 rounding must not order the pixels of a flat background


class _Folds(NamedTuple):
    """For each fixation, its fold and the parameters that score it."""

    fold: np.ndarray  # a fold's fixations are neighbours
    bandwidth: np.ndarray
    pilot_bandwidth: np.ndarray
    weight: np.ndarray
    held_out: bool  # whether the scored fixations are left out of the density


def score_image(density: Density, leave_out: str, *model: np.ndarray) -> np.ndarray:
    """A row for each of METRICS, at each of the image's fixations.

    `leave_out` is ``"subject"``, ``"fixation"`` or ``"nothing"``.
    """
    scores = np.full((len(METRICS), len(density.position)), np.nan)
    if density.has_folds:
        layers = evaluate.layers_of(density.with_model(*model))
        _score_folds(layers, density.position, _folds(density, leave_out), stopping.flag(), scores)
    return scores


def _folds(density: Density, leave_out: str) -> _Folds:
    if leave_out == "subject":
        return _Folds(
            fold=density.fold,
            bandwidth=density.fold_bandwidth[density.fold],
            pilot_bandwidth=density.fold_pilot_bandwidth[density.fold],
            weight=density.fold_weight[density.fold],
            held_out=True,
        )
    count = len(density.position)
    held_out = leave_out == "fixation"
    return _Folds(
        fold=np.arange(count) if held_out else np.zeros(count, int),
        bandwidth=np.full(count, density.bandwidth),
        pilot_bandwidth=np.full(count, density.pilot_bandwidth),
        weight=np.tile(density.weight, (count, 1)),
        held_out=held_out,
    )


@compiled
def _score_folds(
    layers: Layers, position: np.ndarray, folds: _Folds, stopped: np.ndarray, scores: np.ndarray
) -> None:
    """All of an image's folds in one call, so that other images' threads run meanwhile."""
    count = len(position)
    first = 0
    while first < count and not stopped[0]:
        end = first + 1
        while end < count and folds.fold[end] == folds.fold[first]:
            end += 1
        left_out = end - first if folds.held_out else 0
        kept = np.arange(count - left_out)
        for j in range(first, len(kept)):
            kept[j] += left_out
        shapes = raster.shapes_of(
            layers, kept, folds.bandwidth[first], folds.pilot_bandwidth[first], folds.weight[first]
        )
        _write_metrics(shapes, position[first:end], scores[:, first:end])
        first = end


@compiled
def _write_metrics(shapes: Shapes, position: np.ndarray, scores: np.ndarray) -> None:
    # The log-likelihood is taken at the fixation itself, and AUC and NSS at its pixel's centre.
    count = len(position)
    places = np.empty((2, 2 * count))
    for axis in (X, Y):
        for i in range(count):
            places[axis, i] = position[i, axis]
            places[axis, count + i] = math.floor(position[i, axis]) + 0.5
    values = raster.at_points(shapes, places[X], places[Y])
    auc, nss = _auc_and_nss(_grid(shapes), values[count:])
    for i in range(count):
        scores[0, i] = math.log2(max(values[i], 1e-30))
        scores[1, i] = auc[i]
        scores[2, i] = nss[i]


@compiled
def _grid(shapes: Shapes) -> np.ndarray:
    """The density's values at the places that stand in for all pixels."""
    width, height = shapes.size
    step = max(width, height) / (_FEWEST_STEPS_WITH_MODEL if shapes.model.size else _FEWEST_STEPS)
    for kernel_width in shapes.widths:
        step = min(step, _GRID_STEP * kernel_width)
    xs = raster.cell_centres(int(width), max(1, int(step)))
    ys = raster.cell_centres(int(height), max(1, int(step)))
    grid = np.empty((len(ys), len(xs)), np.float32)
    raster.on_grid(shapes, xs, ys, grid)
    return grid.ravel()


@compiled
def _auc_and_nss(grid: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean, deviation = mean_and_deviation(grid)
    is_flat = deviation <= _TIE * mean
    auc = np.empty(len(values))
    nss = np.zeros(len(values))
    for i in range(len(values)):
        low = np.float32(values[i] * (1 - _TIE))
        high = np.float32(values[i] * (1 + _TIE))
        auc[i] = _share_below(grid, low, high)
        if not is_flat:
            nss[i] = (values[i] - mean) / deviation
    return auc, nss


@compiled
def _share_below(values: np.ndarray, low: float, high: float) -> float:
    """The share of the values below a level, with those from `low` to `high` counting half."""
    halves = np.int32(0)  # 32 bits, and no branch, let this loop use vector instructions
    for k in range(len(values)):
        halves = np.int32(halves + np.int32(values[k] < low) + np.int32(values[k] <= high))
    return int(halves) / (2 * len(values))
