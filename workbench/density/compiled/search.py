"""Find the best parameters for one image, or for the frames of one clip.

An evaluation takes microseconds, so the optimiser is compiled too: SciPy's would spend most of its
time in Python, holding the lock that other images' threads need.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.density.compiled.kernels import Sample
from workbench.density.compiled.mixture import BANDWIDTH, PARAMETERS, PILOT, Mixture, log_likelihood
from workbench.runtime.compiling import compiled

CONVERGED = 1e-3  # nats that a Newton step would still gain on the whole image
POLISHED = 5e-5  # without a prior, a weight that tends to zero moves far for little gain
ROUGHLY = 0.3
RIVAL = 2.0  # a peak of the scan this many nats below the best is climbed as well
SCAN_STEP = 0.6
LONGEST_STEP = 1.5


class Prior(NamedTuple):
    """A Gaussian over theta inside bounds. Zero precision is flat; equal bounds pin a parameter."""

    mean: np.ndarray
    precision: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


@compiled
def _log_posterior(
    samples: list[Sample], mixture: Mixture, prior: Prior, theta: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    value, gradient, curvature = log_likelihood(samples[0], mixture, theta)
    for n in range(1, len(samples)):
        more, more_gradient, more_curvature = log_likelihood(samples[n], mixture, theta)
        value += more
        for a in range(PARAMETERS):
            gradient[a] += more_gradient[a]
            for b in range(PARAMETERS):
                curvature[a, b] += more_curvature[a, b]
    for a in range(PARAMETERS):
        for b in range(PARAMETERS):
            pull = prior.precision[a, b] * (theta[b] - prior.mean[b])
            value -= 0.5 * pull * (theta[a] - prior.mean[a])
            gradient[a] -= pull
            curvature[a, b] += prior.precision[a, b]
    return value, gradient, curvature


@compiled
def _newton_step(
    gradient: np.ndarray, curvature: np.ndarray, prior: Prior, theta: np.ndarray
) -> np.ndarray:
    """Solve for the step, damped to about LONGEST_STEP, with parameters at a bound held there."""
    matrix, step = curvature.copy(), gradient.copy()
    for a in range(PARAMETERS):
        blocked = theta[a] <= prior.lower[a] if gradient[a] <= 0 else theta[a] >= prior.upper[a]
        floor = abs(gradient[a]) / LONGEST_STEP
        matrix[a, a] = 1e30 if blocked else max(matrix[a, a], floor) * 1.001 + 1e-9
    for a in range(PARAMETERS):
        for b in range(PARAMETERS):
            if b != a:
                factor = matrix[b, a] / matrix[a, a]
                step[b] -= factor * step[a]
                for c in range(a, PARAMETERS):
                    matrix[b, c] -= factor * matrix[a, c]
    longest = LONGEST_STEP
    for a in range(PARAMETERS):
        step[a] /= matrix[a, a]
        longest = max(longest, abs(step[a]))
    for a in range(PARAMETERS):
        step[a] *= LONGEST_STEP / longest
    return step


@compiled
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    result = 0.0
    for a in range(PARAMETERS):
        result += left[a] * right[a]
    return result


@compiled
def _learn_curvature(curvature: np.ndarray, step: np.ndarray, change: np.ndarray) -> None:
    """The BFGS update with Powell's damping, from a step and the gradient's fall over it."""
    expected = np.empty(PARAMETERS)
    for a in range(PARAMETERS):
        expected[a] = _dot(curvature[a], step)
    assumed, seen = _dot(step, expected), _dot(step, change)
    if assumed < 1e-12:
        return
    trust = min(1.0, 0.8 * assumed / (assumed - seen)) if seen < assumed else 1.0
    for a in range(PARAMETERS):
        change[a] = trust * change[a] + (1 - trust) * expected[a]
    seen = _dot(step, change)
    for a in range(PARAMETERS):
        for b in range(PARAMETERS):
            curvature[a, b] += change[a] * change[b] / seen - expected[a] * expected[b] / assumed


@compiled
def climb(
    samples: list[Sample], mixture: Mixture, prior: Prior, start: np.ndarray, tolerance: float
) -> tuple[float, np.ndarray]:
    """Climb to the nearest peak of the posterior; return its height and place."""
    theta, moved = np.empty(PARAMETERS), np.empty(PARAMETERS)
    for a in range(PARAMETERS):
        theta[a] = min(max(start[a], prior.lower[a]), prior.upper[a])
    if not samples:
        return 0.0, theta
    value, gradient, curvature = _log_posterior(samples, mixture, prior, theta)
    reach = 1.0
    for _ in range(100):
        step = _newton_step(gradient, curvature, prior, theta)
        gain = 0.5 * reach * _dot(gradient, step)
        if not gain > tolerance:
            return value + max(gain, 0.0), theta
        trial = np.empty(PARAMETERS)
        for a in range(PARAMETERS):
            trial[a] = min(max(theta[a] + reach * step[a], prior.lower[a]), prior.upper[a])
            moved[a] = trial[a] - theta[a]
        new_value, new_gradient, new_curvature = _log_posterior(samples, mixture, prior, trial)
        if not new_value > value:
            reach *= 0.4
            continue
        if gain > 1.0:  # far from the peak, what was learned no longer applies
            curvature = new_curvature
        for a in range(PARAMETERS):
            gradient[a] -= new_gradient[a]
        _learn_curvature(curvature, moved, gradient)
        value, gradient, theta, reach = new_value, new_gradient, trial, 1.0
    return value, theta


@compiled
def best_parameters(samples: list[Sample], mixture: Mixture, prior: Prior) -> np.ndarray:
    """The best parameters, as a function of these samples and the prior alone.

    A proper prior leaves one peak near its mean. Without one the score has several, so the whole
    range of the pilot bandwidth (or else the bandwidth) is scanned, and each good peak climbed.
    """
    axis = PILOT if prior.lower[PILOT] < prior.upper[PILOT] else BANDWIDTH
    span = prior.upper[axis] - prior.lower[axis]
    if prior.precision[axis, axis] > 0 or span == 0 or not samples:
        return climb(samples, mixture, prior, prior.mean, CONVERGED)[1]

    stops = math.ceil(span / SCAN_STEP) + 1
    heights, places = np.full(stops + 1, -np.inf), [prior.mean] * stops
    pinned = Prior(prior.mean, prior.precision, prior.lower.copy(), prior.upper.copy())
    for stop in range(stops):
        pinned.lower[axis] = pinned.upper[axis] = prior.lower[axis] + span * stop / (stops - 1)
        start = places[stop - 1] if axis == PILOT else prior.mean
        heights[stop], places[stop] = climb(samples, mixture, pinned, start, ROUGHLY)

    best_height, best = -np.inf, places[0]
    for stop in range(stops):
        is_peak = heights[stop] >= max(heights[stop - 1], heights[stop + 1])
        if is_peak and heights[stop] > heights.max() - RIVAL:
            height, place = climb(samples, mixture, prior, places[stop], POLISHED)
            if height > best_height:
                best_height, best = height, place
    return best
