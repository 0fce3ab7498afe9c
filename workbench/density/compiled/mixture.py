"""The mixture's held-out log-likelihood on one image, with gradient and curvature.

    p(x) = w_kde kde(x) + sum over backgrounds k of w_k b_k(x)

A component's responsibility r is its part of p(x). By a log bandwidth, the derivative of ln p is
r_kde times that of ln kde. By a background's log odds it is

    r_k - (w_k / sum of the fitted w) * (sum of the fitted components' r)
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.density.compiled.kernels import (
    BY_BANDWIDTH,
    BY_PILOT,
    LN2,
    LOG_KDE,
    Sample,
    held_out_kde,
)
from workbench.density.compiled.layout import (
    BACKGROUND_COUNT,
    BANDWIDTH,
    COUNT,
    FIRST_BACKGROUND,
    FIRST_ODDS,
    PARAMETERS,
    PILOT,
)
from workbench.density.components import BACKGROUNDS, KDE
from workbench.runtime.compiling import compiled, helper
from workbench.runtime.lanes import LANES, exp2, load, log2, maximum, padded, splat, store, total

_HAS_FLOOR = np.array([background.has_floor for background in BACKGROUNDS])
_LOG_ZERO = -1e30


class Mixture(NamedTuple):
    """What is the same on every image of a fit."""

    adaptive: bool
    held: np.ndarray  # each component's pinned weight: 0 if it is absent, NaN if it is fitted


class Likelihood(NamedTuple):
    """A log-likelihood or log posterior in nats, with its derivatives by theta."""

    value: float
    gradient: np.ndarray
    curvature: np.ndarray  # the negative Hessian, approximately


@helper
def weights(theta: np.ndarray, held: np.ndarray) -> np.ndarray:
    """The components' weights: the fitted ones share what the pinned ones leave, by their odds."""
    result = held.copy()
    unpinned = 1.0
    total_odds = 0.0
    for k in range(len(held)):
        if math.isnan(held[k]):
            result[k] = 1.0 if k == KDE else math.exp(theta[FIRST_ODDS + k - 1])
            total_odds += result[k]
        else:
            unpinned -= held[k]
    for k in range(len(held)):
        if math.isnan(held[k]):
            result[k] *= unpinned / total_odds
    return result


def all_weights(thetas: np.ndarray, held: np.ndarray) -> np.ndarray:
    """The components' weights for each row of `thetas`."""
    result = np.empty((len(thetas), len(held)))
    _fill_weights(thetas, held, result)
    return result


@compiled
def _fill_weights(thetas: np.ndarray, held: np.ndarray, result: np.ndarray) -> None:
    for row in range(len(thetas)):
        weight = weights(thetas[row], held)
        for k in range(len(held)):
            result[row, k] = weight[k]


@helper
def fixation_scores(
    sample: Sample, mixture: Mixture, theta: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each scored fixation's held-out score in bits, and its gradient by theta in nats."""
    weight = weights(theta, mixture.held)
    background_weight = weight[1:]
    floor = 0.0
    for k in range(BACKGROUND_COUNT):
        if _HAS_FLOOR[k]:
            floor += background_weight[k]
    pilot_bandwidth = math.exp(theta[PILOT]) if mixture.adaptive else math.nan
    kde = held_out_kde(sample, math.exp(theta[BANDWIDTH]), pilot_bandwidth, floor <= 1e-9)

    # Lanes cannot branch, so a pinned component is taken out of the sums by a factor of 0.
    is_fitted = np.empty(len(weight))
    fitted_weight = 1e-300
    for k in range(len(weight)):
        is_fitted[k] = math.isnan(mixture.held[k])
        fitted_weight += is_fitted[k] * weight[k]
    share = np.empty(BACKGROUND_COUNT)
    for k in range(BACKGROUND_COUNT):
        share[k] = is_fitted[1 + k] * background_weight[k] / fitted_weight
    log_kde_weight = math.log2(weight[KDE]) if weight[KDE] > 0 else _LOG_ZERO
    log_any_background = 0.0 if weight[KDE] < 1 else _LOG_ZERO

    scores = np.empty(kde.shape[1], np.float32)
    slopes = np.empty((PARAMETERS, kde.shape[1]), np.float32)
    for i in range(0, sample.starts[-1], LANES):
        background = splat(0)
        fitted_background = splat(0)
        for k in range(BACKGROUND_COUNT):
            part = background_weight[k] * load(sample.points, (FIRST_BACKGROUND + k, i))
            background += part
            fitted_background += part * is_fitted[1 + k]
        background = maximum(background, 1e-30)

        # The KDE may be too small for a float, so the two are added as logarithms.
        log_kde = load(kde, (LOG_KDE, i)) + log_kde_weight
        log_background = log2(background) + log_any_background
        larger = maximum(log_kde, log_background)
        scaled_kde = exp2(log_kde - larger)
        scaled_background = exp2(log_background - larger)
        scaled_sum = scaled_kde + scaled_background
        store(scores, i, larger + log2(scaled_sum))

        r_kde = scaled_kde / scaled_sum
        inverse_p = scaled_background / (scaled_sum * background)
        r_fitted = r_kde * is_fitted[KDE] + fitted_background * inverse_p
        store(slopes, (BANDWIDTH, i), r_kde * load(kde, (BY_BANDWIDTH, i)))
        store(slopes, (PILOT, i), r_kde * load(kde, (BY_PILOT, i)))
        for k in range(BACKGROUND_COUNT):
            r = background_weight[k] * load(sample.points, (FIRST_BACKGROUND + k, i)) * inverse_p
            store(slopes, (FIRST_ODDS + k, i), r * is_fitted[1 + k] - r_fitted * share[k])

    for i in range(sample.starts[-1], padded(sample.starts[-1])):  # the rest of the last vector
        scores[i] = 0
        for k in range(PARAMETERS):
            slopes[k, i] = 0
    return scores, slopes


@helper
def log_likelihood(sample: Sample, mixture: Mixture, theta: np.ndarray) -> Likelihood:
    """The held-out score, summed over the scored fixations.

    The curvature is the sum of the fixations' squared gradients. For log odds the exact Hessian has
    a further term the size of the gradient, which matters when a weight is near zero.
    """
    scores, slopes = fixation_scores(sample, mixture, theta)
    count = sample.starts[-1]
    times = sample.points[COUNT]
    value = 0.0
    for i in range(0, count, LANES):
        value += total(load(scores, i) * load(times, i)) * LN2

    gradient = np.empty(PARAMETERS)
    curvature = np.empty((PARAMETERS, PARAMETERS))
    for a in range(PARAMETERS):
        sums = splat(0)
        for i in range(0, count, LANES):
            sums += load(slopes, (a, i)) * load(times, i)
        gradient[a] = total(sums)
        for b in range(a + 1):
            sums = splat(0)
            for i in range(0, count, LANES):
                sums += load(slopes, (a, i)) * load(slopes, (b, i)) * load(times, i)
            curvature[a, b] = total(sums)
            curvature[b, a] = curvature[a, b]
        if a >= FIRST_ODDS:
            curvature[a, a] += abs(gradient[a])
    return Likelihood(value, gradient, curvature)
