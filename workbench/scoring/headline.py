"""A result's main figure, in words."""

from collections import Counter

import xarray as xr

from workbench import schema
from workbench.scoring.summarize import summarize


def headline(fit: xr.Dataset) -> str:
    """A fit's main figure, in a sentence or two.

    Parameters
    ----------
    fit
        From `fit`.

    Returns
    -------
    The mean log-likelihood with its interval, and how many images had no score and why.

    Examples
    --------
    >>> print(wb.headline(wb.fit(wb.simulate_study(5))))
    simulation (simulated): ... bit/fixation (95% interval over images ...), the mean of 5 of 5 images.
    """
    names = ["reason", "n_fixations"]
    fit = schema.require(schema.require_fit(fit), names, "the whole result of fit(study)")
    summary = summarize(fit[["log_likelihood", "n_fixations"]])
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
