"""Means over images, with bootstrap intervals."""

import numpy as np

RESAMPLES = 2000


def bootstrap_means(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Resample the first axis, the same way for every column; NaN is skipped. Seeded."""
    present = ~np.isnan(values.reshape(len(values), -1))
    counts = present if weights is None else present * weights.reshape(len(values), -1)
    sums = np.where(present, values.reshape(present.shape), 0) * counts
    random = np.random.default_rng(0)
    means = np.full((RESAMPLES, present.shape[1]), np.nan)
    for mean in means:
        times = np.bincount(random.integers(len(values), size=len(values)), minlength=len(values))
        drawn = times @ counts
        np.divide(times @ sums, drawn, out=mean, where=drawn > 0)
    return means.reshape(RESAMPLES, *values.shape[1:])


def mean_interval(
    values: np.ndarray, weights: np.ndarray | None = None
) -> tuple[float, float, float]:
    """The mean of what is not NaN, and its 95% percentile interval (NaN below two values)."""
    present = ~np.isnan(values)
    values, weights = values[present], None if weights is None else weights[present]
    if len(values) < 2:
        return float(values[0]) if len(values) else np.nan, np.nan, np.nan
    low, high = np.percentile(bootstrap_means(values, weights), [2.5, 97.5])
    return float(np.average(values, weights=weights)), float(low), float(high)
