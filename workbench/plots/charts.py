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
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALETTE,
    dots,
    framed,
    lines,
    styled,
    titled,
)
from workbench.scoring.summarize import summarize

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


def per_image_gain(
    scores: xr.Dataset,
    before: str,
    after: str,
    metric: str = "log_likelihood",
    *,
    highlight: str | None = None,
    size: tuple[int, int] = (360, 260),
) -> hv.Overlay:
    """Each image's gain from one variant, step or model to another, against its score before."""
    table = gain_table(scores, before, after, metric).reset_index()
    points = hv.Points(table, ["before", "gain"], ["image"], label="images")
    marked = hv.Points(
        table[table["image"] == highlight], ["before", "gain"], ["image"], label="marked"
    )
    across = limits(table["before"])
    zero = lines(hv.Curve([(across[0], 0), (across[1], 0)]), GREY, 1.5, dashed=True)
    return framed(
        [zero, dots(points, BLUE, 6, alpha=0.7), dots(marked, ORANGE, 11, edge=INK)],
        titled(scores, f"{after} − {before}"),
        size,
        xlim=across,
        ylim=limits(table["gain"], [0]),
        xlabel=f"{before}: {metric_label(metric)}",
        ylabel="gain (bit/fixation)" if "bit" in metric_label(metric) else "gain",
    )


def gain_table(scores: xr.Dataset, before: str, after: str, metric: str) -> pd.DataFrame:
    """Each image's score under `before`, and its gain under `after`."""
    if scores[metric].ndim != 2:
        raise ValueError(
            f"Select until one dimension is left beside image, not {scores[metric].dims}."
        )
    table = scores[metric].transpose("image", ...).to_pandas()
    schema.check_names("before and after", (before, after), table.columns)
    return pd.DataFrame({"before": table[before], "gain": table[after] - table[before]})


def weights(fit: xr.Dataset) -> hv.Overlay:
    """The distribution of each component's weight over the images."""
    table = schema.require_fit(fit)["weight"].dropna("image", how="all").fillna(0).to_pandas()
    edges = np.linspace(-4, 0, 41)
    counts = {name: np.histogram(np.log10(table[name].clip(1e-4, 1)), edges)[0] for name in table}
    drawn = [
        lines(hv.Curve((edges.repeat(2), np.pad(count.repeat(2), 1)), label=name), colour)
        for (name, count), colour in zip(counts.items(), PALETTE, strict=False)
    ]
    return framed(
        drawn,
        titled(fit, "Mixture weights"),
        (420, 220),
        xticks=[(power, f"{10.0**power:g}") for power in range(-4, 1)],
        xlabel="weight",
        ylabel="images",
        legend="right",
    )


def band(x: Any, low: Any, high: Any, colour: str) -> hv.Area:
    """An interval along a curve."""
    area = hv.Area((x, low, high), vdims=["low", "high"])
    return styled(area, {"line_width": 0}, {"linewidth": 0}, color=colour, alpha=0.2)


def observers(curve: xr.Dataset) -> hv.Overlay:
    """The result of `observer_curve`: measured points, the fitted curve, and its limit."""
    count = curve["observers"].values
    x = np.log2(count)
    return framed(
        [
            band(x, curve["low"].values, curve["high"].values, BLUE),
            lines(hv.Curve((x, curve["extrapolated"].values), label="extrapolated"), BLUE),
            lines(
                hv.Curve((x[[0, -1]], [float(curve["limit"])] * 2), label="limit"),
                GREY,
                dashed=True,
            ),
            dots(
                hv.Points(
                    (x, curve["log_likelihood"].values, count), vdims="observers", label="measured"
                ),
                INK,
                7,
            ),
        ],
        with_interval(curve, titled(curve, "The ceiling against the number of observers")),
        (420, 260),
        xticks=[(power, str(2**power)) for power in range(int(x[-1]) + 1)],
        xlabel="observers",
        ylabel=metric_label("log_likelihood"),
        legend="bottom_right",
    )


def over_time(
    scores: xr.Dataset,
    video: str | None = None,
    metric: str = "log_likelihood",
    *,
    now: float | None = None,
    size: tuple[int, int] = (560, 160),
) -> hv.Overlay:
    """A score over the frames of one video (by default the first); `now` marks a time in ms."""
    scores = schema.require(scores, ("video", "time", metric), "a fit or scores of video frames")
    videos = scores["video"].values
    video = videos[0] if video is None else video
    schema.check_choice("video", video, pd.unique(videos))
    time, values = (scores[name].values[videos == video] for name in ("time", metric))
    vertical = limits(values)
    cursor = hv.Curve(([np.nan if now is None else now] * 2, vertical), label="now")
    return framed(
        [lines(hv.Curve((time, values), label="score"), BLUE, 1.5), lines(cursor, ORANGE)],
        titled(scores, f"{video}: {metric_label(metric)}"),
        size,
        xlim=limits(time, margin=0.01),
        ylim=vertical,
        xlabel="time (ms)",
        ylabel="",
    )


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
