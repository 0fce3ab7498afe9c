"""Many points an image: merge a subject's neighbouring points into one that counts several times.

A subject can occupy only so many cells, so further samples add a linear cost alone. Subjects are
never merged, which keeps every fold exact about whom it leaves out.
"""

import numpy as np

from workbench.density.compiled.batch import Batch
from workbench.density.compiled.kernels import COUNT, X, Y
from workbench.runtime.compiling import compiled

MANY_POINTS = 2_000  # up to this, an image is fitted exactly
NESTED_GROUPS = 4
SEARCH_CELL = 1.0  # degrees
SCORE_CELL = 0.3  # bandwidths


def crowded(batch: Batch) -> np.ndarray:
    """Which images get the approximations."""
    return (np.diff(batch.subject_starts[batch.image_starts]) > MANY_POINTS) & (
        not batch.by_fixation
    )


def binned(batch: Batch, cells: np.ndarray) -> tuple[Batch, np.ndarray]:
    """The batch with each crowded image on a grid of its cell size, and where each point went.

    A crowded image's subjects are also dealt into groups, which nested validation leaves out
    together.
    """
    is_crowded, folds = crowded(batch), np.diff(batch.image_starts)
    if not is_crowded.any():
        return batch, np.arange(batch.points.shape[1])
    points, starts, went = _merge(
        batch.points, batch.subject_starts, np.repeat(cells * is_crowded, folds)
    )
    place = np.arange(folds.sum()) - np.repeat(batch.image_starts[:-1], folds)
    # With few subjects each is cheap to leave out alone, and a group would take too large a share.
    alone = np.bincount(batch.groups)[batch.groups] == 1
    grouped = np.repeat(is_crowded & alone & (folds > 4 * NESTED_GROUPS), folds)
    subjects = np.where(grouped, place % NESTED_GROUPS, batch.subjects)
    return batch._replace(points=points, subject_starts=starts, subjects=subjects), went


@compiled
def _merge(
    points: np.ndarray, starts: np.ndarray, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    merged, went = np.zeros(points.shape, np.float32), np.empty(points.shape[1], np.int64)
    new_starts, count = np.zeros(len(starts), np.int64), 0
    for fold in range(len(cells)):
        first, end, cell = starts[fold], starts[fold + 1], cells[fold]
        keys = np.arange(end - first)
        for k in range((end - first) * (cell > 0)):
            # Each subject's grid has its own offset, or the merged points would line up.
            column, row = (
                points[X, first + k] / cell + fold * 0.618 % 1,
                points[Y, first + k] / cell + fold * 0.755 % 1,
            )
            keys[k] = int(row) * 2**24 + int(column)
        previous = -1
        for k in np.argsort(keys):
            count += keys[k] != previous
            previous, went[first + k] = keys[k], count - 1
            seen = merged[COUNT, count - 1] + 1
            for row in range(len(points)):
                merged[row, count - 1] += (points[row, first + k] - merged[row, count - 1]) / seen
            merged[COUNT, count - 1] = seen
        new_starts[fold + 1] = count
    return merged[:, :count].copy(), new_starts, went
