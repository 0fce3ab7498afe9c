"""The grid of cells in which a probe can appear. Cells count from 0, by rows."""

import numpy as np

GRID = (3, 3)  # the paper's rows and columns
MAX_CELLS = 1024
NO_PROBE = -1  # a catch trial's cell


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
    """Each cell's (x, y) as fractions of the image."""
    rows, columns = grid
    row, column = np.divmod(np.arange(rows * columns), columns)
    return np.column_stack([(column + 0.5) / columns, (row + 0.5) / rows])


def eccentricities(grid: tuple[int, int]) -> np.ndarray:
    """Each cell's distance from the image's centre, in fractions of the image."""
    x, y = cell_centres(grid).T
    return np.hypot(x - 0.5, y - 0.5)
