"""Figures of raw gaze and fixation detection."""

from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from workbench.events.spans import find_spans
from workbench.events.traces import Trace, require_gaze, traces
from workbench.plots.charts import limits
from workbench.plots.theme import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    VERMILION,
    dots,
    framed,
    lines,
    styled,
    titled,
)

_COLUMNS = 1500  # about twice the pixels that a trace is drawn on


def trace(
    gaze: xr.Dataset,
    trial: int = 0,
    *,
    seconds: tuple[float, float] = (0, 5),
    size: tuple[int, int] = (640, 200),
    **options: Any,
) -> hv.Overlay:
    """A stretch of one trial, with the file's fixations and those detected under `options`."""
    one = require_gaze(gaze).isel(trial=[trial])
    found, _ = traces(one)
    spans = find_spans(one, found, **options)[0], find_spans(one, found, "tracker")[0]
    return trace_figure(one, found[0], spans, seconds, size)


def trace_figure(
    one: xr.Dataset,
    trace: Trace,
    spans: tuple[np.ndarray, np.ndarray],
    seconds: tuple[float, float],
    size: tuple[int, int],
) -> hv.Overlay:
    """Draws one view's width on either side too, thinned so that no peak is lost."""
    origin, width = trace.time[0] if len(trace.time) else 0, seconds[1] - seconds[0]
    first, start, stop, end = np.searchsorted(
        trace.time, origin + 1000 * np.array([seconds[0] - width, *seconds, seconds[1] + width])
    )
    step = max(1, (end - first) // _COLUMNS)
    starts = np.arange(0, end - first, step)
    time = (trace.time[first:end][starts].repeat(2) - origin) / 1000
    drawn = []
    for name, values, colour in (("across", trace.x, BLUE), ("down", trace.y, ORANGE)):
        extremes = np.column_stack(
            [f.reduceat(values[first:end], starts) for f in (np.fmin, np.fmax)]
        )
        drawn.append(lines(hv.Curve((time, extremes.ravel()), label=name), colour, 1.2))
    low, high = limits(trace.x[start:stop][::step], trace.y[start:stop][::step])
    theirs = (
        "true"
        if one.attrs.get("simulated")
        else "coder"
        if one.attrs.get("format") == "Lund"
        else "tracker"
    )
    for name, own, colour, depth in (
        ("detected", spans[0], GREEN, 0.04),
        (theirs, spans[1], GREY, 0.12),
    ):
        edges = (
            trace.time[own[(own[:, 1] >= first) & (own[:, 0] < end)][: _COLUMNS * 10]] - origin
        ) / 1000
        level = np.full(len(edges), low - depth * (high - low))
        drawn.append(
            lines(hv.Segments((edges[:, 0], level, edges[:, 1], level), label=name), colour, 8)
        )
    title = titled(one, " ".join(str(one[name].item()) for name in ("subject", "image")))
    return framed(
        drawn,
        title,
        size,
        xlim=seconds,
        ylim=(low - 0.18 * (high - low), high),
        pan=True,
        xlabel="time (s)",
        ylabel="position (deg)",
        legend="right",
    )


def criterion(
    chosen: xr.Dataset, group: str | None = None, *, size: tuple[int, int] = (300, 200)
) -> hv.Overlay:
    """The criterion of `choose_window` over its grid, for one group, with the best window marked."""
    one = chosen.isel(group=0) if group is None else chosen.sel(group=group)
    values = one["criterion" if chosen.attrs["chosen_by"] == "sound" else "published_bic"].values
    excess = (values - np.fmin.reduce(values, axis=None)).T
    excess = np.log10(1e-3 + excess / (np.fmax.reduce(excess, axis=None) or 1))
    across, down = (one.indexes[name] for name in ("radius", "interval"))
    surface = hv.Image(excess[::-1], bounds=(-0.5, -0.5, len(across) - 0.5, len(down) - 0.5))
    best = hv.Points(
        [(across.get_loc(one["best_radius"].item()), down.get_loc(one["best_interval"].item()))]
    )
    surface = styled(
        surface,
        {"colorbar_opts": {"width": 10}},
        cmap="viridis_r",
        clim=(-3, 0),
        colorbar=True,
        clabel="log10 excess over the best",
    )
    return framed(
        [surface, dots(best, VERMILION, 11, edge=INK)],
        titled(
            chosen,
            f"Criterion for {one['group'].item()}" + ", best on the edge" * bool(one["on_edge"]),
        ),
        size,
        xlim=(-0.5, len(across) - 0.5),
        ylim=(-0.5, len(down) - 0.5),
        xticks=[(n, f"{v:g}") for n, v in enumerate(across)][::2],
        yticks=[(n, f"{v:g}") for n, v in enumerate(down)],
        xlabel="radius (deg)",
        ylabel="interval (ms)",
    )
