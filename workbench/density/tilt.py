"""Tilted kernels: each is multiplied by model**tilt, and rescaled to the mass that it had.

The rescaling is the kernel's own mean of model**tilt, which changes with its width. It is computed
at a few widths per fixation, and the kernels interpolate it by a polynomial in the log width.
"""

import cv2
import numpy as np

from workbench.density.compiled.kernels import TILT_TERMS, TILT_WIDTHS

EXPONENTS = (0.0, 0.25, 0.5, 0.75, 1.0)
_NODES = np.polynomial.chebyshev.chebpts1(TILT_TERMS)
_TO_TERMS = np.linalg.inv(np.vander(_NODES))


def lift(model: np.ndarray, exponent: float) -> np.ndarray:
    """What kernels are multiplied by. The floor lets a fixation stay where the model sees nothing."""
    return (model * np.float32(model.size) + np.float32(1e-3)) ** np.float32(exponent)


def tilt_rows(lifted: np.ndarray, position: np.ndarray) -> np.ndarray:
    """A sample's further rows: log2 lift at each fixation, then its polynomial's coefficients."""
    size = np.array(lifted.shape[::-1])
    low, high = np.log(np.array(TILT_WIDTHS) * size.max())
    coarser, means = lifted, []
    for width in np.exp((low + high + _NODES * (high - low)) / 2):
        # Cells of up to about a kernel's width are fine enough; their own spread is taken off.
        while size.max() / max(coarser.shape) < 0.55 * width and min(coarser.shape) > 3:
            halved = (coarser.shape[1] // 2, coarser.shape[0] // 2)
            coarser = cv2.resize(coarser, halved, interpolation=cv2.INTER_AREA)
        profiles = []
        for axis, cells in enumerate(coarser.shape[::-1]):
            cell = size[axis] / cells
            offset = ((np.arange(cells) + 0.5) * cell - position[:, [axis]]).astype(np.float32)
            variance = max(width**2 - (cell**2 - 1) / 12, 0.1 * cell**2)
            profile = np.exp(np.maximum(offset**2 * np.float32(-0.5 / variance), -30))
            profiles.append(profile / profile.sum(axis=1, keepdims=True))
        means.append((profiles[1] @ coarser * profiles[0]).sum(axis=1))
    column, row = position.astype(int).T
    return np.vstack([np.log2(lifted[row, column]), _TO_TERMS @ np.log2(means)]).astype(np.float32)


def rescaling(terms: np.ndarray, widths: np.ndarray, longer_side: float) -> np.ndarray:
    """Each kernel's mean lift, from its coefficients."""
    low, high = np.log(np.array(TILT_WIDTHS) * longer_side)
    place = np.clip((2 * np.log(widths) - low - high) / (high - low), -1, 1)
    return np.exp2(np.polyval(terms, place))
