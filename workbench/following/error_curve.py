"""The cumulative distribution of a model's errors."""

import numpy as np
import xarray as xr

from workbench import schema
from workbench.following.metrics import METRICS


def error_curve(scores: xr.Dataset, metric: str = "distance") -> xr.DataArray:
    """The share of the samples whose error is at most each threshold.

    Parameters
    ----------
    scores
        From `score` or `baseline`.
    metric
        ``"distance"``, ``"min_distance"``, ``"angle"`` or ``"min_angle"``.

    Returns
    -------
    The ``share`` over 101 values of ``threshold``: from 0 to 1 for a distance, and from 0 to 180
    degrees for an angle.

    Examples
    --------
    >>> scores = wb.following.baseline(wb.following.simulate(20), "center")
    >>> wb.following.error_curve(scores).sel(threshold=0.25).item()
    0.25
    """
    schema.check_choice("metric", metric, METRICS)
    largest = 180 if "angle" in metric else 1
    thresholds = np.linspace(0, largest, 101)
    errors = np.sort(scores[metric].dropna("sample"))
    shares = np.searchsorted(errors, thresholds, side="right") / len(errors)
    return xr.DataArray(
        shares, {"threshold": thresholds}, name="share", attrs=schema.provenance(scores)
    )
