"""A run of images as flat arrays, and the compiled loops over it that dask's tasks call."""

import math
from typing import NamedTuple

import numpy as np

from workbench.density.compiled.kernels import COUNT, Sample, make_sample, pilot_density
from workbench.density.compiled.mixture import (
    PARAMETERS,
    PILOT,
    Mixture,
    fixation_scores,
    log_likelihood,
    weights,
)
from workbench.density.compiled.search import CONVERGED, Prior, best_parameters, climb
from workbench.runtime.compiling import compiled


class Batch(NamedTuple):
    """Images with at least two subjects each. Fixations run by image, then by subject."""

    points: np.ndarray  # the rows of a Sample, over all fixations
    subject_starts: np.ndarray  # the first fixation of each subject on each image, and the end
    image_starts: np.ndarray  # each image's first entry in subject_starts, and the end
    sizes: np.ndarray  # (image, 2): width and height
    subjects: np.ndarray  # who each entry of subject_starts is; those alike are refitted together
    groups: np.ndarray  # neighbouring images with one number share their parameters
    by_fixation: bool  # whether each fixation is a fold, instead of each subject


def take(batch: Batch, images: slice) -> Batch:
    """Copy out a run of images, so that a task carries no more than it needs."""
    image_starts = batch.image_starts[images.start : images.stop + 1]
    starts = batch.subject_starts[image_starts[0] : image_starts[-1] + 1]
    points = batch.points[:, starts[0] : starts[-1]].copy()
    return Batch(
        points,
        starts - starts[0],
        image_starts - image_starts[0],
        batch.sizes[images],
        batch.subjects[image_starts[0] : image_starts[-1]],
        batch.groups[images],
        batch.by_fixation,
    )


@compiled
def sample_of(batch: Batch, image: int, without: int) -> Sample:
    """One image's fixations, without those of one subject (-1 for none)."""
    first, end = batch.image_starts[image], batch.image_starts[image + 1]
    starts = batch.subject_starts[first : end + 1]
    if batch.by_fixation:
        starts = np.arange(starts[0], starts[-1] + 1)
    used = np.ones(len(starts), np.bool_)
    for fold in range(first, end):
        used[fold - first] = batch.subjects[fold] != without
    return make_sample(batch.points, starts, batch.sizes[image], used)


@compiled
def _prior_of(priors: Prior, image: int) -> Prior:
    return Prior(
        priors.mean[image], priors.precision[image], priors.lower[image], priors.upper[image]
    )


@compiled
def likelihoods(
    batch: Batch, mixture: Mixture, thetas: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each image's log-likelihood, gradient and curvature at its row of `thetas`."""
    values, gradients = np.empty(len(thetas)), np.empty(thetas.shape)
    curvatures = np.empty((len(thetas), PARAMETERS, PARAMETERS))
    for image in range(len(thetas)):
        sample = sample_of(batch, image, np.int64(-1))
        values[image], gradient, curvature = log_likelihood(sample, mixture, thetas[image])
        for a in range(PARAMETERS):
            gradients[image, a] = gradient[a]
            for b in range(PARAMETERS):
                curvatures[image, a, b] = curvature[a, b]
    return values, gradients, curvatures


@compiled
def climb_images(
    batch: Batch, mixture: Mixture, priors: Prior, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each image's nearest peak from a warm start, and its likelihood's gradient and curvature."""
    thetas = np.empty(starts.shape)
    for image in range(len(starts)):
        sample = sample_of(batch, image, np.int64(-1))
        _, theta = climb([sample], mixture, _prior_of(priors, image), starts[image], CONVERGED)
        for a in range(PARAMETERS):
            thetas[image, a] = theta[a]
    _, gradients, curvatures = likelihoods(batch, mixture, thetas)
    return thetas, gradients, curvatures


@compiled
def _fit_group(
    batch: Batch, mixture: Mixture, prior: Prior, first: int, end: int, without: int
) -> np.ndarray:
    """The best parameters for a run of images, without one subject (-1 for none)."""
    samples = []
    for image in range(first, end):
        sample = sample_of(batch, image, without)
        if len(sample.starts) > 2:  # a single fold cannot validate anything
            samples.append(sample)
    return best_parameters(samples, mixture, prior)


@compiled
def fit_images(
    batch: Batch, mixture: Mixture, priors: Prior, nested: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each image's parameters, and each fold's.

    A nested fold is fitted from the other subjects' fixations alone. It does not even start from
    the image's optimum, which could steer it to the peak that the held-out subject prefers.
    """
    images, everyone, end = len(batch.sizes), np.int64(-1), 0
    thetas, fold_thetas = (
        np.empty((images, PARAMETERS)),
        np.empty((len(batch.subjects), PARAMETERS)),
    )
    for image in range(images):
        if image == end:
            first, prior = image, _prior_of(priors, image)
            while end < images and batch.groups[end] == batch.groups[first]:
                end += 1
            fitted = {everyone: _fit_group(batch, mixture, prior, first, end, everyone)}
        for fold in range(batch.image_starts[image], batch.image_starts[image + 1]):
            without = batch.subjects[fold] if nested else everyone
            if without not in fitted:
                fitted[without] = _fit_group(batch, mixture, prior, first, end, without)
            for a in range(PARAMETERS):
                thetas[image, a], fold_thetas[fold, a] = fitted[everyone][a], fitted[without][a]
    return thetas, fold_thetas


@compiled
def score_images(
    batch: Batch, mixture: Mixture, thetas: np.ndarray, fold_thetas: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each image's mean log pilot, and each fixation's score under its fold's parameters."""
    log_pilots, scores = np.zeros(len(thetas)), np.empty(batch.points.shape[1])
    for image in range(len(thetas)):
        sample = sample_of(batch, image, np.int64(-1))
        if mixture.adaptive:
            pilots, points = pilot_density(sample, math.exp(thetas[image, PILOT])), 0.0
            for j in range(len(pilots)):
                log_pilots[image] += sample.points[COUNT, j] * math.log(pilots[j])
                points += sample.points[COUNT, j]
            log_pilots[image] /= points

        first, folds = (
            batch.image_starts[image],
            batch.image_starts[image + 1] - batch.image_starts[image],
        )
        done = np.zeros(folds, np.bool_)
        for fold in range(folds):
            if done[fold]:
                continue
            alike = np.ones(len(sample.starts), np.bool_)  # folds with one theta share a pass
            for other in range(folds):
                for a in range(PARAMETERS):
                    alike[other] &= fold_thetas[first + other, a] == fold_thetas[first + fold, a]
            held_out, _ = fixation_scores(sample, mixture, fold_thetas[first + fold], alike)
            for other in range(folds):
                done[other] |= alike[other]
                for i in range(
                    batch.subject_starts[first + other],
                    batch.subject_starts[first + other + 1] * alike[other],
                ):
                    scores[i] = held_out[i - batch.subject_starts[first]]
    return log_pilots, scores


@compiled
def all_weights(thetas: np.ndarray, held: np.ndarray) -> np.ndarray:
    """The components' weights for each row of `thetas`."""
    result = np.empty((len(thetas), len(held)))
    for row in range(len(thetas)):
        for k, weight in enumerate(weights(thetas[row], held)):
            result[row, k] = weight
    return result
