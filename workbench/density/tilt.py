"""Tilted kernels: each is multiplied by the lift, model**tilt, and rescaled to its former mass.

    kernel_j(x) * lift(x) / m_j,      m_j = the mean of the lift under kernel j

m_j changes with the kernel's width, which the search varies. So it is computed at a few widths per
fixation, and log2 m_j is interpolated by a polynomial in the log width.
"""

import math

import cv2
import numpy as np

from workbench.density.compiled.layout import TILT_TERMS, TILT_WIDTHS
from workbench.runtime.compiling import compiled, helper
from workbench.runtime.lanes import LANES, exp2, load, log2, padded, splat, store, total

EXPONENTS = (0.0, 0.25, 0.5, 0.75, 1.0)
_FLOOR = np.float32(1e-3)  # of uniform; it lets a fixation stay where the model sees nothing
_NODES = np.polynomial.chebyshev.chebpts1(TILT_TERMS)
_VALUES_TO_TERMS = np.linalg.inv(np.vander(_NODES))
_COARSEST_CELL = 0.55  # kernel widths; a picture with finer cells is halved
_REACH = 7.0  # kernel widths, beyond which nothing counts


def lift(model: np.ndarray, exponent: float) -> np.ndarray:
    """What kernels are multiplied by, from a density that sums to 1."""
    values = np.empty(padded(model.size), np.float32)
    values[model.size :] = 0
    lifted = values[: model.size].reshape(model.shape)
    np.multiply(model, np.float32(model.size), out=lifted)
    _raise_to(values, float(exponent))
    return lifted


@compiled
def _raise_to(values: np.ndarray, exponent: float) -> None:
    for i in range(0, len(values), LANES):
        store(values, i, exp2(log2(load(values, i) + _FLOOR) * exponent))


def point_columns(lifted: np.ndarray, position: np.ndarray) -> np.ndarray:
    """The points' quantities from LIFT on: log2 of the lift there, then the polynomial's terms."""
    column, row = position.astype(int).T
    return np.column_stack([np.log2(lifted[row, column]), polynomial_terms(lifted, position)])


def polynomial_terms(lifted: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Each fixation's coefficients, from the highest power down."""
    height, width = lifted.shape
    longer_side = max(height, width)
    low, high = np.log(np.array(TILT_WIDTHS) * longer_side)
    kernel_widths = np.exp((low + high + _NODES * (high - low)) / 2)

    picture = lifted
    position = np.ascontiguousarray(position, float)
    means = np.empty((TILT_TERMS, len(position)))
    for sigma, own in zip(kernel_widths, means, strict=True):
        while longer_side / max(picture.shape) < _COARSEST_CELL * sigma and min(picture.shape) > 3:
            halved = (picture.shape[1] // 2, picture.shape[0] // 2)
            picture = cv2.resize(picture, halved, interpolation=cv2.INTER_AREA)
        with_margin = cv2.copyMakeBorder(picture, 0, 0, 0, LANES, cv2.BORDER_CONSTANT, value=0)
        _means_under_kernels(with_margin, position, sigma, width, height, own)
    return (_VALUES_TO_TERMS @ np.log2(means)).T.astype(np.float32)


@compiled
def _means_under_kernels(
    picture: np.ndarray,
    position: np.ndarray,
    sigma: float,
    width: int,
    height: int,
    out: np.ndarray,
) -> None:
    """Write the picture's mean under each fixation's kernel. Its last LANES columns are a margin."""
    rows = picture.shape[0]
    columns = picture.shape[1] - LANES
    down = np.empty(rows + LANES, np.float32)
    across = np.empty(columns + LANES, np.float32)
    for j in range(len(position)):
        left, wide = _profile(position[j, 0], sigma, width, columns, across)
        top, tall = _profile(position[j, 1], sigma, height, rows, down)
        mean = splat(0)
        for i in range(0, wide, LANES):
            column_means = splat(0)
            for row in range(tall):
                column_means += load(picture, (top + row, left + i)) * down[row]
            mean += column_means * load(across, i)
        out[j] = total(mean)


@helper
def _profile(
    centre: float, sigma: float, length: int, cells: int, shares: np.ndarray
) -> tuple[int, int]:
    """Write a kernel's share of the cells near it on one axis. Gives the first, and their count."""
    cell = length / cells
    # Averaging over a cell has blurred the picture already, by that much variance.
    variance = max(sigma**2 - (cell**2 - 1) / 12, 0.1 * cell**2)
    reach = _REACH * math.sqrt(variance)
    first = max(int((centre - reach) / cell), 0)
    count = min(int((centre + reach) / cell) + 1, cells) - first
    for i in range(padded(count)):
        shares[i] = (first + i + 0.5) * cell - centre if i < count else 10 * reach
    mass = splat(0)
    for i in range(0, count, LANES):
        offset = load(shares, i)
        share = exp2(offset * offset * (-0.5 / math.log(2.0) / variance))
        store(shares, i, share)
        mass += share
    scale = 1 / total(mass)
    for i in range(0, count, LANES):
        store(shares, i, load(shares, i) * scale)
    return first, count


def mean_lift(terms: np.ndarray, widths: np.ndarray, longer_side: float) -> np.ndarray:
    """Each kernel's m_j, from its polynomial."""
    low, high = np.log(np.array(TILT_WIDTHS) * longer_side)
    place = np.clip((2 * np.log(widths) - low - high) / (high - low), -1, 1)
    return np.exp2(np.polyval(terms.T, place))
