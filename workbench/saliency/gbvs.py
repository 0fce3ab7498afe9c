"""Graph-based visual saliency (Harel, Koch and Perona 2006)."""

from functools import cache

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from workbench.saliency.features import (
    FAINT,
    ORIENTATIONS,
    blur,
    opponents,
    orientation_energy,
    resize_like,
    shrink,
)

_FEATURE_SIDES = (160, 80, 40)
_GRID_SIDE = 32
# Standard deviations, in cells of the grid.
_ACTIVATION_REACH = 0.15 * _GRID_SIDE
_CONCENTRATION_REACH = 0.06 * _GRID_SIDE
_FINAL_BLUR = 0.02 * _GRID_SIDE


def gbvs(image: np.ndarray) -> np.ndarray:
    """Where a random walk between unlike places spends its time, summed over features and scales."""
    grid = shrink(image, _GRID_SIDE)[..., 0]
    channels = []
    for side in _FEATURE_SIDES:
        intensity, *colours = opponents(shrink(image, side))
        edges = [orientation_energy(intensity, angle) for angle in ORIENTATIONS]
        for features in ([intensity], colours, edges):
            on_grid = [resize_like(feature, grid, cv2.INTER_AREA) for feature in features]
            channels.append(np.mean([_equilibrium(feature) for feature in on_grid], axis=0))
    return blur(np.sum(channels, axis=0), _FINAL_BLUR)


def _equilibrium(feature: np.ndarray) -> np.ndarray:
    """The result of the paper's two walks. Both are reversible, so they have closed forms.

    The first steps from i to j in proportion to |f_i - f_j| wide_ij, and settles at the activation
    a_i = sum_j |f_i - f_j| wide_ij. The second steps in proportion to a_j narrow_ij, and settles at
    a_i sum_j narrow_ij a_j.
    """
    wide = _closeness(feature.shape, _ACTIVATION_REACH)
    narrow = _closeness(feature.shape, _CONCENTRATION_REACH)
    values = feature.ravel()
    activation = np.einsum("ij,ij->i", np.abs(values[:, None] - values), wide)
    if activation.max() < FAINT:
        return np.zeros_like(feature)
    concentrated = activation * (narrow @ activation)
    return (concentrated / concentrated.sum()).reshape(feature.shape)


@cache
def _closeness(shape: tuple[int, int], sigma: float) -> np.ndarray:
    """A Gaussian of the distance between every two cells of a grid, over (cell, cell)."""
    rows, columns = (
        gaussian_filter1d(np.eye(n), sigma, mode="constant", truncate=8) for n in shape
    )
    return np.kron(rows, columns).astype(np.float32)
