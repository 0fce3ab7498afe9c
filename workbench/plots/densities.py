"""Fixations, scanpaths and densities over the stimulus."""

from collections.abc import Sequence

import holoviews as hv
import numpy as np
import xarray as xr

from workbench import schema
from workbench.io.pixels import select_image
from workbench.plots import layers
from workbench.plots.fixations import fixation_layers
from workbench.plots.over_stimulus import over_stimulus
from workbench.plots.theme import (
    PALETTE,
    framed,
    lines,
    side_by_side,
    titled,
)


def density(
    study: xr.Dataset,
    densities: xr.DataArray,
    image: str | None = None,
    *,
    style: str = "doublings",
    highlight: str | None = None,
    title: str | None = None,
    width: int = 560,
    axes: bool = True,
) -> hv.Overlay:
    """One image with a density and the fixations.

    Parameters
    ----------
    study
        A study or a fit.
    densities
        Densities or maps over (image, y, x), such as ``wb.densities(fit)``.
    image
        Its label; by default the study's first.
    style
        ``"doublings"`` draws contours at 1, 2, 4, ... times the uniform density, the same on every
        image. ``"heatmap"`` scales to this image's peak, ``"shared_heatmap"`` uses one scale for
        all, and ``"quantiles"`` encloses 25, 50, 75 and 95% of the mass.
    highlight
        A subject whose fixations are marked.
    title, width, axes
        The heading, the picture's width on the screen, and whether it has axes.
    """
    one = select_image(study, image)
    drawn = layers.density_layers(_density_of(one, densities), style)
    return over_stimulus(
        one, drawn + fixation_layers(one, highlight), width, title=title, axes=axes
    )


def density_styles(
    study: xr.Dataset, densities: xr.DataArray, images: str | Sequence[str] | None = None
) -> hv.Layout:
    """The four density styles side by side, with a row for each of `images`."""
    figures = []
    for image in [images] if images is None or isinstance(images, str) else images:
        one = select_image(study, image)
        values = _density_of(one, densities)
        for style in layers.STYLES:
            drawn = layers.density_layers(values, style)
            figures.append(
                over_stimulus(one, drawn, 190, title=style.replace("_", " "), axes=False)
            )
    return side_by_side(figures, len(layers.STYLES))


def _density_of(one: xr.Dataset, densities: xr.DataArray) -> np.ndarray:
    own = schema.for_images(densities, one, "densities").compute()
    if own.isnull().all():  # the image has no fit
        return np.zeros(schema.map_shape(one), np.float32)
    values = schema.align_maps(one, own, "densities")[0].compute()
    return schema.normalise(values, schema.kind_of(densities), np.empty_like(values))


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
