"""Lay a figure's layers over the picture that people saw."""

import holoviews as hv
import xarray as xr

from workbench import schema
from workbench.plots import layers
from workbench.plots.theme import framed, titled


def over_stimulus(
    one: xr.Dataset,
    drawn: list[hv.Element],
    width: int,
    *,
    title: str | None = None,
    muted: bool = True,
    axes: bool = True,
    legend: str | None = None,
) -> hv.Overlay:
    """Put layers over a one-image study's picture, at most `width` wide and 3/4 of that high."""
    across, down = schema.image_sizes(one)[0].tolist()
    location = str(one["stimulus"].values[0]) if "stimulus" in one.coords else ""
    scale = min(width / across, 0.75 * width / down)
    return framed(
        [layers.backdrop(location, across, down, muted=muted), *drawn],
        titled(one, str(one["image"].values[0]) if title is None else title),
        (max(1, round(across * scale)), max(1, round(down * scale))),
        xlim=(0, across),
        ylim=(0, down),
        invert_yaxis=True,
        legend=legend,
        **({} if axes else {"xaxis": None, "yaxis": None}),
    )
