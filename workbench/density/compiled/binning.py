"""Images with many points or many subjects, at a cost that is linear in both.

- A subject's neighbouring points are merged into one that counts several times. A subject can
  occupy only so many cells, so further samples add little.
- One pass over the pairs scores only some subjects. The others' points are merged across subjects,
  so every fold is still exact about whom it leaves out. The search makes do with one such pass.
- Nested validation refits the parameters without a group of subjects at a time.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.density.compiled.batch import Batch, point_starts
from workbench.density.compiled.layout import BANDWIDTH, CELL, COUNT, PILOT, X, Y

MANY_POINTS = 2_000  # up to this, no points of an image are merged
SEARCH_CELLS = np.array([1, 0.5, 0.25])  # degrees: the finest that leaves few enough points
_FEW_ENOUGH = 30  # points a subject, or else MANY_POINTS in all
SCORE_CELL = 0.3  # bandwidths
# For points that are merged across subjects, in widths of their own kernels:
SHARED_SEARCH_CELL = 0.7
SHARED_SCORE_CELL = 0.4

PASS_POINTS = 2_000  # what one pass scores
PASS_SUBJECTS = 200  # at least, in the search, since one subject's points are much alike
FRAME_STEP = 8  # a clip's nested refits may use only one in so many frames

NESTED_GROUPS = 10  # with MANY_POINTS; twice the points get half the groups
FEWEST_GROUPS = 4
FEW_SUBJECTS = 16  # up to this, each is left out alone: a group would be too large a share

# Each fold's grid is shifted by these fractions of a cell, or the merged points would line up.
_SHIFT = np.array([0.618, 0.755])
_PILOT_SQUARE = np.sqrt(2 * np.pi)  # pilot bandwidths: a square that counts as much as that kernel


class Binned(NamedTuple):
    """A batch with merged points."""

    batch: Batch
    destination: np.ndarray  # the merged point that each original one went into


def for_search(batch: Batch) -> Batch:
    """Deal subjects into nested groups, and merge each one's points on crowded images."""
    if batch.by_fixation:
        return batch
    px_per_degree = np.exp(batch.degree[:, BANDWIDTH])
    widest_bandwidth = np.exp(batch.prior.upper[:, BANDWIDTH])
    cells = np.minimum(px_per_degree, widest_bandwidth)[:, None] * SEARCH_CELLS
    dealt = batch._replace(subject=_dealt_subjects(batch))
    return _within_subjects(dealt, cells).batch


def has_crowd(batch: Batch) -> np.ndarray:
    """Which images have more subjects and points than the search scores."""
    return (np.diff(batch.image_starts) > PASS_SUBJECTS) & _is_crowded(batch)


def for_scoring(batch: Batch) -> Binned:
    """Merge each crowded image's points on grids that are fine for its theta."""
    cells = SCORE_CELL * np.exp(batch.theta[:, [BANDWIDTH]])
    merged, destination = _within_subjects(batch, cells)
    return Binned(across_subjects(merged, _is_crowded(merged), SHARED_SCORE_CELL), destination)


def across_subjects(batch: Batch, images: np.ndarray, size: float) -> Batch:
    """Give each point of the masked images a CELL, of about `size` times its kernel's width."""
    if not images.any():
        return batch
    points = batch.points.copy()
    starts = point_starts(batch)
    for image in np.flatnonzero(images):
        own = points[starts[image] : starts[image + 1]]
        widths = _rough_widths(own, batch.theta[image], batch.mixture.adaptive)
        half_octaves = np.rint(2 * np.log2(size * widths)).astype(int)
        own[:, CELL] = _cells(own[:, [X, Y]] / 2 ** (half_octaves[:, None] / 2), half_octaves)
    return batch._replace(points=points)


def _rough_widths(points: np.ndarray, theta: np.ndarray, adaptive: bool) -> np.ndarray:
    """Each kernel's width, with a histogram as the pilot."""
    log_widths = np.full(len(points), theta[BANDWIDTH])
    if adaptive:
        square = _cells(points[:, [X, Y]] / (_PILOT_SQUARE * np.exp(theta[PILOT])), 0)
        log_pilot = np.log(np.bincount(square, points[:, COUNT]))[square]
        log_widths -= (log_pilot - np.average(log_pilot, weights=points[:, COUNT])) / 2
    return np.exp(log_widths)


def _is_crowded(batch: Batch) -> np.ndarray:
    return (np.diff(point_starts(batch)) > MANY_POINTS) & (not batch.by_fixation)


def nested_groups(subjects: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How many refits each image gets. The more points, the less one group changes the parameters."""
    by_points = NESTED_GROUPS * MANY_POINTS / np.maximum(points, 1)
    wanted = np.maximum(by_points, FEW_SUBJECTS**2 / np.maximum(subjects, 1))
    return np.minimum(np.maximum(wanted, FEWEST_GROUPS), subjects).astype(int)


def _dealt_subjects(batch: Batch) -> np.ndarray:
    """Each fold's `subject`, after dealing each image's subjects into its nested groups."""
    folds = np.diff(batch.image_starts)
    groups = nested_groups(folds, np.diff(point_starts(batch)))
    has_own_parameters = np.bincount(batch.group)[batch.group] == 1
    place_on_image = np.arange(folds.sum()) - batch.image_starts[:-1].repeat(folds)
    dealt = place_on_image % groups.repeat(folds)
    return np.where(has_own_parameters.repeat(folds), dealt, batch.subject)


def _within_subjects(batch: Batch, cells: np.ndarray) -> Binned:
    """Merge each subject's points. Each image has a row of `cells` to choose from, in pixels."""
    is_crowded = _is_crowded(batch)
    destination = np.arange(len(batch.points))
    if not is_crowded.any():
        return Binned(batch, destination)

    parts = np.split(batch.points, point_starts(batch)[1:-1])
    destinations = np.split(destination, point_starts(batch)[1:-1])
    lengths = np.split(np.diff(batch.fold_starts), batch.image_starts[1:-1])
    merged_before = 0
    for image, own in enumerate(destinations):
        own -= own[0]
        if is_crowded[image]:
            parts[image], own[:] = _merged(parts[image], lengths[image], cells[image])
        own += merged_before
        merged_before += len(parts[image])
    starts = np.append(destination[batch.fold_starts[:-1]], merged_before)
    return Binned(batch._replace(points=np.concatenate(parts), fold_starts=starts), destination)


def _merged(
    points: np.ndarray, lengths: np.ndarray, widths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each fold's points in each cell, and which of those each point went into."""
    fold = np.arange(len(lengths)).repeat(lengths)
    shift = (np.arange(len(lengths))[:, None] * _SHIFT % 1).repeat(lengths, axis=0)
    grids = (_cells(points[:, [X, Y]] / width + shift, fold) for width in widths)
    cell = next(grids)
    most = max(MANY_POINTS, _FEW_ENOUGH * len(lengths))
    for finer in grids:
        if finer.max() > most:
            break
        cell = finer
    counts = np.bincount(cell)
    means = np.empty((len(counts), points.shape[1]), np.float32)
    for quantity, values in enumerate(points.T):
        means[:, quantity] = np.bincount(cell, values) / counts
    means[:, COUNT] = counts
    return means, cell


def _cells(position: np.ndarray, within: np.ndarray | int) -> np.ndarray:
    """Split numbered sets of points by unit squares. The new numbers go by first appearance."""
    column, row = position.astype(int).T
    numbers, _ = pd.factorize((within * (row.max() + 1) + row) * (column.max() + 1) + column)
    return numbers
