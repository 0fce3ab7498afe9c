"""Figures of inter-observer consistency."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.plots.charts import limits, metric_label, with_interval
from workbench.plots.theme import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    dots,
    framed,
    lines,
    styled,
    titled,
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
