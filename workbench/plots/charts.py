"""Scores as charts."""

import textwrap
from itertools import cycle
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.plots.theme import (
    GREY,
    PALETTE,
    dots,
    framed,
    lines,
)

_NAMES = {
    "loss": "loss",
    "log_likelihood": "log-likelihood",
    "information_gain": "information gain",
    "explained": "share of the explainable gain",
}


def metric_label(metric: str) -> str:
    """A metric's name and unit, for an axis."""
    unit = schema.MEANINGS.get(metric, ("", "1"))[1]
    name = _NAMES.get(metric, "sAUC" if metric == "sauc" else metric.upper())
    return name if unit == "1" else f"{name} ({unit})"


def limits(*values: Any, margin: float = 0.06) -> tuple[float, float]:
    """A range that holds the finite values, with a margin."""
    joined = np.concatenate([np.ravel(part) for part in values], dtype=float)
    finite = joined[np.isfinite(joined)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)
    room = margin * (high - low) or 0.5
    return float(low - room), float(high + room)


def forest(
    table: pd.DataFrame,
    label: str,
    title: str,
    *,
    reference: float | None = None,
    size: tuple[int, int] = (360, 260),
) -> hv.Overlay:
    """Estimates with intervals, from the columns row, series, mean, low and high."""
    rows, series = list(pd.unique(table["row"])), list(pd.unique(table["series"]))
    drawn = []
    if reference is not None:
        drawn.append(
            lines(hv.Curve([(reference, -1), (reference, len(rows))]), GREY, 1.5, dashed=True)
        )
    for n, (name, colour) in enumerate(zip(series, cycle(PALETTE), strict=False)):
        own = table[table["series"] == name]
        nudge = 0.6 * (n - (len(series) - 1) / 2) / len(series)
        own = own.assign(
            place=pd.Index(rows).get_indexer(own["row"]) + nudge, row=own["row"].map(str)
        )
        bars = hv.Segments((own["low"], own["place"], own["high"], own["place"]))
        points = hv.Points(own, ["mean", "place"], ["row", "low", "high"], label=str(name))
        drawn += [lines(bars, colour), dots(points, colour, 8)]
    return framed(
        drawn,
        title,
        size,
        xlim=limits(table[["mean", "low", "high"]], [np.nan if reference is None else reference]),
        ylim=(-0.6, len(rows) - 0.4),
        invert_yaxis=True,
        yticks=list(enumerate(map(str, rows))),
        xlabel=label,
        ylabel="",
        legend="right" if len(series) > 1 else None,
    )


def with_interval(result: xr.Dataset, title: str) -> str:
    """A title that goes on to say which intervals the figure holds."""
    kinds = pd.unique(result["interval"].values.ravel()) if "interval" in result.coords else []
    return "\n".join([title, *(textwrap.fill(kind, 38) for kind in kinds)])
