"""The ceiling with more observers than there were: limit - scale * observers ** -exponent."""

import numpy as np
import pandas as pd
import xarray as xr

from workbench import stats

_EXPONENTS = np.linspace(0.3, 1.5, 49)
_MOST_UNITS = 200  # more images are pooled into this many groups, which bounds the memory
_SHARES = (0.8, 0.9, 0.95)


def extrapolate(bits: np.ndarray, counts: np.ndarray, clusters: np.ndarray) -> xr.Dataset:
    """The variables of `observer_curve`, from scores over (image, count of observers).

    At a given exponent the curve is linear in the scores, so t intervals apply. An interval here
    spans those of every exponent that the data do not reject.
    """
    scored = ~np.isnan(bits).any(axis=1)
    group = pd.factorize(clusters[scored], sort=True)[0] % _MOST_UNITS
    means = stats.means_by(group, bits[scored])
    images = stats.sums_by(group, np.ones((len(group), 1)))
    measured = stats.mean(means, images)

    # Each array has the exponents along its second axis.
    limit, scale, bend = _power_law(counts[1:], means[:, 1:])
    misfit = stats.mean(limit, images)[:, None] - measured[1:]
    misfit -= stats.mean(scale, images)[:, None] * counts[1:] ** -_EXPONENTS[:, None]
    best = (misfit**2 @ counts[1:]).argmin()
    plausible = stats.p_value(stats.estimate_mean(bend, weights=images)) > 0.05
    plausible[max(best - 1, 0) : best + 2] = True

    planned = np.union1d(counts, np.geomspace(counts[-1], 20 * counts[-1], 14).round().astype(int))
    curves = limit[..., None] - scale[..., None] * planned ** -_EXPONENTS[:, None]
    curve = stats.estimate_mean(curves, weights=images[..., None])
    low, high = stats.interval(curve)

    mean_limit = stats.mean(limit, images)
    ratio = stats.estimate_mean(stats.divide(scale, limit), weights=images * limit)
    needed, fewest, most = (
        _observers_needed(np.where(mean_limit > 0, value, np.nan))
        for value in (ratio.value, *stats.interval(ratio))
    )
    variables = {
        "log_likelihood": xr.DataArray(measured, {"observers": counts}).reindex(observers=planned),
        "extrapolated": ("observers", curve.value[best]),
        "low": ("observers", low[plausible].min(axis=0)),
        "high": ("observers", high[plausible].max(axis=0)),
        "observers_needed": ("share", needed[best]),
        "needed_low": ("share", fewest[plausible].min(axis=0)),
        "needed_high": ("share", most[plausible].max(axis=0)),
        "limit": mean_limit[best],
        "exponent": _EXPONENTS[best],
    }
    return xr.Dataset(variables, {"observers": planned, "share": list(_SHARES)})


def _observers_needed(ratio: np.ndarray) -> np.ndarray:
    """Solve ``scale * n ** -exponent = (1 - share) * limit``, given scale / limit by exponent."""
    shortfall = 1 - np.array(_SHARES)
    return np.ceil((np.maximum(ratio, 1e-9)[:, None] / shortfall) ** (1 / _EXPONENTS[:, None]))


def _power_law(counts: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's limit, scale and bend at every exponent. Larger counts are less noisy, and weigh more.

    The bend is the coefficient of the curve's derivative by its exponent: 0 at the right one.
    """
    power = counts ** -_EXPONENTS[:, None]
    weight = np.sqrt(counts)
    terms = np.stack([np.ones_like(power), -power, power * np.log(counts)], axis=-1)
    terms *= weight[:, None]
    targets = (scores * weight).T
    limit, scale = (np.linalg.pinv(terms[..., :2]) @ targets).transpose(1, 2, 0)
    bend = (np.linalg.pinv(terms) @ targets)[:, 2].T
    return limit, scale, bend
