"""Consistency with fewer observers, and how many a study needs."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema, stats
from workbench.density import folds
from workbench.density.cached_fit import cached_fit
from workbench.density.fit import fit
from workbench.runtime import progress

_EXPONENTS = np.linspace(0.3, 1.5, 49)
_MOST_UNITS = 200  # more images are pooled into this many groups, which bounds the memory
_SHARES = (0.8, 0.9, 0.95)


def only_fixations(study: xr.Dataset, kept: np.ndarray) -> xr.Dataset:
    return study.assign(x=study["x"].where(kept))


def observer_curve(
    study: xr.Dataset, *, repeats: int = 2, seed: int = 0, **options: Any
) -> xr.Dataset:
    """The ceiling against the number of observers, extrapolated: how many does a study need?

    Each image's observers are thinned at random, `repeats` times for each count, and fitted with
    `options`. The curve ``limit - b * observers ** -exponent`` is fitted to counts of 2 and more.

    Returns
    -------
    Over ``observers`` (those who form the density): ``log_likelihood`` where it was measured, and
    ``extrapolated`` with ``low`` and ``high``. Over ``share``: ``observers_needed`` to reach that
    share of the ``limit``, with ``needed_low`` and ``needed_high``. Intervals are 95%, over
    images (or clips); they take the curve's form as given.
    """
    study = schema.require_study(study).compute()
    fixations = folds.gather(study)
    starts = folds.fold_starts(fixations.image, fixations.subject)
    viewer = np.searchsorted(starts, np.arange(len(fixations.image)), "right") - 1
    available = np.bincount(fixations.image[starts], minlength=study.sizes["image"])
    most = int(np.quantile(available, 0.25, method="lower")) - 1
    if most < 5:
        raise ValueError(f"The curve needs 6 observers on most images, and there are {most + 1}.")
    counts = np.unique(np.geomspace(1, most, 9).round().astype(int))

    whole = cached_fit(study, **options)
    random = np.random.default_rng(seed)

    def thinned_score(count: int) -> np.ndarray:
        rank = pd.Series(random.random(len(starts))).groupby(fixations.image[starts]).rank()
        kept = np.zeros(study["x"].shape, bool)
        kept[fixations.image, fixations.slot] = rank.to_numpy()[viewer] <= count + 1
        thinned = fit(only_fixations(study, kept), center_bias=whole.get("center_bias"), **options)
        # Comparing the same fixations removes the luck of who was drawn.
        change = thinned["fixation_log_likelihood"] - whole["fixation_log_likelihood"]
        return (whole["log_likelihood"] + change.mean("fixation")).values

    draws = {f"{n} observers, draw {draw + 1}": n for n in counts for draw in range(repeats)}
    bits = np.reshape(progress.in_steps(thinned_score, draws), (len(counts), repeats, -1)).mean(1).T
    bits[available <= most] = np.nan

    curve = extrapolate(bits, counts, schema.clusters(study))
    sampled = f"{schema.image_unit(study)}s"
    reason = f"too few {sampled} for an interval" if curve["low"].isnull().all() else ""
    curve = curve.assign_coords(
        interval=f"95% interval of the curve, over {sampled}", reason=reason
    )
    settings: dict[str, Any] = {"repeats": repeats, "seed": seed, "sampled": sampled}
    return schema.finish(curve, **schema.provenance(study), **settings)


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
