"""Tilted kernels: each is multiplied by the lift, model**tilt, and rescaled to its former mass.

    kernel_j(x) * lift(x) / m_j,      m_j = the mean of the lift under kernel j

m_j changes with the kernel's width, which the search varies. So it is computed at a few widths per
fixation, and log2 m_j is interpolated by a polynomial in the log width.
"""

import cv2
import numpy as np

from workbench.density.compiled.layout import TILT_TERMS, TILT_WIDTHS

EXPONENTS = (0.0, 0.25, 0.5, 0.75, 1.0)
_FLOOR = np.float32(1e-3)  # of uniform; it lets a fixation stay where the model sees nothing
_NODES = np.polynomial.chebyshev.chebpts1(TILT_TERMS)
_VALUES_TO_TERMS = np.linalg.inv(np.vander(_NODES))
_COARSEST_CELL = 0.55  # kernel widths; a picture with finer cells is halved


def lift(model: np.ndarray, exponent: float) -> np.ndarray:
    """What kernels are multiplied by, from a density that sums to 1."""
    over_uniform = model * np.float32(model.size)
    return (over_uniform + _FLOOR) ** np.float32(exponent)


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
    means = []
    for sigma in kernel_widths:
        while longer_side / max(picture.shape) < _COARSEST_CELL * sigma and min(picture.shape) > 3:
            halved = (picture.shape[1] // 2, picture.shape[0] // 2)
            picture = cv2.resize(picture, halved, interpolation=cv2.INTER_AREA)
        across = _profiles(position[:, 0], sigma, width, picture.shape[1])
        down = _profiles(position[:, 1], sigma, height, picture.shape[0])
        means.append((down @ picture * across).sum(axis=1))
    return (_VALUES_TO_TERMS @ np.log2(means)).T.astype(np.float32)


def _profiles(centres: np.ndarray, sigma: float, length: int, cells: int) -> np.ndarray:
    """Each kernel's share of every cell along one axis."""
    cell = length / cells
    offset = ((np.arange(cells) + 0.5) * cell - centres[:, None]).astype(np.float32)
    # Averaging over a cell has blurred the picture already, by that much variance.
    variance = max(sigma**2 - (cell**2 - 1) / 12, 0.1 * cell**2)
    profiles = np.exp(np.maximum(offset**2 * np.float32(-0.5 / variance), -30))
    return profiles / profiles.sum(axis=1, keepdims=True)


def mean_lift(terms: np.ndarray, widths: np.ndarray, longer_side: float) -> np.ndarray:
    """Each kernel's m_j, from its polynomial."""
    low, high = np.log(np.array(TILT_WIDTHS) * longer_side)
    place = np.clip((2 * np.log(widths) - low - high) / (high - low), -1, 1)
    return np.exp2(np.polyval(terms.T, place))
