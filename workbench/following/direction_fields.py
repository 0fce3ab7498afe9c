"""Gaze direction fields (Lian, Yu and Gao 2018)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

GAMMAS = (1.0, 2.0, 5.0)


def cell_centres(side: int) -> np.ndarray:
    """The (x, y) of each cell of a square grid, over (row, column, axis)."""
    return ((np.indices((side, side))[::-1].transpose(1, 2, 0) + 0.5) / side).astype(np.float32)


def fields(centres: Any, eye: Any, direction: Any, gammas: Any) -> Any:
    """Over (sample, gamma, row, column). Written for NumPy and torch alike, so it is differentiable."""
    offset = centres - eye[:, None, None]
    lengths = ((offset**2).sum(-1) * (direction**2).sum(-1)[:, None, None] + 1e-12) ** 0.5
    cosine = (offset * direction[:, None, None]).sum(-1) / lengths
    return cosine.clip(1e-6, 1)[:, None] ** gammas[:, None, None]


def direction_fields(
    eye: Any, direction: Any, gammas: Sequence[float] = GAMMAS, side: int = 224
) -> np.ndarray:
    """max(0, cos(angle from the direction)) ** gamma at each place, over (gamma, row, column)."""
    vectors = np.array([eye, direction], float)
    if vectors.shape != (2, 2) or not vectors[1].any() or min(gammas) <= 0:
        raise ValueError(
            "eye and direction must each be (x, y), the direction not zero, and gammas positive."
        )
    return fields(cell_centres(side), vectors[:1], vectors[1:], np.array(gammas, float))[0]
