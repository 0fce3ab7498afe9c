"""Inter-observer consistency: how well the other observers predict each fixation."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.consistency.held_out import fixation_metrics
from workbench.density.center_bias import baseline_grids, center_bias_at
from workbench.density.unpack import FittedImage, model_inputs, unpack
from workbench.runtime import chunks
from workbench.scoring.participants import observers_code, viewer_coords

METRICS = ("log_likelihood", "information_gain", "auc", "nss")


def ioc(
    fit: xr.Dataset,
    *,
    by: str | None = None,
    bins: Sequence[float] | None = None,
    metrics: Iterable[str] = METRICS,
    held_out: bool = True,
) -> xr.Dataset:
    """Each image's inter-observer consistency, from the folds of a fit.

    Parameters
    ----------
    fit
        From `fit`. Each fixation is scored by the density that left it out.
    by
        A variable of the fixations, such as ``"subject"``, ``"order"`` or ``"onset"``, which
        becomes a further dimension. The densities still come from all of the others' fixations; for
        densities from one window alone, see `ioc_over_time`.
    bins
        Edges that divide a numeric `by` into windows, each including its start.
    metrics
        Any of ``"log_likelihood"`` (over uniform), ``"information_gain"`` (over the centre bias),
        ``"auc"`` and ``"nss"``.
    held_out
        False scores the pooled density on its own fixations. That upper estimate overfits, and is
        only for contrast.

    Returns
    -------
    The metrics and ``n_fixations`` over ``image``. `summarize` gives the dataset's figures. With
    `by`, coordinates over ``viewer`` keep each participant's part, for `summarize` and `compare`.
    """
    metrics = schema.check_names("A metric", metrics, METRICS)
    fit = schema.require(schema.require_fit(fit), ("fixation_log_likelihood",), "a whole fit")
    images, fixations = unpack(fit)
    scores = {
        "log_likelihood": fit["fixation_log_likelihood"].values[fixations.image, fixations.slot]
    }
    if not held_out or {"auc", "nss"} & set(metrics):
        leave_out = "nothing" if not held_out else fit.attrs.get("validation", "loso")
        measures = [partial(_score_image, image, leave_out) for image in images]
        parts = chunks.measure_maps(measures, *model_inputs(fit), stage="Scoring folds")
        bits, scores["auc"], scores["nss"] = np.hstack(parts)
        scores |= {} if held_out else {"log_likelihood": bits}
    if "information_gain" in metrics:
        grids = baseline_grids(fit, fixations)
        baseline = center_bias_at(grids, fixations, schema.image_sizes(fit))
        scores["information_gain"] = scores["log_likelihood"] - np.log2(baseline)

    codes, labels = np.zeros(len(fixations.image), int), pd.Index([0])
    if by is not None:
        codes, labels = schema.categories(
            schema.values_of(fit, by)[fixations.image, fixations.slot], bins
        )
    shape, kept = (len(images), len(labels)), codes >= 0
    cell = (fixations.image * len(labels) + codes)[kept]
    counts = np.bincount(cell, minlength=np.prod(shape)).reshape(shape)
    dims = ("image", by or "all")
    means = {
        name: (
            dims,
            np.bincount(cell, scores[name][kept], counts.size).reshape(shape)
            / np.where(counts, counts, np.nan),
        )
        for name in metrics
    }
    result = xr.Dataset(means | {"n_fixations": (dims, counts)}, schema.image_coords(fit))
    result = result.assign_coords({by: labels}) if by else result.squeeze("all")
    if by is None:
        result.coords["observer_set"] = observers_code(fixations.subjects)
    else:
        subject = np.array(fixations.subjects, object)[fixations.subject]
        rows = pd.DataFrame(scores | {"image": fixations.image, "level": codes, "subject": subject})
        result = result.assign_coords(viewer_coords(rows[kept], metrics, by, shape))
    settings = {
        key: fit.attrs[key]
        for key in ("kernel", "parameters", "validation", "components")
        if key in fit.attrs
    }
    settings |= {} if held_out else {"validation": "upper"}
    return schema.finish(result, **schema.provenance(fit), **settings)


def _score_image(image: FittedImage, leave_out: str, *model: np.ndarray) -> np.ndarray:
    scores = np.full((3, len(image.position)), np.nan)
    image = image.guided(*model)
    if not (pooled := image.density()):
        return scores
    if leave_out == "nothing":
        return fixation_metrics(pooled, image.position, image.guide)
    if leave_out == "lofo":
        for n, position in enumerate(image.position):
            others = pooled._replace(points=np.delete(pooled.points, n, axis=1).copy())
            scores[:, [n]] = fixation_metrics(others, position[None], image.guide)
        return scores
    for fold in np.unique(image.fold):
        own = image.fold == fold
        scores[:, own] = fixation_metrics(
            image.density(fold) or pooled, image.position[own], image.guide
        )
    return scores
