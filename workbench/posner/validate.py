"""Do the cells that a model finds salient speed, or slow, the response to a probe?"""

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from workbench import schema
from workbench.posner.inference import Estimates, difference, holm, infer
from workbench.posner.regression import Trials, regress
from workbench.posner.trials import trial_scores

ALPHA = 0.05
_DIMS = ("model", "method", "soa")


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
