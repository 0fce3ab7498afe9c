"""The loops over a Batch's images. Each takes only a Batch, and returns named arrays."""

import math
from typing import NamedTuple

import numpy as np

from workbench.density.compiled.batch import Batch
from workbench.density.compiled.binning import FRAME_STEP, PASS_POINTS, PASS_SUBJECTS
from workbench.density.compiled.kernels import (
    LEFT_OUT,
    ONLY_KERNELS,
    SCORED,
    Sample,
    filled,
    make_sample,
    pilot_density,
)
from workbench.density.compiled.layout import ALONE, CELL, COUNT, PARAMETERS, PILOT
from workbench.density.compiled.mixture import fixation_scores, log_likelihood
from workbench.density.compiled.search import (
    ANY_HEIGHT,
    CONVERGED,
    QUICK,
    THOROUGH,
    Prior,
    best_parameters,
    climb,
    copy,
)
from workbench.runtime.compiling import compiled, helper

_NOBODY = -1  # as the subject to leave out


class Likelihoods(NamedTuple):
    """Each image's log-likelihood in nats at its theta, with the derivatives."""

    theta: np.ndarray
    value: np.ndarray
    gradient: np.ndarray
    curvature: np.ndarray
    fixations: np.ndarray  # how many were scored


class Thetas(NamedTuple):
    """Each image's best parameters, and each fold's."""

    theta: np.ndarray
    fold_theta: np.ndarray


class Scores(NamedTuple):
    """Each fixation's held-out score, and the mean ln pilot of each image's fixations."""

    bits: np.ndarray
    log_pilot: np.ndarray


def likelihoods(batch: Batch) -> Likelihoods:
    """Evaluate each image at `batch.theta`."""
    return _likelihoods(batch, climbs=False)


def climb_images(batch: Batch) -> Likelihoods:
    """Move each image from `batch.theta` to its posterior's nearest peak, and evaluate it there."""
    return _likelihoods(batch, climbs=True)


def _likelihoods(batch: Batch, climbs: bool) -> Likelihoods:
    images = len(batch.size)
    found = Likelihoods(
        theta=batch.theta.copy(),
        value=np.empty(images),
        gradient=np.empty((images, PARAMETERS)),
        curvature=np.empty((images, PARAMETERS, PARAMETERS)),
        fixations=np.zeros(images),
    )
    _evaluate(batch, climbs, found)
    return found


def fit_images(batch: Batch) -> Thetas:
    """Find the parameters that are best under `batch.prior`.

    A nested fold is fitted from the other subjects' fixations alone. It does not even start from
    the image's optimum, which could steer it to the peak that the held-out subject prefers.
    """
    # A fit is of a group of images without one subject, so a clip's frames share theirs.
    _, first, group, frames = np.unique(
        batch.group, return_index=True, return_inverse=True, return_counts=True
    )
    fold_group = group.repeat(np.diff(batch.image_starts))
    without = batch.subject if batch.nested else np.full(len(fold_group), _NOBODY)
    choices = without.max() + 2
    keys = np.append(group * choices, fold_group * choices + without - _NOBODY)
    fits, fit_of_key = np.unique(keys, return_inverse=True)
    own_group, own_choice = np.divmod(fits, choices)

    thetas = np.empty((len(fits), PARAMETERS))
    _fit(batch, first[own_group], frames[own_group], own_choice + _NOBODY, thetas)
    return Thetas(*np.split(thetas[fit_of_key], [len(group)]))


def score_images(batch: Batch) -> Scores:
    """Score each fixation under its row of `batch.fold_theta`."""
    scores = Scores(np.empty(len(batch.points)), np.zeros(len(batch.size)))
    _score(batch, scores)
    return scores


@compiled
def _evaluate(batch: Batch, climbs: bool, found: Likelihoods) -> None:
    for image in range(len(batch.size)):
        sample = _sample_for_search(batch, image, _NOBODY)
        theta = found.theta[image]
        if climbs:
            prior = _prior_of(batch, image)
            copy(climb([sample], batch.mixture, prior, theta, CONVERGED, ANY_HEIGHT).theta, theta)
        own = log_likelihood(sample, batch.mixture, theta)
        found.value[image] = own.value
        copy(own.gradient, found.gradient[image])
        for a in range(PARAMETERS):
            copy(own.curvature[a], found.curvature[image, a])
        for i in range(sample.starts[-1]):
            found.fixations[image] += sample.points[COUNT, i]


@compiled
def _fit(
    batch: Batch, first: np.ndarray, frames: np.ndarray, without: np.ndarray, thetas: np.ndarray
) -> None:
    """Write the best parameters for each run of images, without one subject."""
    for n in range(len(thetas)):
        end = first[n] + frames[n]
        care = THOROUGH
        step = 1
        if without[n] != _NOBODY:  # there is a refit for every subject, and frames are much alike
            care = QUICK
            starts = batch.fold_starts
            points = starts[batch.image_starts[end]] - starts[batch.image_starts[first[n]]]
            step = min(max(points // PASS_POINTS, 1), FRAME_STEP)
        samples = []
        for image in range(first[n], end, step):
            sample = _sample_for_search(batch, image, without[n])
            folds = len(sample.starts) - 1
            if folds > 1:  # a single fold cannot validate anything
                samples.append(sample)
        prior = _prior_of(batch, first[n])
        copy(best_parameters(samples, batch.mixture, prior, care), thetas[n])


@compiled
def _score(batch: Batch, scores: Scores) -> None:
    for image in range(len(batch.size)):
        first = batch.image_starts[image]
        end = batch.image_starts[image + 1]
        if batch.mixture.adaptive:
            sample = _sample_of(batch, image, filled(end - first, ONLY_KERNELS))
            scores.log_pilot[image] = _mean_log_pilot(sample, math.exp(batch.theta[image, PILOT]))

        is_waiting = filled(end - first, 1)
        for fold in range(first, end):
            if not is_waiting[fold - first]:
                continue
            roles = _next_pass(batch, image, fold, is_waiting)
            sample = _sample_of(batch, image, roles)
            bits, _ = fixation_scores(sample, batch.mixture, batch.fold_theta[fold])
            place = 0
            for other in range(fold, end):
                if roles[other - first] == SCORED:
                    is_waiting[other - first] = 0
                    for i in range(batch.fold_starts[other], batch.fold_starts[other + 1]):
                        scores.bits[i] = bits[place]
                        place += 1


@helper
def _next_pass(batch: Batch, image: int, fold: int, is_waiting: np.ndarray) -> np.ndarray:
    """Roles that score this fold together with some waiting ones that have the same theta."""
    first = batch.image_starts[image]
    roles = filled(len(is_waiting), ONLY_KERNELS)
    points = 0
    for other in range(fold, first + len(roles)):
        is_alike = points < PASS_POINTS and is_waiting[other - first] > 0
        for a in range(PARAMETERS):
            is_alike &= batch.fold_theta[other, a] == batch.fold_theta[fold, a]
        if is_alike or other == fold:
            roles[other - first] = SCORED
            points += batch.fold_starts[other + 1] - batch.fold_starts[other]
    return roles


@helper
def _sample_for_search(batch: Batch, image: int, without: int) -> Sample:
    """One image without one subject. Of a crowd, only an evenly spread share is scored."""
    first = batch.image_starts[image]
    end = batch.image_starts[image + 1]
    share = 1.0
    if batch.points[batch.fold_starts[first], CELL] != ALONE:
        points = batch.fold_starts[end] - batch.fold_starts[first]
        share = max(PASS_SUBJECTS / (end - first), PASS_POINTS / points)

    roles = filled(end - first, LEFT_OUT)
    due = 0.0
    for fold in range(first, end):
        if batch.subject[fold] != without:
            due += share
            roles[fold - first] = ONLY_KERNELS
            if due > 0:
                roles[fold - first] = SCORED
                due -= 1
    return _sample_of(batch, image, roles)


@helper
def _sample_of(batch: Batch, image: int, roles: np.ndarray) -> Sample:
    starts = batch.fold_starts[batch.image_starts[image] : batch.image_starts[image + 1] + 1]
    sample = make_sample(batch.points, starts, batch.size[image], roles)
    if not batch.by_fixation:
        return sample
    each_point = filled(sample.starts[-1] + 1, 0)
    for i in range(len(each_point)):
        each_point[i] = i
    return Sample(sample.points, each_point, sample.length, sample.width, sample.height)


@helper
def _prior_of(batch: Batch, image: int) -> Prior:
    prior = batch.prior
    return Prior(prior.mean[image], prior.precision[image], prior.lower[image], prior.upper[image])


@helper
def _mean_log_pilot(sample: Sample, pilot_bandwidth: float) -> float:
    pilots = pilot_density(sample, pilot_bandwidth)
    log_sum = 0.0
    fixations = 0.0
    for j in range(len(pilots)):
        log_sum += sample.points[COUNT, j] * math.log(pilots[j])
        fixations += sample.points[COUNT, j]
    return log_sum / fixations
