"""What the images of a dataset share: one set of parameters, or a prior over each image's own.

Shared bandwidths are in degrees, so that images of different resolutions can share them. `offset`
is what turns a shared theta into each image's theta in pixels.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from workbench.density import resume
from workbench.density.compiled import batch as batches
from workbench.density.compiled.batch import Batch
from workbench.density.compiled.kernels import COUNT
from workbench.density.compiled.mixture import PARAMETERS, Mixture
from workbench.density.compiled.search import Prior
from workbench.runtime import scheduling

# What is believed before any image is seen: bandwidths near a degree, and a little background.
TYPICAL = np.array([0.0, 0.0, -4.0, -2.0, -1.0])
TYPICAL_DOUBT = np.array([1.0, 1.0, 2.0, 2.0, 2.0])
TYPICAL_SPREAD = np.array([0.25, 0.4, 1.0, 0.8, 0.8])
SPREAD_EVIDENCE = 4  # images' worth of weight behind TYPICAL_SPREAD
# Every pair of fixations enters the score twice, each predicting the other, which doubles the
# apparent evidence.
EVIDENCE = 0.5
_PAIRS_PER_TASK = 4e5


class Problem(NamedTuple):
    """The images to fit, cut into dask chunks, with each one's bounds."""

    chunks: list[tuple[slice, Batch]]
    mixture: Mixture
    offset: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    fixations: np.ndarray
    checkpoints: Path | None


def make_problem(
    batch: Batch, mixture: Mixture, bounds: Sequence[np.ndarray], checkpoints: Path | None
) -> Problem:
    """Cut a batch into chunks of like cost. `bounds` are the offset, lower and upper arrays."""
    starts = batch.subject_starts[batch.image_starts]
    edges = np.flatnonzero(np.diff(batch.groups, prepend=-1, append=-1))
    cuts = scheduling.split_evenly(np.add.reduceat(pairs(batch), edges[:-1]), _PAIRS_PER_TASK)
    runs = [slice(edges[cut.start], edges[cut.stop]) for cut in cuts]
    chunks, (offset, lower, upper) = [(run, batches.take(batch, run)) for run in runs], bounds
    fixations = np.add.reduceat(batch.points[COUNT], starts[:-1], dtype=float)
    return Problem(chunks, mixture, offset, lower, upper, fixations, checkpoints)


def pairs(batch: Batch) -> np.ndarray:
    """Each image's cost, in pairs of points."""
    return (np.diff(batch.subject_starts[batch.image_starts]) + 50.0) ** 2


def run(
    problem: Problem, kernel: Callable[..., Any], stage: str, *arguments: Any
) -> list[np.ndarray]:
    """Run a compiled loop on every chunk, and join the results.

    Each chunk gets its share of an argument over images, and its own item of a list.
    """

    def share(argument: Any, chunk: int, images: slice) -> Any:
        if isinstance(argument, Prior):
            return Prior(*(np.ascontiguousarray(part[images]) for part in argument))
        if isinstance(argument, list):
            return argument[chunk]
        return argument[images] if isinstance(argument, np.ndarray) else argument

    calls = [
        partial(
            _call,
            kernel.__name__,
            batch,
            problem.mixture,
            *(share(a, n, images) for a in arguments),
        )
        for n, (images, batch) in enumerate(problem.chunks)
    ]
    return [
        np.concatenate(parts)
        for parts in zip(*resume.run_all(calls, stage, problem.checkpoints), strict=True)
    ]


def _call(kernel: str, *arguments: Any) -> Any:
    """By name, so that a cluster's workers use their cached code and compile nothing that they are sent."""
    return getattr(batches, kernel)(*arguments)


def flat_prior(problem: Problem) -> Prior:
    """No pooling: each image is on its own."""
    precision = np.zeros((len(problem.offset), PARAMETERS, PARAMETERS))
    return Prior(TYPICAL + problem.offset, precision, problem.lower, problem.upper)


def vague_prior(problem: Problem) -> Prior:
    """For a clip's many frames, which outweigh it and need no scan for further peaks."""
    flat = flat_prior(problem)
    return flat._replace(precision=flat.precision + np.diag(TYPICAL_DOUBT**-2.0))


def global_prior(problem: Problem) -> Prior:
    """Complete pooling: pin every image to the parameters with the best mean score."""
    flat = flat_prior(problem)
    lower, upper = problem.lower - problem.offset, problem.upper - problem.offset

    def loss(shared: np.ndarray) -> tuple[float, np.ndarray]:
        thetas = np.clip(shared, lower, upper) + problem.offset
        values, gradients, _ = run(
            problem, batches.likelihoods, "Fitting shared parameters", thetas
        )
        inside = (shared >= lower) & (shared <= upper) & (lower < upper)
        per_fixation = 1 / (problem.fixations * len(values))
        return -values @ per_fixation, -per_fixation @ (gradients * inside)

    start = np.median(_own_optima(problem, flat), axis=0)
    bounds = np.column_stack([lower.min(axis=0), upper.max(axis=0)])
    options = {"ftol": 1e-8, "gtol": 2e-5, "maxfun": 100}
    shared = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    thetas = np.clip(shared + problem.offset, problem.lower, problem.upper)
    return Prior(thetas, flat.precision, thetas, thetas)


def _own_optima(problem: Problem, flat: Prior) -> np.ndarray:
    """Some images' own best parameters, which say which of the score's peaks to climb."""
    images, batch = problem.chunks[0]
    few = slice(0, min(images.stop, 9))
    sample = problem._replace(chunks=[(few, batches.take(batch, few))])
    thetas = run(sample, batches.fit_images, "Fitting shared parameters", flat, False)[0]
    return np.maximum(thetas - problem.offset[few], [-np.inf, -np.inf, -5, -5, -5])


def hierarchical_prior(problem: Problem) -> Prior:
    """Partial pooling: learn the mean and spread of the images' parameters.

    Each round finds every image's posterior peak, replaces its likelihood by the Gaussian that
    matches it there (Laplace), and solves the resulting linear model. An image's prior is centred
    on what the *other* images say, so that it knows nothing of that image's held-out subject even
    in a study of a few images.
    """
    free = problem.lower < problem.upper
    spread = np.diag(TYPICAL_SPREAD**2)
    covariance = np.tile(spread + np.diag(TYPICAL_DOUBT**2), (len(free), 1, 1))
    thetas = mean = TYPICAL + problem.offset
    for _ in range(8):
        prior = Prior(mean, np.linalg.inv(covariance) / EVIDENCE, problem.lower, problem.upper)
        thetas, gradients, curvatures = run(
            problem, batches.climb_images, "Learning the prior", prior, thetas
        )
        information = EVIDENCE * curvatures * free[:, :, None] * free[:, None, :]
        # At a bound the gradient points beyond what is possible, so it is no evidence.
        inside = (thetas > problem.lower) & (thetas < problem.upper)
        pull = EVIDENCE * gradients * inside + np.matvec(information, thetas - problem.offset)
        previous = mean
        shared, covariance, spread = _solve_linear_model(information, pull, spread)
        mean = shared + problem.offset
        if np.abs((mean - previous) / np.sqrt(np.diag(spread))).max() < 0.1:
            break
    return Prior(mean, np.linalg.inv(covariance) / EVIDENCE, problem.lower, problem.upper)


def _solve_linear_model(
    information: np.ndarray, pull: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each image's prior mean and covariance, and the spread, for Gaussian likelihoods."""
    doubt = np.diag(TYPICAL_DOUBT**-2.0)
    for _ in range(6):
        discount = np.linalg.inv(np.eye(PARAMETERS) + information @ spread)
        votes, ballots = discount @ information, np.matvec(discount, pull)
        all_votes, all_ballots = votes.sum(axis=0) + doubt, ballots.sum(axis=0) + doubt @ TYPICAL
        surprise = ballots - votes @ np.linalg.solve(all_votes, all_ballots)
        # MacKay's update: squared deviations over the number of images that determine them.
        variance = np.diag(spread)
        squares = (surprise**2).sum(axis=0) * variance**2 + SPREAD_EVIDENCE * TYPICAL_SPREAD**2
        spread = np.diag(squares / (np.diag(votes.sum(axis=0)) * variance + SPREAD_EVIDENCE))
    uncertainty = np.linalg.inv(all_votes - votes)
    return np.matvec(uncertainty, all_ballots - ballots), spread + uncertainty, spread
