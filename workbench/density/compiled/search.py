"""Find the best parameters for one image, or for the frames of one clip.

An evaluation takes microseconds, so the optimiser is compiled too: SciPy's would spend most of its
time in Python, holding the lock that other images' threads need. Arithmetic on theta is written as
loops, since numba takes seconds to compile NumPy's array expressions.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.density.compiled.kernels import Sample
from workbench.density.compiled.layout import BANDWIDTH, PARAMETERS, PILOT
from workbench.density.compiled.mixture import Likelihood, Mixture, log_likelihood
from workbench.runtime.compiling import helper

# A climb ends when a Newton step would gain no more than so many nats on the whole image.
CONVERGED = 1e-3
_OPTIMISM = 2.0  # a climb may gain this many times what its next step promises
LONGEST_STEP = 1.5
MAX_STEPS = 100
ANY_HEIGHT = -math.inf


class Prior(NamedTuple):
    """A Gaussian over theta inside bounds. Zero precision is flat; equal bounds pin a parameter.

    In a Batch, each array has a first axis over the images.
    """

    mean: np.ndarray
    precision: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


class Care(NamedTuple):
    """How thoroughly a score with several peaks is searched. Heights are in nats."""

    bandwidth_step: float  # of the scan, in ln pixels
    pilot_step: float
    at_stops: float  # the tolerance of the climb at each stop
    hopeless: float  # a stop this far below the best is given up, and the next one skipped
    rival: float  # a peak this far below the best is climbed as well
    at_peaks: float  # a weight that tends to zero moves far for little gain


THOROUGH = Care(0.6, 0.6, at_stops=0.3, hopeless=20.0, rival=2.0, at_peaks=5e-5)
# For nested refits, which are many. It moves a dataset's score by about 0.001 bit at most.
QUICK = Care(0.6, 1.0, at_stops=1.0, hopeless=3.0, rival=2.0, at_peaks=1e-3)


class Peak(NamedTuple):
    """Where a climb ended."""

    height: float  # the log posterior, in nats
    theta: np.ndarray
    ahead: np.ndarray  # where the next step would have led


@helper
def _log_posterior(
    samples: list[Sample], mixture: Mixture, prior: Prior, theta: np.ndarray
) -> Likelihood:
    value, gradient, curvature = log_likelihood(samples[0], mixture, theta)
    for n in range(1, len(samples)):
        more = log_likelihood(samples[n], mixture, theta)
        value += more.value
        for a in range(PARAMETERS):
            gradient[a] += more.gradient[a]
            for b in range(PARAMETERS):
                curvature[a, b] += more.curvature[a, b]

    # ln prior = -(theta - mean)' precision (theta - mean) / 2
    for a in range(PARAMETERS):
        for b in range(PARAMETERS):
            term = prior.precision[a, b] * (theta[b] - prior.mean[b])
            value -= 0.5 * term * (theta[a] - prior.mean[a])
            gradient[a] -= term
            curvature[a, b] += prior.precision[a, b]
    return Likelihood(value, gradient, curvature)


@helper
def _newton_step(
    gradient: np.ndarray, curvature: np.ndarray, prior: Prior, theta: np.ndarray
) -> np.ndarray:
    """Solve curvature @ step = gradient, damped to LONGEST_STEP, with what is at a bound held."""
    matrix = curvature.copy()
    step = gradient.copy()
    for a in range(PARAMETERS):
        blocked = theta[a] <= prior.lower[a] if gradient[a] <= 0 else theta[a] >= prior.upper[a]
        if blocked:
            matrix[a, a] = 1e30
        else:
            least = abs(gradient[a]) / LONGEST_STEP
            matrix[a, a] = max(matrix[a, a], least) * 1.001 + 1e-9

    # Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting.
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


@helper
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    result = 0.0
    for a in range(PARAMETERS):
        result += left[a] * right[a]
    return result


@helper
def _learn_curvature(curvature: np.ndarray, step: np.ndarray, change: np.ndarray) -> None:
    """The BFGS update of the curvature B, from a step s and the gradient's fall y over it.

        B += y y' / (s' y) - B s s' B / (s' B s)

    Powell's damping first moves y towards B s, where that is needed to keep B positive definite.
    """
    expected = np.empty(PARAMETERS)
    for a in range(PARAMETERS):
        expected[a] = _dot(curvature[a], step)
    assumed = _dot(step, expected)
    if assumed < 1e-12:
        return
    seen = _dot(step, change)
    trust = min(1.0, 0.8 * assumed / (assumed - seen)) if seen < assumed else 1.0
    for a in range(PARAMETERS):
        change[a] = trust * change[a] + (1 - trust) * expected[a]
    seen = _dot(step, change)
    for a in range(PARAMETERS):
        for b in range(PARAMETERS):
            curvature[a, b] += change[a] * change[b] / seen - expected[a] * expected[b] / assumed


@helper
def climb(
    samples: list[Sample],
    mixture: Mixture,
    prior: Prior,
    start: np.ndarray,
    tolerance: float,
    needed: float,
) -> Peak:
    """Climb to the nearest peak of the posterior, by quasi-Newton steps within the bounds.

    It gives up once the `needed` height is out of reach.
    """
    theta = np.empty(PARAMETERS)
    for a in range(PARAMETERS):
        theta[a] = min(max(start[a], prior.lower[a]), prior.upper[a])
    if len(samples) == 0:
        return Peak(0.0, theta, theta)

    value, gradient, curvature = _log_posterior(samples, mixture, prior, theta)
    moved = np.empty(PARAMETERS)
    step_share = 1.0
    for _ in range(MAX_STEPS):
        step = _newton_step(gradient, curvature, prior, theta)
        trial = np.empty(PARAMETERS)
        for a in range(PARAMETERS):
            trial[a] = min(max(theta[a] + step_share * step[a], prior.lower[a]), prior.upper[a])
            moved[a] = trial[a] - theta[a]
        expected_gain = 0.5 * step_share * _dot(gradient, step)
        if not expected_gain > tolerance or value + _OPTIMISM * expected_gain < needed:
            return Peak(value + max(expected_gain, 0.0), theta, trial)

        there = _log_posterior(samples, mixture, prior, trial)
        if not there.value > value:
            step_share *= 0.4
            continue

        if expected_gain > 1.0:  # far from the peak, what was learned no longer applies
            curvature = there.curvature
        fall = gradient
        for a in range(PARAMETERS):
            fall[a] -= there.gradient[a]
        _learn_curvature(curvature, moved, fall)
        theta = trial
        value = there.value
        gradient = there.gradient
        step_share = 1.0
    return Peak(value, theta, theta)


@helper
def best_parameters(
    samples: list[Sample], mixture: Mixture, prior: Prior, care: Care
) -> np.ndarray:
    """The best parameters, as a function of these samples and the prior alone.

    A proper prior leaves one peak near its mean. Without one the score has several, so the whole
    range of the pilot bandwidth (or else the bandwidth) is scanned, and each good peak climbed.
    """
    axis = PILOT if prior.lower[PILOT] < prior.upper[PILOT] else BANDWIDTH
    span = prior.upper[axis] - prior.lower[axis]
    if prior.precision[axis, axis] > 0 or span == 0 or len(samples) == 0:
        return climb(samples, mixture, prior, prior.mean, CONVERGED, ANY_HEIGHT).theta

    stops = math.ceil(span / (care.pilot_step if axis == PILOT else care.bandwidth_step)) + 1
    heights = np.empty(stops + 1)
    heights[stops] = ANY_HEIGHT  # this spare entry is the neighbour of both ends
    thetas = np.empty((stops, PARAMETERS))
    pinned = Prior(prior.mean, prior.precision, prior.lower.copy(), prior.upper.copy())
    # From the prior's mean upwards and then downwards, so that the likely heights are known first.
    middle = round((prior.mean[axis] - prior.lower[axis]) / span * (stops - 1))
    middle = min(max(middle, 0), stops - 1)
    highest = ANY_HEIGHT
    for n in range(stops):
        stop = middle + n if middle + n < stops else stops - 1 - n
        previous = stop - 1 if stop > middle else stop + 1
        start = thetas[previous] if n > 0 else prior.mean
        is_inner = n > 0 and 0 < stop < stops - 1
        if is_inner and ANY_HEIGHT < heights[previous] < highest - care.hopeless:
            peak = Peak(ANY_HEIGHT, start, start)
        else:
            pinned.lower[axis] = prior.lower[axis] + span * stop / (stops - 1)
            pinned.upper[axis] = pinned.lower[axis]
            peak = climb(samples, mixture, pinned, start, care.at_stops, highest - care.hopeless)
        heights[stop] = peak.height
        highest = max(highest, peak.height)
        copy(peak.ahead, thetas[stop])

    best = Peak(ANY_HEIGHT, thetas[0], thetas[0])
    for stop in range(stops):
        is_peak = heights[stop] >= max(heights[stop - 1], heights[stop + 1])
        if is_peak and heights[stop] > highest - care.rival:
            peak = climb(samples, mixture, prior, thetas[stop], care.at_peaks, ANY_HEIGHT)
            if peak.height > best.height:
                best = peak
    return best.ahead


@helper
def copy(source: np.ndarray, target: np.ndarray) -> None:
    """As ``target[:] = source``, which takes numba seconds to compile."""
    for a in range(len(source)):
        target[a] = source[a]
