"""Gaze direction fields (Lian, Yu and Gao 2018)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

GAMMAS = (1.0, 2.0, 5.0)


def cell_centres(side: int) -> np.ndarray:
    """The (x, y) of each cell of a grid on the unit square, over (row, column, axis)."""
    steps = (np.arange(side) + 0.5) / side
    return np.stack(np.meshgrid(steps, steps), axis=-1).astype(np.float32)


def batch_fields(centres: Any, eye: Any, direction: Any, gammas: Any) -> Any:
    """Fields over (sample, gamma, row, column), from an eye and a direction over (sample, axis).

    At the place P, field = max(0, cos(angle between P - eye and direction)) ** gamma.

    It takes NumPy arrays and torch tensors alike. The two tiny constants keep its gradient finite
    at the eye and behind the head.
    """
    offset = centres - eye[:, None, None]
    direction = direction[:, None, None]
    lengths = ((offset**2).sum(-1) * (direction**2).sum(-1) + 1e-12) ** 0.5
    cosine = (offset * direction).sum(-1) / lengths
    return cosine.clip(1e-6, 1)[:, None] ** gammas[:, None, None]


def direction_fields(
    eye: Any, direction: Any, gammas: Sequence[float] = GAMMAS, side: int = 224
) -> np.ndarray:
    """How well each place lies in a gaze direction: max(0, cos(angle from it)) ** gamma.

    Parameters
    ----------
    eye
        Its (x, y) in the unit square, from the top left corner.
    direction
        An (x, y) of any length.
    gammas
        An exponent for each field. A larger one gives a narrower cone. The default is the paper's.
    side
        The number of rows and of columns. The default is the side of the paper's input.

    Returns
    -------
    Values from 0 to 1, over (gamma, row, column).

    Examples
    --------
    >>> (field,) = wb.following.direction_fields((0.5, 0.5), (1, 0), gammas=[2], side=3)
    >>> field.round(2)
    array([[0. , 0. , 0.5],
           [0. , 0. , 1. ],
           [0. , 0. , 0.5]])
    """
    vectors = np.array([eye, direction], float)
    if vectors.shape != (2, 2) or not np.any(direction) or min(gammas) <= 0:
        raise ValueError(
            "eye and direction must each be (x, y), the direction not zero, and gammas positive."
        )
    eye, direction = vectors
    return batch_fields(cell_centres(side), eye[None], direction[None], np.array(gammas, float))[0]
