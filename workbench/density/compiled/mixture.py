"""The mixture's held-out log-likelihood on one image, with gradient and curvature.

A parameter vector ``theta`` holds the natural logarithms of both bandwidths in pixels, then each
background component's log odds against the KDE.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.density.compiled.kernels import (
    BY_BANDWIDTH,
    BY_PILOT,
    CENTER_BIAS,
    COUNT,
    LN2,
    LOG_KDE,
    MODEL,
    Sample,
    held_out_kde,
)
from workbench.runtime.compiling import compiled
from workbench.runtime.lanes import LANES, exp2, load, log2, maximum, splat, store, total

COMPONENTS = ("kde", "uniform", "center_bias", "model")
BANDWIDTH, PILOT, FIRST_ODDS, LAST_ODDS = 0, 1, 2, 4
PARAMETERS = 5


class Mixture(NamedTuple):
    """What is the same on every image of a fit."""

    adaptive: bool
    held: np.ndarray  # each component's pinned weight: 0 if it is absent, NaN if it is fitted


@compiled
def weights(theta: np.ndarray, held: np.ndarray) -> np.ndarray:
    """The components' weights: the fitted ones share what the pinned ones leave."""
    result = held.copy()
    spare, odds = 1.0, 0.0
    for k in range(len(held)):
        if math.isnan(held[k]):
            result[k] = math.exp(theta[FIRST_ODDS + k - 1]) if k else 1.0
            odds += result[k]
        else:
            spare -= held[k]
    for k in range(len(held)):
        if math.isnan(held[k]):
            result[k] *= spare / odds
    return result


@compiled
def fixation_scores(
    sample: Sample, mixture: Mixture, theta: np.ndarray, scored: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each fixation's held-out score in bits, and the gradient by theta of that score in nats."""
    weight = weights(theta, mixture.held)
    pilot_bandwidth = math.exp(theta[PILOT]) if mixture.adaptive else math.nan
    has_floor = weight[1] + weight[2] > 1e-9
    kde = held_out_kde(sample, math.exp(theta[BANDWIDTH]), pilot_bandwidth, scored, not has_floor)

    free, share = np.zeros(len(weight)), np.zeros(len(weight))
    spare = 1e-300
    for k in range(len(weight)):
        free[k] = math.isnan(mixture.held[k])
        spare += free[k] * weight[k]
    for k in range(len(weight)):
        share[k] = free[k] * weight[k] / spare
    log_kde_weight = math.log2(weight[0]) if weight[0] > 0 else -1e30
    no_background = 0.0 if weight[0] < 1 else 1e30

    scores = np.empty(kde.shape[1], np.float32)
    slopes = np.empty((PARAMETERS, kde.shape[1]), np.float32)
    for i in range(0, sample.starts[-1], LANES):
        parts = (
            splat(weight[1]),
            weight[2] * load(sample.points, (CENTER_BIAS, i)),
            weight[3] * load(sample.points, (MODEL, i)),
        )
        background = maximum(parts[0] + parts[1] + parts[2], 1e-30)
        log_kde = load(kde, (LOG_KDE, i)) + log_kde_weight
        log_background = log2(background) - no_background
        top = maximum(log_kde, log_background)
        own, other = exp2(log_kde - top), exp2(log_background - top)
        store(scores, i, top + log2(own + other))

        by_kde = own / (own + other)
        per_part = other / ((own + other) * background)
        by_free = by_kde * free[0]
        for k in range(3):
            by_free += parts[k] * per_part * free[k + 1]
        store(slopes, (BANDWIDTH, i), by_kde * load(kde, (BY_BANDWIDTH, i)))
        store(slopes, (PILOT, i), by_kde * load(kde, (BY_PILOT, i)))
        for k in range(3):
            slope = parts[k] * per_part * free[k + 1] - by_free * share[k + 1]
            store(slopes, (FIRST_ODDS + k, i), slope)
    for i in range(sample.starts[-1], len(scores)):
        scores[i] = 0
        for k in range(PARAMETERS):
            slopes[k, i] = 0
    return scores, slopes


@compiled
def log_likelihood(
    sample: Sample, mixture: Mixture, theta: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The summed held-out score in nats, its gradient, and its approximate negative Hessian.

    The last is the sum of the fixations' squared gradients. For log odds the exact Hessian has a
    further term the size of the gradient, which matters when a weight is near zero.
    """
    scores, slopes = fixation_scores(sample, mixture, theta, np.ones(len(sample.starts), np.bool_))
    count, times = sample.starts[-1], sample.points[COUNT]
    value = 0.0
    for i in range(0, count, LANES):
        value += total(load(scores, i) * load(times, i)) * LN2
    gradient, curvature = np.empty(PARAMETERS), np.empty((PARAMETERS, PARAMETERS))
    for a in range(PARAMETERS):
        lanes = splat(0)
        for i in range(0, count, LANES):
            lanes += load(slopes, (a, i)) * load(times, i)
        gradient[a] = total(lanes)
        for b in range(a + 1):
            lanes = splat(0)
            for i in range(0, count, LANES):
                lanes += load(slopes, (a, i)) * load(slopes, (b, i)) * load(times, i)
            curvature[a, b] = curvature[b, a] = total(lanes)
        if FIRST_ODDS <= a <= LAST_ODDS:
            curvature[a, a] += abs(gradient[a])
    return value, gradient, curvature
