"""The grid of cells in which a probe can appear."""

import numpy as np

MAX_CELLS = 1024


def check_grid(grid: object) -> tuple[int, int]:
    """A grid's rows and columns."""
    values = np.asarray(grid)
    if (
        values.shape != (2,)
        or values.dtype.kind not in "iu"
        or values.min() < 1
        or not 1 < values.prod() <= MAX_CELLS
    ):
        raise ValueError(f"grid must be (rows, columns) with 2 to {MAX_CELLS} cells, not {grid!r}.")
    return int(values[0]), int(values[1])


def cell_centres(grid: tuple[int, int]) -> np.ndarray:
    """Each cell's (x, y) as fractions of the image. Cells count from 0, by rows."""
    return ((np.indices(grid).reshape(2, -1).T + 0.5) / grid)[:, ::-1]
