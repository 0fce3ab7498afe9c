"""Many points an image: merge a subject's neighbouring points into one that counts several times.

A subject can occupy only so many cells, so further samples add a linear cost alone. Subjects are
never merged, which keeps every fold exact about whom it leaves out.
"""

from typing import NamedTuple

import numpy as np

from workbench.density.compiled.batch import Batch, point_starts
from workbench.density.compiled.layout import COUNT, X, Y
from workbench.runtime.compiling import compiled

MANY_POINTS = 2_000  # up to this, an image is fitted exactly
NESTED_GROUPS = 4
SEARCH_CELL = 1.0  # degrees
SCORE_CELL = 0.3  # bandwidths

# Each fold's grid is shifted by these fractions of a cell, or the merged points would line up.
_SHIFT_X = 0.618
_SHIFT_Y = 0.755
_MAX_COLUMNS = 2**24


class Binned(NamedTuple):
    """A batch with merged points."""

    batch: Batch
    destination: np.ndarray  # the merged point that each original one went into


def binned(batch: Batch, cells: np.ndarray) -> Binned:
    """Put each crowded image on a grid, whose cells are so many pixels wide.

    A crowded image's subjects are also dealt into groups, which nested validation leaves out
    together.
    """
    is_crowded = np.diff(point_starts(batch)) > MANY_POINTS
    if batch.by_fixation or not is_crowded.any():
        return Binned(batch, np.arange(len(batch.points)))

    folds = np.diff(batch.image_starts)
    fold_cells = np.where(is_crowded, cells, 0).repeat(folds)
    points, starts, destination = _merge(batch.points, batch.fold_starts, fold_cells)

    # With few subjects each is cheap to leave out alone, and a group would take too large a share.
    has_many_subjects = folds > 4 * NESTED_GROUPS
    has_own_parameters = np.bincount(batch.group)[batch.group] == 1
    is_dealt = (is_crowded & has_many_subjects & has_own_parameters).repeat(folds)
    place_on_image = np.arange(folds.sum()) - batch.image_starts[:-1].repeat(folds)
    subject = np.where(is_dealt, place_on_image % NESTED_GROUPS, batch.subject)
    return Binned(batch._replace(points=points, fold_starts=starts, subject=subject), destination)


@compiled
def _merge(
    points: np.ndarray, starts: np.ndarray, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean of each cell's points, the folds' new starts, and each point's destination."""
    merged = np.zeros(points.shape, np.float32)
    new_starts = np.zeros(len(starts), np.int64)
    destination = np.empty(len(points), np.int64)
    last = -1  # the merged point that is being filled
    for fold in range(len(cells)):
        own = points[starts[fold] : starts[fold + 1]]
        keys = np.arange(len(own))
        if cells[fold] > 0:
            for k in range(len(own)):
                column = int(own[k, X] / cells[fold] + fold * _SHIFT_X % 1)
                row = int(own[k, Y] / cells[fold] + fold * _SHIFT_Y % 1)
                keys[k] = row * _MAX_COLUMNS + column

        previous_key = -1
        for k in np.argsort(keys):
            if keys[k] != previous_key:
                last += 1
                previous_key = keys[k]
            destination[starts[fold] + k] = last
            count = merged[last, COUNT] + 1
            for quantity in range(points.shape[1]):  # a running mean
                merged[last, quantity] += (own[k, quantity] - merged[last, quantity]) / count
            merged[last, COUNT] = count
        new_starts[fold + 1] = last + 1
    return merged[: last + 1].copy(), new_starts, destination
