"""A dataset's figures from its images' scores."""

from collections import Counter

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema, stats

SCORES = (
    "log_likelihood",
    "information_gain",
    "explained",
    "explained_without_model",
    "loss",
    "auc",
    "sauc",
    "nss",
    "cc",
    "sim",
    "kl",
)
_SHARES = {"explained": "ceiling_gain", "explained_without_model": "ceiling_gain_without_model"}


def _metrics(scores: xr.Dataset) -> xr.DataArray:
    scores = schema.require(scores, ("n_fixations",), "a fit, or scores from ioc or score")
    values = scores[[name for name in SCORES if name in scores]].to_dataarray("metric")
    return values.transpose("image", ...).compute()


def summarize(
    scores: xr.Dataset, *, average: str = "images", within: str | None = None
) -> xr.Dataset:
    """The mean of each score over the images, with a 95% bootstrap interval.

    Parameters
    ----------
    scores
        A fit, or any result with scores over ``image``. Frames are resampled by whole clips.
    average
        ``"images"`` gives each image the same weight, and ``"fixations"`` each fixation.
    within
        A dimension, such as ``"variant"`` or ``"model"``, whose levels are compared on the same
        images. The intervals then leave out what an image adds to all levels (Cousineau and Morey).

    Returns
    -------
    ``mean``, ``low``, ``high`` and ``n_images``, the number of images that had a score, over
    ``metric`` and any other dimensions.
    """
    schema.check_choice("average", average, ("images", "fixations"))
    values = _metrics(scores)
    counts = (
        schema.over_images(scores)["n_fixations"].broadcast_like(values).transpose(*values.dims)
    )
    weights = counts.values if average == "fixations" else 1.0
    for share, gain in _SHARES.items():  # a ratio of means, since single images' ratios are wild
        if share in scores:
            factor = xr.where(
                values["metric"] == share, schema.over_images(scores)[gain].fillna(0), 1
            )
            weights = weights * factor.broadcast_like(values).transpose(*values.dims).values
    varying, widening = values, 1.0
    if within is not None:
        schema.check_choice("within", within, [dim for dim in scores.dims if dim != "image"])
        if (levels := values.sizes[within]) > 1:
            varying, widening = values - values.mean(within), np.sqrt(levels / (levels - 1))
    resampled = stats.bootstrap_means(varying.values, schema.clusters(values), weights)
    mean = stats.mean(values.values, weights)
    low, high = mean + widening * (stats.interval(resampled) - stats.mean(varying.values, weights))
    summary = _labelled(values, mean=mean, low=low, high=high)
    return schema.finish(summary, **schema.provenance(scores), average=average, within=within or "")


def compare(scores: xr.Dataset, baseline: str) -> xr.Dataset:
    """Compare each variant or model with the one called `baseline`, image by image.

    Returns
    -------
    The mean ``difference`` with its 95% interval (``low``, ``high``) and two-sided ``p_value``,
    from a paired bootstrap over images, uncorrected; ``median_gain``, the median difference as a
    share of the baseline's score; and ``share_improved``, the share of images with a higher score.
    """
    values = _metrics(scores).drop_sel(metric=list(_SHARES), errors="ignore")
    dims = [dim for dim in values.dims[2:] if baseline in values.indexes.get(dim, ())]
    if len(dims) != 1:
        choices = [label for dim in values.dims[2:] for label in values.indexes.get(dim, ())]
        raise ValueError(f"baseline must name one of {choices}, not {baseline!r}.")
    reference = values.sel({dims[0]: baseline}, drop=True)
    change = values.drop_sel({dims[0]: baseline}) - reference
    resampled = stats.bootstrap_means(change.values, schema.clusters(values))
    low, high = stats.interval(resampled)
    relative = (change / abs(reference).where(reference != 0)).values
    comparison = _labelled(
        change,
        difference=stats.mean(change.values),
        low=low,
        high=high,
        p_value=stats.p_value(resampled),
        median_gain=pd.DataFrame(relative.reshape(len(relative), -1))
        .median()
        .to_numpy()
        .reshape(low.shape),
        share_improved=stats.mean((change > 0).where(change.notnull()).values),
    )
    return schema.finish(comparison, **schema.provenance(scores), baseline=baseline)


def _labelled(values: xr.DataArray, **statistics: np.ndarray) -> xr.Dataset:
    counts = values.count("image")
    variables = {name: (counts.dims, statistic) for name, statistic in statistics.items()}
    return xr.Dataset(variables, counts.coords).assign(n_images=counts)


def describe(fit: xr.Dataset) -> str:
    """A fit's headline in a sentence or two."""
    figure = summarize(fit).sel(metric="log_likelihood")
    reasons = Counter(reason for reason in fit["reason"].values if reason)
    name = fit.attrs.get("dataset", "study") + " (simulated)" * bool(fit.attrs.get("simulated"))
    interval = f" (95% interval {figure['low']:.3f} to {figure['high']:.3f})"
    return (
        f"{name}: {figure['mean']:.3f} bit/fixation{interval * bool(figure['low'].notnull())}, "
        f"the mean of {figure['n_images'].item()} of {fit.sizes['image']} images."
        + "".join(f" {count} with {reason}." for reason, count in reasons.items())
    )
