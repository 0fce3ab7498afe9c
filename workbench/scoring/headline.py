"""A result's main figure, in words."""

from collections import Counter

import xarray as xr

from workbench.scoring.summarize import summarize


def headline(fit: xr.Dataset) -> str:
    """A fit's headline in a sentence or two."""
    summary = summarize(fit)
    figure = summary.sel(metric="log_likelihood")
    text = fit.attrs.get("dataset", "study")
    if fit.attrs.get("simulated"):
        text += " (simulated)"
    text += f": {figure['mean']:.3f} bit/fixation"
    if figure["low"].notnull():
        sampled = summary.attrs["sampled"]
        text += f" (95% interval over {sampled} {figure['low']:.3f} to {figure['high']:.3f})"
    text += f", the mean of {figure['n_images'].item()} of {fit.sizes['image']} images."
    reasons = Counter(fit["reason"].fillna("no fixations").values)
    return text + "".join(f" {n} with {reason}." for reason, n in reasons.items() if reason)
