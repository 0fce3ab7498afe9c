"""Where a model falls below the ceiling: on which images, and at which places."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.density.calibrate import calibrate
from workbench.density.densities import densities
from workbench.io.export import to_table


def failures(scores: xr.Dataset, count: int = 10) -> pd.DataFrame:
    """The images on which each model falls furthest below the ceiling, worst first."""
    scores = schema.require(scores, ("loss",), "the result of score(study, maps, ceiling=fit)")
    table = to_table(scores[["loss", "ceiling_gain", "explained"]]).dropna(subset="loss")
    worst = table.sort_values("loss", ascending=False).groupby("model").head(count)
    columns = ["model", "image", "loss", "ceiling_gain", "explained"]
    return worst.sort_values("model", kind="stable")[columns].reset_index(drop=True)


def information_gain_maps(fit: xr.Dataset, maps: xr.DataArray) -> xr.DataArray:
    """Where a model loses against the ceiling: p_ceiling (log2 p_model - log2 p_ceiling), per pixel.

    The ceiling is the fit's locally cross-validated density. Negative values are places that people
    look at more than the model expects. Each picture sums to minus a divergence in bits.
    """
    ceiling, model = densities(schema.require_fit(fit), "local").clip(1e-30), calibrate(fit, maps)
    gain = (ceiling * np.log2(model / ceiling)).transpose(*model.dims).drop_attrs(deep=False)
    attrs: dict[str, Any] = {
        "long_name": "information gain over the ceiling",
        "units": "bit/px",
        "kind": "map",
    }
    return schema.finish(gain.rename("pixel_gain"), **schema.provenance(fit), **attrs)
