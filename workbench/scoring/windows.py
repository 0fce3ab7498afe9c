"""Consistency within windows of time, and with fewer observers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import parallel, schema, stats
from workbench.density import folds
from workbench.density.cache import cached_fit
from workbench.density.fitting import fit
from workbench.scoring.consistency import METRICS, categories, ioc, values_of
from workbench.scoring.variants import stack_scores

_EXPONENTS = np.linspace(0.3, 1.5, 49)
_SHARES = (0.8, 0.9, 0.95)


def _only(study: xr.Dataset, kept: np.ndarray) -> xr.Dataset:
    return study.assign(x=study["x"].where(kept))


def ioc_over_time(
    study: xr.Dataset,
    by: str = "order",
    bins: Sequence[float] = (1, 2, 3, 4, 5, 6, 7, 8),
    *,
    metrics: Iterable[str] = METRICS,
    **options: Any,
) -> xr.Dataset:
    """How well observers agree within each window, from a separate fit to that window's fixations.

    Parameters
    ----------
    study
        From `read_fixations` or `load_dataset`.
    by, bins
        ``"order"`` (the fixation number) or ``"onset"`` (ms), and the windows' edges. A window is
        labelled by its start. A study without onsets takes the sum of the earlier durations.
    metrics
        As in `ioc`.
    **options
        For `fit`.

    Notes
    -----
    A window with fewer fixations scores lower for that reason alone, so use windows of like size.
    """
    study = schema.require_study(study)
    windows, labels = categories(values_of(study, by), bins)
    results = parallel.in_steps(
        lambda window: ioc(fit(_only(study, windows == window), **options), metrics=metrics),
        {f"{by} {start:g}": window for window, start in enumerate(labels)},
    )
    return stack_scores(results, labels.rename(by), study)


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
    share of the ``limit``, with ``needed_low`` and ``needed_high``. Intervals are 95%, from
    resampling images; they take the curve's form as given.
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
        thinned = fit(_only(study, kept), center_bias=whole.get("center_bias"), **options)
        # Comparing the same fixations removes the luck of who was drawn.
        change = thinned["fixation_log_likelihood"] - whole["fixation_log_likelihood"]
        return (whole["log_likelihood"] + change.mean("fixation")).values

    draws = {f"{n} observers, draw {draw + 1}": n for n in counts for draw in range(repeats)}
    bits = np.reshape(parallel.in_steps(thinned_score, draws), (len(counts), repeats, -1)).mean(1).T
    bits[available <= most] = np.nan

    planned = np.union1d(counts, np.geomspace(most, 20 * most, 14).round().astype(int))
    means = np.vstack(
        [np.nanmean(bits, axis=0), stats.bootstrap_means(bits, schema.clusters(study))]
    )
    limit, scale, exponent = (part[:, None] for part in _power_law(counts[1:], means[:, 1:]))
    curves = limit - scale * planned**-exponent
    shortfall = (1 - np.array(_SHARES)) * np.where(limit > 0, limit, np.nan)
    needed = np.ceil((np.maximum(scale, 1e-9) / shortfall) ** (1 / exponent))
    result = xr.Dataset(
        {
            "log_likelihood": xr.DataArray(means[0], {"observers": counts}).reindex(
                observers=planned
            ),
            **_with_interval(("extrapolated", "low", "high"), "observers", curves),
            **_with_interval(("observers_needed", "needed_low", "needed_high"), "share", needed),
            "limit": limit[0, 0],
            "exponent": exponent[0, 0],
        },
        {"observers": planned, "share": list(_SHARES)},
    )
    return schema.finish(result, **schema.provenance(study), repeats=repeats, seed=seed)


def _with_interval(names: Sequence[str], dim: str, values: np.ndarray) -> dict[str, tuple]:
    parts = values[0], *stats.interval(values[1:])
    return {name: (dim, part) for name, part in zip(names, parts, strict=True)}


def _power_law(counts: np.ndarray, means: np.ndarray) -> tuple[np.ndarray, ...]:
    """The limit, scale and exponent for each row. Larger counts are less noisy, and weigh more."""
    weight = np.sqrt(counts)
    designs = np.stack(
        [np.ones((len(_EXPONENTS), len(counts))), -(counts ** -_EXPONENTS[:, None])], axis=-1
    )
    designs, targets = designs * weight[:, None], (means * weight).T
    solutions = np.linalg.pinv(designs) @ targets
    best = ((designs @ solutions - targets) ** 2).sum(axis=1).argmin(axis=0)
    return *solutions[best, :, np.arange(len(means))].T, _EXPONENTS[best]
