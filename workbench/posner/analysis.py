"""Do the cells that a model finds salient speed, or slow, the response to a probe?"""

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from workbench import schema
from workbench.io.stimuli import PICTURE_SUFFIXES, match_names
from workbench.posner.cells import cell_scores
from workbench.posner.regression import Estimates, Trials, difference, holm, infer, regress, t_test

ALPHA = 0.05
MAX_SOAS = 20
_DIMS = ("model", "method", "soa")


def _require(trials: object, names: tuple[str, ...]) -> pd.DataFrame:
    if not isinstance(trials, xr.Dataset):
        raise ValueError(f"Expected the result of read_trials, but got a {type(trials).__name__}.")
    if missing := [name for name in names if name not in trials]:
        raise ValueError(
            f"The trials have no {' or '.join(missing)}. Name the column with "
            "read_trials(columns=)."
        )
    rows = pd.DataFrame(
        {name: trials[name].values for name in (*names, "soa") if name in trials}
    ).dropna()
    if rows.empty:
        raise ValueError(f"No trial is left. Excluded: {trials.attrs.get('excluded')}.")
    if "soa" in rows and rows["soa"].nunique() > MAX_SOAS:
        raise ValueError(
            f"There are {rows['soa'].nunique()} different SOAs. Name the column of planned ones "
            f"with read_trials(columns={{'soa': ...}})."
        )
    return rows


def trial_scores(
    trials: xr.Dataset, maps: xr.DataArray
) -> tuple[pd.DataFrame, xr.DataArray, np.ndarray]:
    """The usable rows, the cell scores of their images, and each row's position among those images."""
    rows = _require(trials, ("rt", "subject", "image", "soa", "cell"))
    scores = cell_scores(maps, trials.attrs.get("grid", (3, 3)))
    image, labels = pd.factorize(rows["image"])
    known = {str(label): label for label in scores["image"].values}
    names = match_names(list(map(str, labels)), known, "maps", PICTURE_SUFFIXES).values()
    return (
        rows,
        scores.sel(image=[known[n] for n in names]).transpose("image", "cell", "model", "method"),
        image,
    )


def validate(trials: xr.Dataset, maps: xr.DataArray, *, control_cell: bool = True) -> xr.Dataset:
    """Test whether reaction times follow each model's saliency of the probed cell.

    Parameters
    ----------
    trials
        From `read_trials` or `simulate`.
    maps
        From `predict` or `read_maps`, or their `cell_scores`, which are quicker to reuse.
    control_cell
        The centre cell is both the fastest and the most salient. Turn this off only to see that
        confound pass for an effect.

    Returns
    -------
    Over (model, method, soa): the ``slope`` in ms per SD of cell saliency, with its
    ``standard_error``, uncorrected 95% interval (``low``, ``high``) and Holm-corrected ``p_value``;
    the ``effect`` (facilitation, inhibition or none); and the paper's ``contrast`` of the most
    against the least salient cells. Over (model, method): the ``reversal`` of the slope from the
    shortest to the longest SOA. Over model: the ``variance_explained`` (the mean over methods), its
    ``rank``, and ``tied_with_best`` where the data cannot tell the two apart (``p_against_best``).

    The coordinate ``interval`` and the attribute ``sampled`` say what the tests generalise over.
    Where the data cannot support a slope's test, its interval and p-value are NaN and the
    coordinate ``reason`` says why. ``contrast_reason``, ``reversal_reason`` and ``ranking_reason``
    do so for the other tests.

    Notes
    -----
    xarray reserves ``sel(method=)``, so select with ``result.sel({"method": "mean"})``.

    Subjects and images are random factors. With one subject, the result holds for that subject
    alone. A model whose cell scores are the same on every image, as the centre bias's are, has no
    slope.
    """
    rows, scores, image = trial_scores(trials, maps)
    soa, soas = pd.factorize(rows["soa"], sort=True)
    cell = rows["cell"].to_numpy(int)
    coded = Trials(
        rows["rt"].to_numpy(float),
        pd.factorize(rows["subject"])[0],
        image,
        soa,
        cell * control_cell,
    )
    shape = scores.shape[2:]
    z = scores.values
    low, high = np.quantile(z, [1 / 3, 2 / 3], axis=1, keepdims=True)
    extremes = 0.5 * (z > high) - 0.5 * (z < low)

    # Both kinds of predictor go through one regression, to take the intercepts out only once.
    predictors = np.stack([z, extremes], axis=2)[image, cell]
    both, explained = regress(coded, predictors.reshape(len(rows), -1))
    slopes, contrasts = (_pick(both, kind, shape) for kind in range(2))
    reversals = difference(slopes, -1, 0)
    if len(soas) == 1:
        reversals = reversals._replace(reason=np.full(shape, "only one SOA"))

    found = infer(slopes)
    p_value = holm(found.p_value)
    direction = np.where(slopes.value < 0, "facilitation", "inhibition")
    values = {
        "slope": slopes.value,
        "standard_error": found.standard_error,
        "low": found.low,
        "high": found.high,
        "p_value": p_value,
        "p_uncorrected": found.p_value,
    }
    reasons = {"reason": found.reason}
    for name, estimates in (("contrast", contrasts), ("reversal", reversals)):
        found = infer(estimates)
        values |= {
            name: estimates.value,
            f"{name}_low": found.low,
            f"{name}_high": found.high,
            f"{name}_p_value": holm(found.p_value),
        }
        reasons[f"{name}_reason"] = found.reason
    values["effect"] = np.where(p_value < ALPHA, direction, "none").astype(object)
    ranking, reasons["ranking_reason"] = _rank(explained, shape)

    def labelled(arrays: dict[str, np.ndarray]) -> dict[str, tuple]:
        return {name: (_DIMS[: array.ndim], array) for name, array in arrays.items()}

    subjects = rows["subject"].nunique()
    sampled = "participants and images" if subjects > 1 else "images"
    coords = {
        "model": scores["model"].values,
        "method": scores["method"].values,
        "soa": np.asarray(soas),
        "interval": f"95% interval of the slope, over {sampled}",
    } | labelled({name: reason.astype(object) for name, reason in reasons.items()})
    counts = {"n_trials": len(rows), "n_subjects": subjects, "n_images": len(z)}
    return schema.finish(
        xr.Dataset(labelled(values | ranking), coords),
        **schema.provenance(trials) | counts,
        control_cell=int(control_cell),
        sampled=sampled,
    )


def _pick(both: Estimates, kind: int, shape: tuple[int, ...]) -> Estimates:
    """The slopes of one kind of predictor, over (model, method, soa)."""

    def pick(values: np.ndarray) -> np.ndarray:
        *clusters, _, soas = values.shape
        return values.reshape(*clusters, 2, *shape, soas)[..., kind, :, :, :]

    errors = [pick(part) for part in both.errors]
    return Estimates(pick(both.value), errors, both.seen, pick(both.freedom), pick(both.reason))


def _rank(explained: Estimates, shape: tuple[int, ...]) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each model's standing, and why it was not tested against the best (or "")."""

    def by_model(values: np.ndarray) -> np.ndarray:
        return values.reshape(*values.shape[:-1], 2, *shape)[..., 0, :, :].mean(axis=-1)

    share = by_model(explained.value)
    models = explained._replace(value=share, errors=[by_model(part) for part in explained.errors])
    # The data chose the best, so any pair could have been the one tested.
    first, second = np.triu_indices(len(share), 1)
    pairs = infer(difference(models, first, second))
    best = share.argmax()
    with_best = (first == best) | (second == best)
    p_against_best = np.insert(holm(pairs.p_value)[with_best], best, np.nan)
    own_reason = explained.reason.item() or "this model is the best"
    reason = np.insert(pairs.reason[with_best].astype(object), best, own_reason)
    ranking = {
        "variance_explained": share,
        "rank": stats.rankdata(-share, "min"),
        "p_against_best": p_against_best,
        "tied_with_best": ~(p_against_best < ALPHA),
    }
    return ranking, reason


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
