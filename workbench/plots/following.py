"""Figures of gaze following."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import cv2
import holoviews as hv
import numpy as np
import xarray as xr

from workbench import schema
from workbench.following.error_curve import error_curve
from workbench.following.samples import require_samples
from workbench.io.pixels import read_picture
from workbench.plots import layers
from workbench.plots.over_stimulus import over_stimulus
from workbench.plots.theme import (
    INK,
    ORANGE,
    PALETTE,
    VERMILION,
    dots,
    framed,
    lines,
    titled,
    translucent,
)


def looking(
    samples: xr.Dataset,
    sample: int = 0,
    values: Any = None,
    *,
    direction: Any = None,
    title: str = "",
    width: int = 440,
) -> hv.Overlay:
    """One sample's picture, with the annotators' points, a field or heatmap from 0 to 1, and a direction."""
    samples = require_samples(samples)
    own = samples.isel(sample=sample)
    size = np.array(read_picture(own["stimulus"].item()).size)
    described = {"stimulus": own["stimulus"].item(), "width": size[0], "height": size[1]}
    one = xr.Dataset(
        coords={"image": [own["image"].item()]} | {k: ("image", [v]) for k, v in described.items()},
        attrs=schema.provenance(samples),
    )
    shown = (
        np.zeros((2, 2))
        if values is None
        else cv2.resize(np.asarray(values, np.float32), (224, 224))
    )
    eye, others = (
        own["eye"].values * size,
        samples["eye"].values[samples["stimulus"].values == own["stimulus"].item()] * size,
    )
    tip = eye + 0.3 * size * (0 if direction is None else np.asarray(direction))
    drawn = [
        layers.shading(
            shown, size[0], size[1], "", cmap=translucent("viridis", 64, (0, 0.8)), clim=(0, 1)
        ),
        lines(hv.Path([np.array([eye, tip])], [layers.X, layers.Y]), VERMILION, 3),
        dots(hv.Points(others, [layers.X, layers.Y]), "white", 5, edge=INK),
        dots(hv.Points(own["gaze"].values * size, [layers.X, layers.Y]), ORANGE, 6, edge=INK),
    ]
    return over_stimulus(one, drawn, width, title=title or None, muted=False, axes=False)


def error_curves(scores: Mapping[str, xr.Dataset], metric: str = "distance") -> hv.Overlay:
    """The cumulative error of each named result of `following.score` or `following.baseline`."""
    drawn = [
        lines(hv.Curve((curve["threshold"].values, curve.values), label=name), colour)
        for (name, own), colour in zip(scores.items(), cycle(PALETTE), strict=False)
        for curve in [error_curve(own, metric)]
    ]
    unit = "deg" if "angle" in metric else "image sides"
    title = titled(next(iter(scores.values())), "Cumulative error")
    return framed(
        drawn,
        title,
        (380, 240),
        xlabel=f"{metric} ({unit})",
        ylabel="share of samples",
        legend="bottom_right",
    )
