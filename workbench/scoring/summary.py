"""A dataset's figures from its images' scores."""

from collections import Counter

import xarray as xr

from workbench import schema, stats

SCORES = ("log_likelihood",)


def summarize(scores: xr.Dataset, *, average: str = "images") -> xr.Dataset:
    """The mean of each score over the images, with a 95% bootstrap interval.

    Parameters
    ----------
    scores
        A fit, or any result with scores over ``image``.
    average
        ``"images"`` gives each image the same weight, and ``"fixations"`` each fixation.

    Returns
    -------
    ``mean``, ``low``, ``high`` and ``n_images``, the number of images that had a score, over
    ``metric``.
    """
    schema.check_choice("average", average, ("images", "fixations"))
    scores = schema.require(scores, ("n_fixations",), "a fit or a table of scores")
    values = scores[[name for name in SCORES if name in scores]].to_dataarray("metric").compute()
    weights = scores["n_fixations"].values if average == "fixations" else None
    mean, low, high = xr.apply_ufunc(
        lambda column: stats.mean_interval(column, weights),
        values,
        input_core_dims=[["image"]],
        output_core_dims=[[], [], []],
        vectorize=True,
    )
    summary = {"mean": mean, "low": low, "high": high, "n_images": values.count("image")}
    return schema.finish(xr.Dataset(summary), **schema.provenance(scores), average=average)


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
