"""Figures of saliency models: how they rank, and where they fail."""

import holoviews as hv
import numpy as np
import xarray as xr

from workbench import schema
from workbench.io.pixels import select_image
from workbench.plots import layers
from workbench.plots.charts import forest, metric_label, with_interval
from workbench.plots.over_stimulus import over_stimulus
from workbench.plots.theme import titled, translucent
from workbench.scoring.summarize import summarize

_LOWER_IS_BETTER = ("kl", "loss")
_GAIN_TICKS = (-100, -10, 0, 10, 100)  # the ends are those of the colour scale
_GAIN_STEPS = 127  # on either side of zero, so that a pixel takes one byte


def leaderboard(
    scores: xr.Dataset, metric: str = "information_gain", *, size: tuple[int, int] = (360, 220)
) -> hv.Overlay:
    """The models from best to worst.

    Parameters
    ----------
    scores
        From `score`.
    metric
        One of the scores.
    size
        The width and height inside the axes, in screen pixels.

    Returns
    -------
    Each model's mean and 95% interval from `summarize`. If the scores have a ceiling, it is a
    dashed line for ``"information_gain"``, ``"explained"`` and ``"loss"``.

    Examples
    --------
    >>> study = wb.simulate_study(4, 5, size=(160, 120))
    >>> scores = wb.score(study, {"truth": wb.true_densities(study)})
    >>> wb.plots.leaderboard(scores).Points.I["row"].tolist()
    ['truth']
    """
    if "model" not in scores.dims:
        scores = scores.expand_dims("model")
    summary = summarize(scores)
    schema.check_choice("metric", metric, summary.indexes["metric"])
    table = summary.sel(metric=metric).to_dataframe()
    table = table.sort_values("mean", ascending=metric in _LOWER_IS_BETTER)
    ceiling = _ceiling(scores, metric)
    title = "Models" if ceiling is None else "Models, and the ceiling (dashed)"
    return forest(
        table.assign(row=table.index, series=""),
        metric_label(metric),
        with_interval(summary, titled(scores, title), width=size[0]),
        reference=ceiling,
        size=size,
    )


def _ceiling(scores: xr.Dataset, metric: str) -> float | None:
    """What the ceiling itself scores, where that is known."""
    if metric == "information_gain" and "ceiling_gain" in scores:
        return float(scores["ceiling_gain"].mean())
    return {"explained": 1.0, "loss": 0.0}.get(metric)


def pixel_gain(
    study: xr.Dataset,
    gains: xr.DataArray,
    image: str | None = None,
    *,
    title: str | None = None,
    width: int = 560,
    axes: bool = True,
) -> hv.Overlay:
    """Where on one image a model gains or loses information.

    Parameters
    ----------
    study
        A study or a fit.
    gains
        One model's `information_gain_maps`.
    image
        Its label; by default the study's first.
    title, width, axes
        The heading, the picture's largest width in screen pixels, and whether it has axes.

    Returns
    -------
    The picture, red where people look more than the model expects and blue where it gains. All
    images share one signed logarithmic scale.

    Examples
    --------
    >>> study = wb.simulate_study(4, 5, size=(160, 120))
    >>> gains = wb.information_gain_maps(wb.fit(study), wb.predict(study, "center_bias"))
    >>> [layer.label for layer in wb.plots.pixel_gain(study, gains)]
    ['stimulus', 'shading']
    """
    one = select_image(study, image)
    across, down = schema.image_sizes(one)[0]
    values = schema.for_images(gains, one, "gains").values[0, ..., :down, :across]
    if values.ndim != 2:
        raise ValueError("Pick one model with gains.sel(model=...).")

    losing = translucent("YlOrRd", 64, (0, 0.9))
    gaining = translucent("Blues", 64, (0, 0.9))
    shading = layers.shading(
        _colour_position(layers.times_uniform(values)).astype(np.int8),
        across,
        down,
        "bits × density over uniform",
        cmap=losing[::-1] + gaining,
        clim=(-_GAIN_STEPS, _GAIN_STEPS),
        ticks=[(round(float(_colour_position(tick))), str(tick)) for tick in _GAIN_TICKS],
    )
    return over_stimulus(one, [shading], width, title=title, axes=axes)


def _colour_position(gain: np.ndarray | float) -> np.ndarray:
    """Where a gain lies on the scale. arcsinh is linear near zero and logarithmic beyond."""
    share = np.arcsinh(gain) / np.arcsinh(_GAIN_TICKS[-1])
    return np.clip(share, -1, 1) * _GAIN_STEPS
