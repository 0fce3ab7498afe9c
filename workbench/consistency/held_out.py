"""AUC and NSS of a fitted density at given fixations. Knows no xarray.

Both compare the fixated pixels with all pixels. A density is smooth, so a grid finer than its
narrowest kernel stands in for all pixels, at a cost that does not grow with the image.
"""

import numpy as np

from workbench.density.compiled import raster
from workbench.density.compiled.raster import Density, Guide
from workbench.runtime.compiling import compiled
from workbench.scoring.metrics import mean_and_deviation

_FEWEST_STEPS, _FEWEST_STEPS_WITH_MODEL = 200, 400  # along the longer side
_TIE = 2e-6  # float32 rounding must not order the pixels of a flat background


def fixation_metrics(
    density: Density, position: np.ndarray, guide: Guide | None = None
) -> np.ndarray:
    """Rows of log-likelihood, AUC and NSS, for each fixation."""
    widths = raster.kernel_widths(density)
    heights = raster.kernel_heights(density, widths)
    fewest = _FEWEST_STEPS if guide is None else _FEWEST_STEPS_WITH_MODEL
    step = max(1, int(min(0.7 * widths.min(), density.size.max() / fewest)))
    xs, ys = (
        (np.arange(count) + 0.5) * (length / count)
        for length, count in zip(density.size, -(-density.size.astype(int) // step), strict=True)
    )
    sampled = guide and guide.at(ys.astype(int)[:, None], xs.astype(int))
    grid = np.empty((len(ys), len(xs)), np.float32)
    down, across = raster.factors(density, widths, heights, xs, ys)
    raster.combine(down, across, len(widths), sampled, grid)

    # The log-likelihood is taken at the fixation itself; AUC and NSS at its pixel's centre.
    x, y = np.concatenate([position, np.floor(position) + 0.5]).T.copy()
    terms = np.multiply(*raster.factors(density, widths, heights, x, y), dtype=float)[:, : len(x)]
    kde, values = terms[: len(widths)].sum(axis=0), terms[len(widths) :].sum(axis=0)
    if guide and sampled:
        own, share = guide.at(y.astype(int), x.astype(int)), density.weight[3] * density.size.prod()
        grid += np.float32(share) * sampled.density
        values += share * own.density
        kde *= 1 if own.lift is None else own.lift
    values += kde
    exact, at_pixel = values.reshape(2, -1)
    return np.vstack([np.log2(np.maximum(exact, 1e-30)), _against_grid(grid.ravel(), at_pixel)])


@compiled
def _against_grid(grid: np.ndarray, values: np.ndarray) -> np.ndarray:
    mean, deviation = mean_and_deviation(grid)
    result = np.empty((2, len(values)))
    for i in range(len(values)):
        low, high = np.float32(values[i] * (1 - _TIE)), np.float32(values[i] * (1 + _TIE))
        result[0, i] = share_below(grid, low, high)
        result[1, i] = (values[i] - mean) / deviation if deviation > _TIE * mean else 0.0
    return result


@compiled
def share_below(values: np.ndarray, low: float, high: float) -> float:
    """The share of the values below a level, with those from `low` to `high` counting half."""
    halves = np.int32(0)
    for k in range(len(values)):
        halves = np.int32(halves + np.int32(values[k] < low) + np.int32(values[k] <= high))
    return halves / (2 * len(values))
