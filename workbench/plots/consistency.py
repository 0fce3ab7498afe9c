"""Figures of inter-observer consistency: by image, and by number of observers."""

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.plots.charts import limits, metric_label, with_interval, wrapped
from workbench.plots.theme import BLUE, GREY, INK, ORANGE, band, dots, framed, lines, titled


def per_image_gain(
    scores: xr.Dataset,
    before: str,
    after: str,
    metric: str = "log_likelihood",
    *,
    highlight: str | None = None,
    size: tuple[int, int] = (360, 260),
) -> hv.Overlay:
    """Each image's gain from one variant, step or model to another, against its score before.

    Parameters
    ----------
    scores
        From `ioc_variants`, `ladder` or `score`, with one dimension beside ``image``.
    before, after
        Two labels of that dimension. The gain is `after` minus `before`.
    metric
        One of the scores.
    highlight
        An image to mark.
    size
        The width and height inside the axes, in screen pixels.

    Returns
    -------
    A point for each image, and a dashed line at no gain.

    Examples
    --------
    >>> scores = wb.ioc_variants(wb.simulate_study(4, 5), ["baseline", "default"])
    >>> figure = wb.plots.per_image_gain(scores, "baseline", "default", highlight="simulated-03")
    >>> len(figure.Points.Images), figure.Points.Marked["image"].tolist()
    (4, ['simulated-03'])
    """
    if scores[metric].ndim != 2:
        raise ValueError(
            f"Select until one dimension is left beside image, not {scores[metric].dims}."
        )
    values = scores[metric].transpose("image", ...).to_pandas()
    schema.check_names("before and after", (before, after), values.columns)
    table = pd.DataFrame({"before": values[before], "gain": values[after] - values[before]})
    table = table.reset_index()

    points = hv.Points(table, ["before", "gain"], ["image"], label="images")
    marked = points.clone(table[table["image"] == highlight], label="marked")
    left, right = limits(table["before"])
    zero = lines(hv.Curve([(left, 0), (right, 0)]), GREY, 1.5, dashed=True)
    return framed(
        [zero, dots(points, BLUE, 6, alpha=0.7), dots(marked, ORANGE, 11, edge=INK)],
        wrapped(titled(scores, f"{after} − {before}"), width=size[0]),
        size,
        xlim=(left, right),
        ylim=limits(table["gain"], 0),
        xlabel=f"{before}: {metric_label(metric)}",
        ylabel="gain (bit/fixation)" if "bit" in metric_label(metric) else "gain",
    )


def observers(curve: xr.Dataset) -> hv.Overlay:
    """How the ceiling rises with the number of observers.

    Parameters
    ----------
    curve
        From `observer_curve`.

    Returns
    -------
    The measured points, the fitted curve with its interval, and its limit as a dashed line. Each
    step along the axis doubles the number of observers.

    Examples
    --------
    >>> figure = wb.plots.observers(wb.observer_curve(wb.simulate_study(4, 8)))
    >>> [layer.label for layer in figure if layer.label]
    ['extrapolated', 'limit', 'measured']
    """
    counts = curve["observers"].values
    x = np.log2(counts)
    limit = float(curve["limit"])
    interval = hv.Area((x, curve["low"].values, curve["high"].values), vdims=["low", "high"])
    fitted = hv.Curve((x, curve["extrapolated"].values), label="extrapolated")
    level = hv.Curve([(x[0], limit), (x[-1], limit)], label="limit")
    measured = hv.Points(
        (x, curve["log_likelihood"].values, counts), vdims="observers", label="measured"
    )
    drawn = [
        band(interval, BLUE, alpha=0.2),
        lines(fitted, BLUE),
        lines(level, GREY, dashed=True),
        dots(measured, INK, 7),
    ]
    title = titled(curve, "The ceiling against the number of observers")
    width = 420
    return framed(
        drawn,
        with_interval(curve, title, width),
        (width, 260),
        xticks=[(power, str(2**power)) for power in range(int(x[-1]) + 1)],
        xlabel="observers",
        ylabel=metric_label("log_likelihood"),
        legend="bottom_right",
    )
