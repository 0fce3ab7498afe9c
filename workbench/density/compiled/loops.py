"""The loops over a Batch's images. Each takes only a Batch, and returns named arrays."""

import math
from typing import NamedTuple

import numpy as np

from workbench.density.compiled.batch import Batch
from workbench.density.compiled.kernels import Sample, make_sample, pilot_density
from workbench.density.compiled.layout import COUNT, PARAMETERS, PILOT
from workbench.density.compiled.mixture import fixation_scores, log_likelihood
from workbench.density.compiled.search import CONVERGED, Prior, best_parameters, climb
from workbench.runtime.compiling import compiled

_NOBODY = -1  # as the subject to leave out


class Likelihoods(NamedTuple):
    """Each image's log-likelihood in nats at its theta, with the derivatives."""

    theta: np.ndarray
    value: np.ndarray
    gradient: np.ndarray
    curvature: np.ndarray


class Thetas(NamedTuple):
    """Each image's best parameters, and each fold's."""

    theta: np.ndarray
    fold_theta: np.ndarray


class Scores(NamedTuple):
    """Each fixation's held-out score, and the mean ln pilot of each image's fixations."""

    bits: np.ndarray
    log_pilot: np.ndarray


@compiled
def likelihoods(batch: Batch) -> Likelihoods:
    """Evaluate each image at `batch.theta`."""
    return _likelihoods_at(batch, batch.theta)


@compiled
def _likelihoods_at(batch: Batch, theta: np.ndarray) -> Likelihoods:
    images = len(batch.size)
    value = np.empty(images)
    gradient = np.empty((images, PARAMETERS))
    curvature = np.empty((images, PARAMETERS, PARAMETERS))
    for image in range(images):
        sample = _sample_of(batch, image, np.int64(_NOBODY))
        own = log_likelihood(sample, batch.mixture, theta[image])
        value[image] = own.value
        _copy(own.gradient, gradient[image])
        for a in range(PARAMETERS):
            _copy(own.curvature[a], curvature[image, a])
    return Likelihoods(theta, value, gradient, curvature)


@compiled
def climb_images(batch: Batch) -> Likelihoods:
    """Move each image from `batch.theta` to its posterior's nearest peak, and evaluate it there."""
    theta = np.empty(batch.theta.shape)
    for image in range(len(theta)):
        sample = _sample_of(batch, image, np.int64(_NOBODY))
        prior = _prior_of(batch, image)
        peak = climb([sample], batch.mixture, prior, batch.theta[image], CONVERGED)
        _copy(peak.theta, theta[image])
    return _likelihoods_at(batch, theta)


@compiled
def fit_images(batch: Batch) -> Thetas:
    """Find the parameters that are best under `batch.prior`.

    A nested fold is fitted from the other subjects' fixations alone. It does not even start from
    the image's optimum, which could steer it to the peak that the held-out subject prefers.
    """
    images = len(batch.size)
    theta = np.empty((images, PARAMETERS))
    fold_theta = np.empty((len(batch.subject), PARAMETERS))
    nobody = np.int64(_NOBODY)
    first = 0
    while first < images:
        end = first + 1
        while end < images and batch.group[end] == batch.group[first]:
            end += 1
        # A clip's frames share their fits, so each is kept under the subject that it leaves out.
        fitted = {nobody: _fit_group(batch, np.int64(first), end, nobody)}
        for image in range(first, end):
            _copy(fitted[nobody], theta[image])
            for fold in range(batch.image_starts[image], batch.image_starts[image + 1]):
                without = batch.subject[fold] if batch.nested else nobody
                if without not in fitted:
                    fitted[without] = _fit_group(batch, np.int64(first), end, without)
                _copy(fitted[without], fold_theta[fold])
        first = end
    return Thetas(theta, fold_theta)


@compiled
def score_images(batch: Batch) -> Scores:
    """Score each fixation under its row of `batch.fold_theta`."""
    bits = np.empty(len(batch.points))
    log_pilot = np.zeros(len(batch.size))
    for image in range(len(batch.size)):
        sample = _sample_of(batch, image, np.int64(_NOBODY))
        if batch.mixture.adaptive:
            log_pilot[image] = _mean_log_pilot(sample, math.exp(batch.theta[image, PILOT]))

        first = batch.image_starts[image]
        end = batch.image_starts[image + 1]
        starts = batch.fold_starts[first : end + 1]
        thetas = batch.fold_theta[first:end]
        done = np.zeros(len(thetas), np.bool_)
        for fold in range(len(thetas)):
            if done[fold]:
                continue
            # Folds with one theta share a pass. If single fixations are held out, the sample has
            # more folds than there are thetas, and all of them are scored in the first pass.
            alike = np.ones(len(sample.starts), np.bool_)
            for other in range(len(thetas)):
                alike[other] = _equal(thetas[other], thetas[fold])
            held_out, _ = fixation_scores(sample, batch.mixture, thetas[fold], alike)
            for other in range(len(thetas)):
                if alike[other]:
                    done[other] = True
                    for i in range(starts[other], starts[other + 1]):
                        bits[i] = held_out[i - starts[0]]
    return Scores(bits, log_pilot)


@compiled
def _sample_of(batch: Batch, image: int, without: int) -> Sample:
    """One image's fixations, without those of one subject.

    Callers write ``np.int64(_NOBODY)``, or numba would compile this again for that constant.
    """
    first = batch.image_starts[image]
    end = batch.image_starts[image + 1]
    starts = batch.fold_starts[first : end + 1]
    if batch.by_fixation:
        starts = np.arange(starts[0], starts[-1] + 1)
    used = np.ones(len(starts), np.bool_)
    for fold in range(first, end):
        used[fold - first] = batch.subject[fold] != without
    return make_sample(batch.points, starts, batch.size[image], used)


@compiled
def _prior_of(batch: Batch, image: int) -> Prior:
    prior = batch.prior
    return Prior(prior.mean[image], prior.precision[image], prior.lower[image], prior.upper[image])


@compiled
def _fit_group(batch: Batch, first: int, end: int, without: int) -> np.ndarray:
    """The best parameters for a run of images, without one subject."""
    samples = []
    for image in range(first, end):
        sample = _sample_of(batch, image, without)
        folds = len(sample.starts) - 1
        if folds > 1:  # a single fold cannot validate anything
            samples.append(sample)
    return best_parameters(samples, batch.mixture, _prior_of(batch, first))


@compiled
def _mean_log_pilot(sample: Sample, pilot_bandwidth: float) -> float:
    pilots = pilot_density(sample, pilot_bandwidth)
    log_sum = 0.0
    fixations = 0.0
    for j in range(len(pilots)):
        log_sum += sample.points[COUNT, j] * math.log(pilots[j])
        fixations += sample.points[COUNT, j]
    return log_sum / fixations


@compiled
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """As ``target[:] = source``, which takes numba seconds to compile."""
    for a in range(len(source)):
        target[a] = source[a]


@compiled
def _equal(left: np.ndarray, right: np.ndarray) -> bool:
    same = True
    for a in range(len(left)):
        same &= left[a] == right[a]
    return same
