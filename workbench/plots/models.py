"""Figures of saliency models."""

import holoviews as hv
import xarray as xr

from workbench import schema
from workbench.io.pixels import select_image
from workbench.plots import layers
from workbench.plots.charts import forest, metric_label, with_interval
from workbench.plots.over_stimulus import over_stimulus
from workbench.plots.theme import titled
from workbench.scoring.summarize import summarize


def pixel_gain(
    study: xr.Dataset,
    gains: xr.DataArray,
    image: str | None = None,
    *,
    title: str | None = None,
    width: int = 560,
    axes: bool = True,
) -> hv.Overlay:
    """One image with a model's `information_gain_maps`. Red is where people look more than expected."""
    one = select_image(study, image)
    across, down = schema.image_sizes(one)[0]
    values = schema.for_images(gains, one, "gains").values[0, ..., :down, :across]
    if values.ndim != 2:
        raise ValueError("Pick one model with gains.sel(model=...).")
    return over_stimulus(one, [layers.gain_layer(values)], width, title=title, axes=axes)


def leaderboard(
    scores: xr.Dataset, metric: str = "information_gain", *, size: tuple[int, int] = (360, 220)
) -> hv.Overlay:
    """The models from best to worst. With a ceiling, it is the dashed line for the information gain."""
    scores = scores if "model" in scores.dims else scores.expand_dims("model")
    summary = summarize(scores)
    schema.check_choice("metric", metric, summary.indexes["metric"])
    table = (
        summary.sel(metric=metric)
        .to_dataframe()
        .sort_values("mean", ascending=metric in ("kl", "loss"))
    )
    ceiling = {"explained": 1.0, "loss": 0.0}.get(metric)
    if metric == "information_gain" and "ceiling_gain" in scores:
        ceiling = float(scores["ceiling_gain"].mean())
    title = titled(scores, "Models" if ceiling is None else "Models, and the ceiling (dashed)")
    return forest(
        table.assign(row=table.index, series=""),
        metric_label(metric),
        with_interval(summary, title),
        reference=ceiling,
        size=size,
    )
