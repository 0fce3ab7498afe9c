"""The images at the ends of each parameter's range."""

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema


def extreme_images(fit: xr.Dataset, count: int = 3) -> pd.DataFrame:
    """The images with the lowest and highest value of each parameter. Bandwidths are in degrees."""
    fit = schema.require_fit(fit)
    values = fit["weight"].to_pandas().add_prefix("weight_")
    for name in ("alpha", "pilot_bandwidth", "bandwidth"):
        values.insert(
            0, name, fit[name].values / (1 if name == "alpha" else schema.px_per_degree(fit))
        )
    ends = {
        (name, end): pick(column.dropna(), count)
        for name, column in values.items()
        for end, pick in (("lowest", pd.Series.nsmallest), ("highest", pd.Series.nlargest))
        if np.isfinite(column).any()
    }
    return pd.concat(ends, names=["parameter", "end"]).rename("value").reset_index()
