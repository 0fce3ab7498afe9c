"""Means over images, with bootstrap intervals."""

import numpy as np
import pandas as pd

RESAMPLES = 2000


def mean(values: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """The weighted mean along the first axis, skipping NaN."""
    counts = (~np.isnan(values) * weights).sum(axis=0)
    return np.nansum(values * weights, axis=0) / np.where(counts, counts, np.nan)


def bootstrap_means(
    values: np.ndarray, clusters: np.ndarray | None = None, weights: np.ndarray | float = 1.0
) -> np.ndarray:
    """Resample the first axis, or its clusters, in the same seeded way for every column."""
    codes = np.arange(len(values)) if clusters is None else pd.factorize(clusters)[0]
    present = ~np.isnan(values)
    sums, counts = (
        pd.DataFrame(part.reshape(len(values), -1)).groupby(codes).sum().to_numpy(float)
        for part in (np.where(present, values * weights, 0), present * weights)
    )
    random, size = np.random.default_rng(0), len(sums)
    means = []
    for block in np.array_split(np.arange(RESAMPLES), 1 + size // 1000):
        drawn = (
            random.integers(size, size=(len(block), size)) + size * np.arange(len(block))[:, None]
        )
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
        total = times @ counts
        means.append(times @ sums / np.where(total, total, np.nan))
    resampled = np.vstack(means)
    resampled[:, (counts != 0).sum(axis=0) < 2] = np.nan  # one cluster shows no variation
    return resampled.reshape(RESAMPLES, *values.shape[1:])


def interval(resampled: np.ndarray) -> np.ndarray:
    """The 95% percentile interval along the first axis, skipping NaN."""
    flat = pd.DataFrame(resampled.reshape(len(resampled), -1))
    return flat.quantile([0.025, 0.975]).to_numpy().reshape(2, *resampled.shape[1:])


def p_value(resampled: np.ndarray, *, two_sided: bool = True) -> np.ndarray:
    """How often a resampled difference fails to exceed zero (or, two-sided, changes sign)."""
    draws = (~np.isnan(resampled)).sum(axis=0)
    below, above = (resampled <= 0).sum(axis=0), (resampled >= 0).sum(axis=0)
    share = ((np.minimum(below, above) if two_sided else below) + 1) / (draws + 1)
    return np.where(draws, np.minimum(share * (1 + two_sided), 1), np.nan)
