"""The distribution of errors."""

import numpy as np
import xarray as xr

from workbench import schema
from workbench.following.score import METRICS


def error_curve(scores: xr.Dataset, metric: str = "distance") -> xr.DataArray:
    """The share of the samples whose error is at most each ``threshold``."""
    schema.check_choice("metric", metric, METRICS)
    thresholds, errors = (
        np.linspace(0, 180 if "angle" in metric else 1, 101),
        np.sort(scores[metric].dropna("sample")),
    )
    shares = np.searchsorted(errors, thresholds, "right") / len(errors)
    return xr.DataArray(
        shares, {"threshold": thresholds}, name="share", attrs=schema.provenance(scores)
    )
