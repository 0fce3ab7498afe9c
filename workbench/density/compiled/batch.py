"""A fit in progress, as flat arrays: the one form that the compiled loops take."""

from typing import NamedTuple

import numpy as np

from workbench.density.compiled.mixture import Mixture
from workbench.density.compiled.search import Prior


class Batch(NamedTuple):
    """Some images with all that is needed to fit them. A fold is one subject on one image."""

    # Over fixations, which run by image and then by subject
    points: np.ndarray  # float32 over (fixation, quantity); see layout
    # Over folds
    fold_starts: np.ndarray  # each one's first fixation, and then the end
    subject: np.ndarray  # nested validation leaves out together the folds with one number
    fold_theta: np.ndarray
    # Over images
    image_starts: np.ndarray  # each one's first fold, and then the end
    size: np.ndarray  # width and height
    group: np.ndarray  # neighbouring images with one number share their parameters
    degree: np.ndarray  # added to a theta in degrees, this gives it in the image's pixels
    prior: Prior
    theta: np.ndarray
    # The same for all
    mixture: Mixture
    nested: bool  # whether each fold's parameters are refitted without its subject
    by_fixation: bool  # whether single fixations are held out, instead of subjects


def point_starts(batch: Batch) -> np.ndarray:
    """Each image's first fixation, and then the end."""
    return batch.fold_starts[batch.image_starts]


def take(batch: Batch, images: slice) -> Batch:
    """A run of the images, as views. A task that is given it carries no more than it needs."""
    folds = slice(batch.image_starts[images.start], batch.image_starts[images.stop])
    points = slice(batch.fold_starts[folds.start], batch.fold_starts[folds.stop])
    return _part(batch, images, folds, points)


def select(batch: Batch, images: np.ndarray) -> Batch:
    """The images that a boolean mask picks."""
    return batch if images.all() else _part(batch, images, *spread_mask(batch, images))


def spread_mask(batch: Batch, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A mask over the images, as one over their folds and one over their fixations."""
    folds = images.repeat(np.diff(batch.image_starts))
    return folds, folds.repeat(np.diff(batch.fold_starts))


def _part(
    batch: Batch, images: slice | np.ndarray, folds: slice | np.ndarray, points: slice | np.ndarray
) -> Batch:
    def starts(old: np.ndarray, kept: slice | np.ndarray) -> np.ndarray:
        lengths = old[1:][kept] - old[:-1][kept]
        return np.concatenate([[0], lengths.cumsum()])

    return batch._replace(
        points=batch.points[points],
        fold_starts=starts(batch.fold_starts, folds),
        subject=batch.subject[folds],
        fold_theta=batch.fold_theta[folds],
        image_starts=starts(batch.image_starts, images),
        size=batch.size[images],
        group=batch.group[images],
        degree=batch.degree[images],
        prior=Prior(*(np.ascontiguousarray(part[images]) for part in batch.prior)),
        theta=np.ascontiguousarray(batch.theta[images]),
    )
