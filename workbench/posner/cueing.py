"""The classic cueing effect: invalid less valid trials."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from workbench import schema
from workbench.posner.inference import holm, t_test
from workbench.posner.trials import _require


def cueing(trials: xr.Dataset) -> xr.Dataset:
    """The classic cueing effect at each SOA: invalid minus valid, in ms.

    Returns ``median_rt`` of all trials over (soa, validity), and over soa the ``cueing_effect``
    (the mean of the subjects' differences of medians) with its 95% t interval and Holm-corrected
    ``p_value``. A negative effect is inhibition of return. Where there is no test, the interval and
    p-value are NaN and the coordinate ``reason`` says why.

    Notes
    -----
    The median of a few skewed times is too high on average, and invalid trials are usually the
    fewer. So a subject's two medians are taken at the same number of trials: that of the commoner
    kind is the mean median of all its subsets of that size.
    """
    rows = _require(trials, ("rt", "subject", "validity"))
    rows = rows.assign(soa=rows.get("soa", 0.0))[rows["validity"] != "other"]
    if not {"valid", "invalid"} <= set(rows["validity"].unique()):
        raise ValueError("The cueing effect needs both valid and invalid trials.")
    soa, soas = pd.factorize(rows["soa"], sort=True)
    differences = _median_differences(rows, soa)
    count = np.isfinite(differences).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(differences, axis=1) / count
        variance = np.nansum((differences - mean[:, None]) ** 2, axis=1) / (count - 1)
        error = np.sqrt(variance / count)
    reason = np.where(count < 2, "fewer than 2 participants have valid and invalid trials", "")
    found = t_test(mean, error, count - 1, reason)
    pooled = rows.groupby(["soa", "validity"])["rt"].median().unstack()
    variables = {
        "cueing_effect": ("soa", mean),
        "low": ("soa", found.low),
        "high": ("soa", found.high),
        "p_value": ("soa", holm(found.p_value)),
        "n_subjects": ("soa", count),
        "median_rt": (("soa", "validity"), pooled.to_numpy()),
    }
    coords = {
        "soa": np.asarray(soas),
        "validity": pooled.columns.to_numpy(object),
        "interval": "95% interval of the paired difference, over participants",
        "reason": ("soa", found.reason.astype(object)),
    }
    return schema.finish(
        xr.Dataset(variables, coords), **schema.provenance(trials), sampled="participants"
    )


def _median_differences(rows: pd.DataFrame, soa: np.ndarray) -> np.ndarray:
    """Invalid less valid over (soa, subject), at equal numbers of trials; NaN without both."""
    subject, subjects = pd.factorize(rows["subject"])
    kind = pd.Index(["valid", "invalid"]).get_indexer(rows["validity"])
    cued = kind >= 0
    shape = (soa.max() + 1, len(subjects), 2)
    group = np.ravel_multi_index((soa[cued], subject[cued], kind[cued]), shape)
    rt = rows["rt"].to_numpy(float)[cued]
    order = np.lexsort((rt, group))
    group, rt = group[order], rt[order]
    counts = np.bincount(group, minlength=np.prod(shape))
    fewer = counts.reshape(shape).min(axis=-1)

    # Each time's chance of being the lower, or the upper, middle one of a subset of that size.
    size = np.maximum(fewer, 1).ravel()[group // 2]
    faster = np.arange(len(group)) - np.searchsorted(group, group)
    below = np.array([(size - 1) // 2, size // 2])
    chance = stats.betabinom.pmf(faster - below, counts[group] - size, below + 1, size - below)
    medians = np.bincount(group, chance.mean(axis=0) * rt, len(counts)).reshape(shape)
    return np.where(fewer > 0, medians[..., 1] - medians[..., 0], np.nan)
