"""Intervals and p-values from errors that are clustered by image and by subject."""

from typing import NamedTuple

import numpy as np

from workbench import stats

ALPHA = 0.05


class Estimates(NamedTuple):
    """Estimates with their degrees of freedom, and why each cannot be tested (or "").

    `errors` holds each cluster's contribution to their errors along a first axis: an array by
    "image" and, unless there is one subject, by "subject" and by "both". These are corrected for
    noise. The intercepts absorb more of a random slope than of noise, and `seen` is the share of
    its variance that the errors by "image", and by "subject", still show.
    """

    value: np.ndarray
    errors: dict[str, np.ndarray]
    seen: dict[str, float]
    freedom: np.ndarray
    reason: np.ndarray

    def take(self, positions: np.ndarray | int, axis: int) -> Estimates:
        """As `np.take`. The axis counts from the end, since the errors have one more in front."""
        return Estimates(
            self.value.take(positions, axis),
            {name: errors.take(positions, axis) for name, errors in self.errors.items()},
            self.seen,
            self.freedom.take(positions, axis),
            self.reason.take(positions, axis),
        )


class Inference(NamedTuple):
    """95% intervals and two-sided p-values, which are NaN where there is a `reason`."""

    standard_error: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray
    reason: np.ndarray


def difference(first: Estimates, second: Estimates) -> Estimates:
    """The first less the second, which come from the same trials."""
    return Estimates(
        first.value - second.value,
        {name: first.errors[name] - second.errors[name] for name in first.errors},
        first.seen,
        np.minimum(first.freedom, second.freedom),
        np.where(first.reason != "", first.reason, second.reason),
    )


def average(estimates: Estimates, included: np.ndarray) -> Estimates:
    """The mean of the included estimates over all axes but the first."""
    axes = tuple(range(1 - included.ndim, 0))  # from the end, as in `take`
    count = included.sum(axis=axes)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.where(included, values, 0).sum(axis=axes) / np.maximum(count, 1)

    reason = np.where(included, estimates.reason, "").reshape(len(count), -1)
    return Estimates(
        mean(estimates.value),
        {name: mean(errors) for name, errors in estimates.errors.items()},
        estimates.seen,
        mean(estimates.freedom),
        np.where(count > 0, np.sort(reason)[:, -1], "nothing to average"),  # "" sorts first
    )


def infer(estimates: Estimates) -> Inference:
    """Test the estimates against 0."""
    images = np.array(len(estimates.errors["image"]))
    estimate = stats.Estimate(estimates.value, _variance(estimates), estimates.freedom, images)
    return t_test(estimate, estimates.reason)


def _variance(estimates: Estimates) -> np.ndarray:
    by = {name: np.einsum("g...,g...->...", e, e) for name, e in estimates.errors.items()}
    if "subject" not in by:
        return by["image"] / estimates.seen["image"]
    clusters = {factor: len(estimates.errors[factor]) for factor in estimates.seen}
    return two_way_variance(by, estimates.seen, clusters)


def two_way_variance(
    by: dict[str, np.ndarray], seen: dict[str, float], clusters: dict[str, int]
) -> np.ndarray:
    """The variance by "image", plus that by "subject", less that by "both".

    `seen` is as in `Estimates`, and `clusters` holds the numbers of images and of subjects.
    """
    whole = {}
    for factor, share in seen.items():
        # What a factor adds to the noise is its random slopes, of which only a part is seen.
        of_slopes = np.maximum(by[factor] - by["both"], 0)
        whole[factor] = by[factor] + of_slopes * (1 / share - 1)
    # The two-way estimate can be negative, so the variance over the fewer clusters is its floor.
    # The other counts in proportion: in full, it would cost much of the power.
    fewer = min(clusters.values())
    floor = np.maximum(*(whole[factor] * fewer / count for factor, count in clusters.items()))
    return np.maximum(whole["image"] + whole["subject"] - by["both"], floor)


def t_test(estimate: stats.Estimate, reason: np.ndarray) -> Inference:
    """Test the estimate against 0, unless there is a reason not to."""
    is_constant = estimate.variance < 1e-18
    reason = np.where((reason == "") & is_constant, "nothing varies to give an error", reason)
    estimate = estimate._replace(variance=np.where(reason == "", estimate.variance, np.nan))
    low, high = stats.interval(estimate)
    return Inference(np.sqrt(estimate.variance), low, high, stats.p_value(estimate), reason)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Correct p-values so that the chance of any false positive among them is at most their level.

    The i-th smallest of m becomes the greatest (m - j + 1) p_j for j up to i. NaN is no test, and
    does not count in m. SciPy lacks this; statsmodels counts NaN, and collects garbage at each call.
    """
    flat = p_values.ravel()
    tests = np.isfinite(flat).sum()
    smallest_first = np.argsort(flat)[:tests]
    scaled = flat[smallest_first] * np.arange(tests, 0, -1)
    corrected = np.full(len(flat), np.nan)
    corrected[smallest_first] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected.reshape(p_values.shape)
