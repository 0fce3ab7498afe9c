"""Graph-based visual saliency."""

from functools import cache

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from workbench.saliency.features import (
    _FAINT,
    _ORIENTATIONS,
    _opponents,
    _orientation_energy,
    _resize_like,
    shrink,
)


def gbvs(image: np.ndarray) -> np.ndarray:
    """Harel, Koch and Perona (2006): where a random walk between unlike places spends its time.

    Both of its Markov chains are reversible, so their equilibria have closed forms.
    """
    grid = shrink(image, 32)[..., 0]
    wide, narrow = (_closeness(grid.shape, share * 32) for share in (0.15, 0.06))

    def equilibrium(feature: np.ndarray) -> np.ndarray:
        values = _resize_like(feature, grid, cv2.INTER_AREA).ravel()
        activation = np.einsum("ij,ij->i", np.abs(values[:, None] - values), wide)
        if activation.max() < _FAINT:
            return np.zeros_like(values)
        concentrated = activation * (narrow @ activation)
        return concentrated / concentrated.sum()

    channels = []
    for side in (160, 80, 40):
        intensity, *colours = _opponents(shrink(image, side))
        edges = [_orientation_energy(intensity, angle) for angle in _ORIENTATIONS]
        channels += [
            np.mean(list(map(equilibrium, part)), 0) for part in ([intensity], colours, edges)
        ]
    return cv2.GaussianBlur(np.sum(channels, axis=0).reshape(grid.shape), (0, 0), 0.02 * 32)


@cache
def _closeness(shape: tuple[int, int], sigma: float) -> np.ndarray:
    rows, columns = (
        gaussian_filter1d(np.eye(n), sigma, mode="constant", truncate=8) for n in shape
    )
    return np.kron(rows, columns).astype(np.float32)
