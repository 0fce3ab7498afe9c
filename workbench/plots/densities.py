"""Fixations, scanpaths and densities over the stimulus."""

from collections.abc import Sequence
from itertools import cycle

import holoviews as hv
import numpy as np
import xarray as xr

from workbench import schema
from workbench.io.export import to_table
from workbench.io.pixels import select_image
from workbench.plots import layers
from workbench.plots.theme import INK, ORANGE, PALETTE, framed, lines, side_by_side, titled


def fixations(
    study: xr.Dataset, image: str | None = None, *, highlight: str | None = None, width: int = 560
) -> hv.Overlay:
    """One image (by default the first) with its fixations; `highlight` names a subject to mark."""
    one = select_image(schema.require_study(study), image)
    return over_stimulus(one, fixation_layers(one, highlight), width, muted=False)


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


def scanpaths(
    study: xr.Dataset,
    image: str | None = None,
    *,
    subjects: Sequence[str] | None = None,
    width: int = 560,
) -> hv.Overlay:
    """The order of the fixations on one image, for `subjects` (by default the first five).

    A ring marks where each trial starts.
    """
    one = select_image(schema.require_study(study), image)
    rows = to_table(one, per="fixation").sort_values("order", kind="stable")
    present = sorted(rows["subject"].unique())
    chosen = (
        present[:5] if subjects is None else [subjects] if isinstance(subjects, str) else subjects
    )
    drawn = []
    for subject, colour in zip(chosen, cycle(PALETTE), strict=False):
        schema.check_choice("A subject", subject, present)
        own = rows[rows["subject"] == subject]
        trials = own.groupby("trial", dropna=False)
        paths = hv.Path([trial[["x", "y"]].to_numpy() for _, trial in trials], [layers.X, layers.Y])
        drawn += [
            lines(paths, colour, 1.8),
            layers.fixation_layer(trials.head(1), "", "white", 13, colour),
            layers.fixation_layer(own, subject, colour, 7, "white"),
        ]
    return over_stimulus(one, drawn, width, legend="right")


def _density_of(one: xr.Dataset, densities: xr.DataArray) -> np.ndarray:
    own = schema.for_images(densities, one, "densities").compute()
    if own.isnull().all():  # the image has no fit
        return np.zeros(schema.map_shape(one), np.float32)
    values = schema.align_maps(one, own, "densities")[0].compute()
    return schema.normalise(values, schema.kind_of(densities), np.empty_like(values))


def fixation_layers(one: xr.Dataset, highlight: str | None) -> list[hv.Element]:
    """One image's fixations, with one subject's marked."""
    if "x" not in one:
        return []
    rows = to_table(one, per="fixation")
    marked = rows["subject"] == highlight
    return [
        layers.fixation_layer(rows[~marked], "fixations", "white", 4, INK),
        layers.fixation_layer(rows[marked], "highlighted", ORANGE, 9, INK),
    ]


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
