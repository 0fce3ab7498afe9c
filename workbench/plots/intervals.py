"""Means and differences with their intervals."""

import holoviews as hv
import xarray as xr

from workbench import schema
from workbench.plots.charts import forest, metric_label, with_interval
from workbench.plots.theme import (
    titled,
)


def intervals(
    summary: xr.Dataset, metric: str = "log_likelihood", *, size: tuple[int, int] = (360, 260)
) -> hv.Overlay:
    """The means and intervals from `summarize`, or the differences from `compare`.

    The last dimension runs down the side, and any others are told apart by colour.
    """
    schema.check_choice("metric", metric, summary.indexes["metric"])
    paired = "difference" in summary
    one = summary.sel(metric=metric, drop=True).rename({"difference": "mean"} if paired else {})
    one = one if one.dims else one.expand_dims(dataset=[summary.attrs.get("dataset", "")])
    *others, side = one["mean"].dims
    table = one[["mean", "low", "high"]].to_dataframe().reset_index()
    series = table[others].astype(str).agg(", ".join, axis=1) if others else ""
    title = f"Gain over {summary.attrs['baseline']}" if paired else "Means"
    return forest(
        table.assign(row=table[side], series=series),
        metric_label(metric),
        with_interval(summary, titled(summary, title)),
        reference=0 if paired else None,
        size=size,
    )
