"""What the images of a dataset share: one set of parameters, or a prior over each image's own.

Shared bandwidths are in degrees, so that images of different resolutions can share them. Adding
`batch.degree` turns a shared theta into each image's theta in pixels.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from workbench.density.compiled import loops
from workbench.density.compiled.batch import Batch, take
from workbench.density.compiled.layout import FIRST_ODDS, PARAMETERS
from workbench.density.compiled.search import Prior
from workbench.density.components import BACKGROUNDS
from workbench.density.dispatch import Runner, image_chunks

# What is believed of theta before any image is seen. Both bandwidths are near a degree.
TYPICAL = np.array([0.0, 0.0, *(background.log_odds for background in BACKGROUNDS)])
TYPICAL_DOUBT = np.array([1.0, 1.0, *(background.doubt for background in BACKGROUNDS)])
TYPICAL_SPREAD = np.array([0.25, 0.4, *(background.spread for background in BACKGROUNDS)])
SPREAD_EVIDENCE = 4  # images' worth of weight behind TYPICAL_SPREAD

# Every pair of fixations enters the score twice, each predicting the other, which doubles the
# apparent evidence.
EVIDENCE = 0.5

_MAX_ROUNDS = 8
_SETTLED = 0.1  # the rounds end when no prior mean moves by more than this share of the spread
_SPREAD_UPDATES = 6
_FLAT_ENOUGH = 1e-4  # nats per fixation; below this slope, a search only chases float32 rounding
_PILOT_IMAGES = 9  # whose own optima start the search for global parameters
_LEAST_STARTING_ODDS = -5  # below this, the gradient is too small to bring a weight back


def flat_prior(degree: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> Prior:
    """No pooling: each image is on its own, within its bounds. Every batch starts with this."""
    precision = np.zeros((len(degree), PARAMETERS, PARAMETERS))
    return Prior(TYPICAL + degree, precision, lower, upper)


def vague_prior(batch: Batch) -> Prior:
    """A flat prior, with what is believed before any data."""
    return batch.prior._replace(precision=batch.prior.precision + np.diag(TYPICAL_DOUBT**-2.0))


def learn_prior(batch: Batch, pooling: str, run: Runner) -> Prior:
    """The prior for one of the choices of `fit`'s ``parameters``."""
    all_pinned = (batch.prior.lower == batch.prior.upper).all()
    if pooling == "per_image" or all_pinned:
        return batch.prior
    if pooling == "per_clip":
        # A clip's many frames outweigh this, but with it they need no scan for further peaks.
        return vague_prior(batch)
    if pooling == "global":
        return _global_prior(batch, run)
    return _hierarchical_prior(batch, run)


def _global_prior(batch: Batch, run: Runner) -> Prior:
    """Complete pooling: pin every image to the parameters with the best mean score."""
    theta = best_shared(batch, starting_point(batch, run), run)
    return batch.prior._replace(mean=theta, lower=theta, upper=theta)


def best_shared(batch: Batch, start: np.ndarray, run: Runner) -> np.ndarray:
    """Each image's theta at the peak of the mean score that is nearest to `start`, in degrees."""
    lower = batch.prior.lower - batch.degree
    upper = batch.prior.upper - batch.degree

    def loss(shared: np.ndarray) -> tuple[float, np.ndarray]:
        theta = np.clip(shared, lower, upper) + batch.degree
        found = run(loops.likelihoods, batch._replace(theta=theta), "Fitting shared parameters")
        is_free = (shared >= lower) & (shared <= upper) & (lower < upper)
        image_weight = 1 / (found.fixations * len(theta))
        return -found.value @ image_weight, -image_weight @ np.where(is_free, found.gradient, 0)

    shared = minimize(
        loss,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=np.column_stack([lower.min(axis=0), upper.max(axis=0)]),
        options={"ftol": 1e-8, "gtol": _FLAT_ENOUGH, "maxfun": 100},
    ).x
    return np.clip(shared + batch.degree, batch.prior.lower, batch.prior.upper)


def starting_point(batch: Batch, run: Runner) -> np.ndarray:
    """The median of a few images' own optima, which says which of the score's peaks to climb."""
    count = min(image_chunks(batch)[0].stop, _PILOT_IMAGES)  # fewer if they are costly
    few = take(batch, slice(0, count))._replace(nested=False)
    optima = run(loops.fit_images, few, "Fitting shared parameters").theta - few.degree
    optima[:, FIRST_ODDS:] = np.maximum(optima[:, FIRST_ODDS:], _LEAST_STARTING_ODDS)
    return np.median(optima, axis=0)


class _Beliefs(NamedTuple):
    """What the other images say of each image's theta, in degrees."""

    mean: np.ndarray  # (image, parameter)
    covariance: np.ndarray  # (image, parameter, parameter)
    spread: np.ndarray  # the diagonal covariance between images


def _hierarchical_prior(batch: Batch, run: Runner) -> Prior:
    """Partial pooling: learn the mean and spread of the images' parameters.

    Each round finds every image's posterior peak t, and replaces its log-likelihood by the quadratic
    that has the same gradient g and curvature J there (Laplace's approximation):

        ln L(theta) = h' theta - theta' J theta / 2 + constant,      h = g + J t

    Then it solves the resulting linear model.
    """
    lower = batch.prior.lower
    upper = batch.prior.upper
    is_free = lower < upper
    both_free = is_free[:, :, None] & is_free[:, None, :]

    def as_prior(beliefs: _Beliefs) -> Prior:
        # Weakening the likelihood by EVIDENCE is the same as strengthening the prior.
        precision = _inverses(beliefs.covariance) / EVIDENCE
        return Prior(beliefs.mean + batch.degree, precision, lower, upper)

    spread = np.diag(TYPICAL_SPREAD**2)
    covariance = np.tile(spread + np.diag(TYPICAL_DOUBT**2), (len(lower), 1, 1))
    beliefs = _Beliefs(TYPICAL, covariance, spread)
    theta = TYPICAL + batch.degree
    for _ in range(_MAX_ROUNDS):
        start = batch._replace(prior=as_prior(beliefs), theta=theta)
        peaks = run(loops.climb_images, start, "Learning the prior")
        theta = peaks.theta

        # At a bound the gradient points beyond what is possible, so it is no evidence.
        g = EVIDENCE * np.where((theta > lower) & (theta < upper), peaks.gradient, 0)
        J = EVIDENCE * np.where(both_free, peaks.curvature, 0)
        h = g + np.matvec(J, theta - batch.degree)

        previous = beliefs
        beliefs = _solve_linear_model(J, h, beliefs.spread)
        movement = (beliefs.mean - previous.mean) / np.sqrt(np.diag(beliefs.spread))
        if np.abs(movement).max() < _SETTLED:
            break
    return as_prior(beliefs)


def _solve_linear_model(J: np.ndarray, h: np.ndarray, S: np.ndarray) -> _Beliefs:
    """Each image's prior, given every image's quadratic log-likelihood (J_i, h_i).

    The model is

        theta_i ~ N(mu, S),      mu ~ N(TYPICAL, D⁻¹),      D = diag(TYPICAL_DOUBT⁻²)

    With theta_i integrated out, image i adds b_i' mu - mu' A_i mu / 2 to mu's log posterior:

        A_i = (I + J_i S)⁻¹ J_i,      b_i = (I + J_i S)⁻¹ h_i
        mu  = (D + sum A_i)⁻¹ (D TYPICAL + sum b_i)

    Its theta deviates from mu by d_i = S (b_i - A_i mu). MacKay's update of each variance divides
    the squared deviations by the number of images that determine them, with n = SPREAD_EVIDENCE:

        S <- (sum d_i² + n TYPICAL_SPREAD²) / (S sum A_i + n)

    Image i's prior leaves A_i and b_i out of the sums. So it knows nothing of that image's
    held-out subject, even in a study of a few images.
    """
    D = np.diag(TYPICAL_DOUBT**-2.0)
    # From here on the images are the last axis.
    identity = np.eye(PARAMETERS)[:, :, None]
    J_and_h = np.dstack([J, h]).transpose(1, 2, 0).copy()
    J = J_and_h[:, :-1]
    for _ in range(_SPREAD_UPDATES):
        variance = np.diag(S)
        solved = _solve_each(identity + J * variance[:, None], J_and_h)
        A = solved[:, :-1]
        b = solved[:, -1]
        total_A = A.sum(axis=-1) + D
        total_b = b.sum(axis=-1) + D @ TYPICAL
        mu = np.linalg.solve(total_A, total_b)

        d = variance[:, None] * (b - mu @ A)
        squares = (d**2).sum(axis=-1) + SPREAD_EVIDENCE * TYPICAL_SPREAD**2
        determining_images = variance * np.diag(total_A - D) + SPREAD_EVIDENCE
        S = np.diag(squares / determining_images)

    covariance_of_mu = _inverses(total_A - A.transpose(2, 0, 1))
    mean = np.matvec(covariance_of_mu, total_b - b.T)
    return _Beliefs(mean, S + covariance_of_mu, S)


def _inverses(matrices: np.ndarray) -> np.ndarray:
    """As ``np.linalg.inv``, for positive definite matrices."""
    identities = np.broadcast_to(np.eye(PARAMETERS), matrices.shape)
    return _solve_each(matrices.T, identities.T).T.copy()


def _solve_each(matrices: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve many small systems, which lie along the last axis, by Gauss-Jordan elimination.

    No other core can work meanwhile, and ``np.linalg.solve`` takes several times as long. The
    matrices are positive definite but for a scaling of their columns, so they need no pivoting.
    """
    rows = np.empty((PARAMETERS, PARAMETERS + right.shape[1], right.shape[2]))
    rows[:, :PARAMETERS] = matrices
    rows[:, PARAMETERS:] = right
    for a, pivot_row in enumerate(rows):
        rest = slice(a + 1, None)
        pivot_row[rest] /= pivot_row[a]
        for b, row in enumerate(rows):
            if b != a:
                row[rest] -= row[a] * pivot_row[rest]
    return rows[:, PARAMETERS:]
