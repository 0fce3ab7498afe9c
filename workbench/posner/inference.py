"""Intervals and p-values from clustered errors."""

from typing import NamedTuple

import numpy as np
from scipy import special


class Estimates(NamedTuple):
    """Estimates with their degrees of freedom, and why each cannot be tested (or "").

    `errors` holds each cluster's contribution to their errors along a first axis: an array for the
    images, then one for the subjects and one for the pairs of both, unless there is one subject.
    These are corrected for noise. The intercepts absorb more of a random slope than of noise, and
    `seen` is the share of its variance that the images' errors, and the subjects', still show.
    """

    value: np.ndarray
    errors: list[np.ndarray]
    seen: list[float]
    freedom: np.ndarray
    reason: np.ndarray


class Inference(NamedTuple):
    """95% intervals and two-sided p-values, which are NaN where there is a `reason`."""

    standard_error: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray
    reason: np.ndarray


def difference(
    estimates: Estimates, first: np.ndarray | int, second: np.ndarray | int
) -> Estimates:
    """The estimates at `first` less those at `second`, along their last axis."""

    def subtract(values: np.ndarray) -> np.ndarray:
        return values[..., first] - values[..., second]

    _, freedom, reason = np.broadcast_arrays(estimates.value, estimates.freedom, estimates.reason)
    return Estimates(
        subtract(estimates.value),
        [subtract(errors) for errors in estimates.errors],
        estimates.seen,
        np.minimum(freedom[..., first], freedom[..., second]),
        np.where(reason[..., first] != "", reason[..., first], reason[..., second]),
    )


def infer(estimates: Estimates) -> Inference:
    """Test the estimates, with errors clustered by image and by subject."""
    variances = [np.einsum("g...,g...->...", part, part) for part in estimates.errors]
    if len(variances) == 1:
        variance = variances[0] / estimates.seen[0]
    else:
        by_both = variances[2]
        # What a factor adds to the noise is its random slopes, of which only a part is seen.
        by_image, by_subject = (
            own + np.maximum(own - by_both, 0) * (1 / seen - 1)
            for own, seen in zip(variances[:2], estimates.seen, strict=True)
        )
        # The two-way estimate can be negative, so the variance over the fewer clusters is its
        # floor. The other counts in proportion: in full, it would cost much of the power.
        images, subjects = (len(part) for part in estimates.errors[:2])
        fewer = min(images, subjects)
        floor = np.maximum(by_image * fewer / images, by_subject * fewer / subjects)
        variance = np.maximum(by_image + by_subject - by_both, floor)
    return t_test(estimates.value, np.sqrt(variance), estimates.freedom, estimates.reason)


def t_test(
    value: np.ndarray, error: np.ndarray, freedom: np.ndarray, reason: np.ndarray
) -> Inference:
    """Test values with these standard errors against 0, unless there is a reason not to."""
    reason = np.where((reason == "") & (error < 1e-9), "nothing varies to give an error", reason)
    error = np.where(reason == "", error, np.nan)
    reach = special.stdtrit(freedom, 0.975) * error
    p_value = 2 * special.stdtr(freedom, -np.abs(value) / error)
    return Inference(error, value - reach, value + reach, p_value, reason)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Correct p-values so that the chance of any false positive among them is at most their level."""
    flat = p_values.ravel()
    order = np.argsort(flat)[: np.isfinite(flat).sum()]
    corrected = np.full(len(flat), np.nan)
    corrected[order] = np.minimum(
        np.maximum.accumulate(flat[order] * np.arange(len(order), 0, -1)), 1
    )
    return corrected.reshape(p_values.shape)
