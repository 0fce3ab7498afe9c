"""Do the cells that a model finds salient speed, or slow, the response to a probe?"""

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from workbench import schema
from workbench.io.stimuli import PICTURE_SUFFIXES, match_names
from workbench.posner.cells import cell_scores
from workbench.posner.regression import Estimates, Trials, holm, infer, regress

ALPHA = 0.05
MAX_SOAS = 20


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
    names = match_names(list(labels), known, "maps", PICTURE_SUFFIXES).values()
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
    ``rank``, and ``tied_with_best`` where the data cannot tell the two apart.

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
    models, methods = shape = scores.shape[2:]
    z = scores.values
    low, high = np.quantile(z, [1 / 3, 2 / 3], axis=1, keepdims=True)
    extremes = 0.5 * (z > high) - 0.5 * (z < low)

    slopes, explained = regress(coded, z[image, cell].reshape(len(rows), -1))
    contrasts, _ = regress(coded, extremes[image, cell].reshape(len(rows), -1))
    reversals = Estimates(*(part[..., -1] - part[..., 0] for part in slopes))
    variables = {}
    for name, estimates in (("slope", slopes), ("contrast", contrasts), ("reversal", reversals)):
        found = infer(coded, estimates)
        found |= {"p_uncorrected": found["p_value"], "p_value": holm(found["p_value"])}
        prefix, dims = (
            f"{name}_" * (name != "slope"),
            ("model", "method", "soa")[: estimates.value.ndim + 1],
        )
        wanted = found if name == "slope" else ("low", "high", "p_value")
        for key, values in (
            {name: estimates.value} | {prefix + key: found[key] for key in wanted}
        ).items():
            variables[key] = dims, values.reshape(*shape, *values.shape[1:])
    direction = np.where(variables["slope"][1] < 0, "facilitation", "inhibition")
    variables["effect"] = (
        variables["slope"][0],
        np.where(variables["p_value"][1] < ALPHA, direction, "none").astype(object),
    )

    share, influence = (
        part.reshape(*part.shape[:-1], models, methods).mean(axis=-1) for part in explained
    )
    best = share.argmax()
    p_against_best = holm(
        infer(coded, Estimates(share - share[best], influence - influence[:, [best]]))["p_value"]
    )
    ranking = {
        "variance_explained": share,
        "rank": stats.rankdata(-share, "min"),
        "p_against_best": p_against_best,
        "tied_with_best": ~(p_against_best < ALPHA),
    }
    variables |= {name: (("model",), values) for name, values in ranking.items()}
    coords = {
        "model": scores["model"].values,
        "method": scores["method"].values,
        "soa": np.asarray(soas),
    }
    counts = {"n_trials": len(rows), "n_subjects": rows["subject"].nunique(), "n_images": len(z)}
    return schema.finish(
        xr.Dataset(variables, coords),
        **schema.provenance(trials) | counts,
        control_cell=int(control_cell),
    )


def cueing(trials: xr.Dataset) -> xr.Dataset:
    """The classic cueing effect at each SOA: invalid minus valid, in ms.

    Returns ``median_rt`` of all trials over (soa, validity), and over soa the ``cueing_effect``
    (the mean of the subjects' differences of medians) with its 95% t interval and Holm-corrected
    ``p_value``. A negative effect is inhibition of return.
    """
    rows = _require(trials, ("rt", "subject", "validity"))
    rows = rows.assign(soa=rows.get("soa", 0.0))[rows["validity"] != "other"]
    if not {"valid", "invalid"} <= set(rows["validity"]):
        raise ValueError("The cueing effect needs both valid and invalid trials.")
    medians = rows.groupby(["soa", "subject", "validity"])["rt"].median().unstack()
    effects = (medians["invalid"] - medians["valid"]).groupby("soa").agg(["mean", "sem", "count"])
    mean, error, freedom = effects["mean"], effects["sem"], effects["count"] - 1
    reach, p_value = stats.t.ppf(0.975, freedom) * error, 2 * stats.t.sf(abs(mean / error), freedom)
    table = pd.DataFrame(
        {
            "cueing_effect": mean,
            "low": mean - reach,
            "high": mean + reach,
            "p_value": holm(p_value),
            "n_subjects": effects["count"],
        }
    )
    pooled = rows.groupby(["soa", "validity"])["rt"].median().to_xarray()
    return schema.finish(table.to_xarray().assign(median_rt=pooled), **schema.provenance(trials))
