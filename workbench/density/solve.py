"""From a study's fixations to a Batch, and from that to parameters and scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.density import dispatch, folds, options, priors
from workbench.density.compiled import binning, loops
from workbench.density.compiled.batch import Batch, select, spread_mask
from workbench.density.compiled.layout import ALONE, BANDWIDTH, CELL, LIFT, PARAMETERS, PILOT, X, Y

_SETTLED = 0.5  # in ln pixels


class Solution(NamedTuple):
    """A batch's results. An image with one subject has only a theta, and one with none is all NaN."""

    theta: np.ndarray  # over images
    log_pilot: np.ndarray  # over images: the mean ln pilot of their fixations
    fold_theta: np.ndarray  # over folds
    bits: np.ndarray  # over fixations: their held-out scores


def make_batch(study: xr.Dataset, fixations: folds.Fixations, settings: options.Settings) -> Batch:
    """The study in the compiled loops' terms, with every background uniform so far."""
    points = np.ones((len(fixations.image), LIFT), np.float32)
    points[:, [X, Y]] = fixations.position
    points[:, CELL] = ALONE

    images = study.sizes["image"]
    starts = folds.fold_starts(fixations)
    degree = np.zeros((images, PARAMETERS))
    degree[:, [BANDWIDTH, PILOT]] = np.log(schema.px_per_degree(study))[:, None]
    mixture = options.make_mixture(settings)
    prior = priors.flat_prior(degree, *options.parameter_bounds(study, settings, mixture))
    return Batch(
        points=points,
        fold_starts=np.append(starts, len(points)),
        subject=fixations.subject[starts],
        fold_theta=np.zeros((len(starts), PARAMETERS)),
        image_starts=np.searchsorted(fixations.image[starts], np.arange(images + 1)),
        size=schema.image_sizes(study).astype(float),
        group=options.parameter_groups(study, settings),
        degree=degree,
        prior=prior,
        theta=prior.mean,
        mixture=mixture,
        nested=False,
        by_fixation=settings.validation == "lofo",
    )


def solve(batch: Batch, pooling: str, nested: Sequence[bool]) -> list[Solution]:
    """Fit and score the images that have two or more subjects. `pooling` is `fit`'s ``parameters``.

    One search serves for each of `nested`, which says whether the folds' parameters are refitted.
    """
    images = np.diff(batch.image_starts) >= 2
    if not images.any():
        return [_for_all_images(batch, images, None) for _ in nested]
    found = _solve_all(select(batch, images), pooling, nested)
    return [_for_all_images(batch, images, one) for one in found]


def _for_all_images(batch: Batch, images: np.ndarray, found: Solution | None) -> Solution:
    """The whole batch's solution, from that of the images that a mask picks."""
    kept_folds, kept_points = spread_mask(batch, images)
    solution = Solution(
        theta=np.full(batch.theta.shape, np.nan),
        log_pilot=np.full(len(images), np.nan),
        fold_theta=np.full(batch.fold_theta.shape, np.nan),
        bits=np.full(len(batch.points), np.nan),
    )
    if found is not None:
        solution.theta[images] = found.theta
        solution.log_pilot[images] = found.log_pilot
        solution.fold_theta[kept_folds] = found.fold_theta
        solution.bits[kept_points] = found.bits
    has_one_subject = np.diff(batch.image_starts) == 1
    if has_one_subject.any():
        solution.theta[has_one_subject] = _borrowed_theta(batch, solution.theta)[has_one_subject]
    return solution


def _borrowed_theta(batch: Batch, fitted: np.ndarray) -> np.ndarray:
    """A theta for each image that cannot be fitted, since it has nobody to hold out.

    It is that of the image's clip, or else the median of the fitted images' in degrees, or else
    what is believed before any data. One person's own fixations are no substitute: they return to
    the same places, which would shrink the kernels to points.
    """
    in_degrees = pd.DataFrame(fitted - batch.degree)
    of_clip = in_degrees.groupby(batch.group).transform("median")
    of_study = in_degrees.dropna().median()
    borrowed = of_clip.fillna(of_study).fillna(pd.Series(priors.TYPICAL)).to_numpy()
    return np.clip(borrowed + batch.degree, batch.prior.lower, batch.prior.upper)


def with_crowds_merged(batch: Batch, run: dispatch.Runner) -> Batch:
    """Merge the points of many subjects on cells that suit the kernels, which rough fits find."""
    is_crowd = binning.has_crowd(batch)
    if not is_crowd.any():
        return batch
    size = binning.SHARED_SEARCH_CELL
    crowds = select(batch, is_crowd)
    first_guess = np.clip(crowds.theta, crowds.prior.lower, crowds.prior.upper)
    crowds = crowds._replace(prior=priors.vague_prior(crowds), theta=first_guess)
    while True:  # coarse cells make for wide kernels, so go on until those stop shrinking
        merged = binning.across_subjects(crowds, np.ones(len(crowds.size), bool), size)
        found = run(loops.climb_images, merged, "Sizing the cells").theta
        shrinkage = (crowds.theta - found)[:, BANDWIDTH].max()
        crowds = crowds._replace(theta=found)
        if not shrinkage > _SETTLED:
            break
    theta = batch.theta.copy()
    theta[is_crowd] = crowds.theta
    return binning.across_subjects(batch._replace(theta=theta), is_crowd, size)


def _solve_all(batch: Batch, pooling: str, nested: Sequence[bool]) -> list[Solution]:
    # Crowded images are searched on a coarse grid, and scored on a fine one.
    coarse = binning.for_search(batch)
    with dispatch.runner(coarse) as run:
        coarse = with_crowds_merged(coarse, run)
        prior = priors.learn_prior(coarse, pooling, run)
        has_own_parameters = bool((prior.lower < prior.upper).any())
        coarse = coarse._replace(prior=prior, nested=any(nested) and has_own_parameters)
        best = run(loops.fit_images, coarse, "Fitting images")

        fine = binning.for_scoring(batch._replace(theta=best.theta))
        tuned = best.theta.repeat(np.diff(batch.image_starts), axis=0)
        solutions = []
        for is_nested in nested:
            fold_theta = best.fold_theta if is_nested else tuned
            scores = run(loops.score_images, fine.batch._replace(fold_theta=fold_theta), "Scoring")
            bits = scores.bits[fine.destination]
            solutions.append(Solution(best.theta, scores.log_pilot, fold_theta, bits))
    return solutions
