"""How well two rankings of an image's objects agree.

Importances are over (..., image, object), padded with NaN. Leading axes broadcast.
"""

import numpy as np

from workbench import stats

METRICS = ("top_object_accuracy", "kendall_tau")
LOWEST = np.array([0, -1])  # that each metric can be
HIGHEST = 1


def per_image(reference: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The METRICS, over (..., image, metric)."""
    same_top = _top_object(reference) == _top_object(predicted)
    return np.stack([same_top, kendall_tau(reference, predicted)], axis=-1)


def _top_object(importances: np.ndarray) -> np.ndarray:
    return np.nan_to_num(importances, nan=-np.inf).argmax(axis=-1)


def kendall_tau(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Kendall's tau-b, over (..., image). It is NaN where a ranking ties all objects.

    With a and b the signs of the two rankings' differences within each pair of objects,
    tau = sum(a b) / sqrt(sum(|a|) sum(|b|)).
    """
    a = _pair_signs(first)
    b = _pair_signs(second)
    scale = np.sqrt(np.abs(a).sum(axis=-1) * np.abs(b).sum(axis=-1))
    return stats.divide((a * b).sum(axis=-1), scale)


def _pair_signs(importances: np.ndarray) -> np.ndarray:
    """For each pair of objects, which is the more important: 1, -1, or 0 for a tie or padding."""
    i, j = np.triu_indices(importances.shape[-1], 1)
    return np.nan_to_num(np.sign(importances[..., i] - importances[..., j]))


def partial_tau(taus: np.ndarray) -> np.ndarray:
    """The tau of x and y with z held constant, from tau_xy, tau_xz and tau_yz on the last axis."""
    xy, xz, yz = np.moveaxis(taus, -1, 0)
    return stats.divide(xy - xz * yz, np.sqrt((1 - xz**2) * (1 - yz**2)))
