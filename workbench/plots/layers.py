"""What is drawn on an image, one HoloViews element each."""

from functools import lru_cache
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from contourpy import contour_generator
from PIL import Image

from workbench import schema
from workbench.io.pixels import read_pixels
from workbench.plots.theme import dots, lines, styled, translucent

X, Y = hv.Dimension("x", unit="px"), hv.Dimension("y", unit="px")
STYLES = ("doublings", "heatmap", "shared_heatmap", "quantiles")
DOUBLINGS = 2.0 ** np.arange(8)
QUANTILES = np.array([0.95, 0.75, 0.5, 0.25])
SHARED_SCALE = 64  # times the uniform density
LONGEST_SIDE = 1024  # pixels sent to the browser


def _centres(values: np.ndarray, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = values.shape[:2]
    return (np.arange(columns) + 0.5) * width / columns, (np.arange(rows) + 0.5) * height / rows


def _shrink(picture: Image.Image, longest: int = LONGEST_SIDE) -> np.ndarray:
    return np.asarray(picture.reduce(-(-max(picture.size) // longest)))


@lru_cache(maxsize=16)
def _screen_pixels(location: str, width: int, height: int) -> np.ndarray:
    if not location:
        return np.full((2, 2, 3), 150, np.uint8)
    return _shrink(Image.fromarray(read_pixels(location, width, height)))


def backdrop(location: str, width: int, height: int, *, muted: bool) -> hv.RGB:
    """The stimulus, or plain grey without one. Muted, it leaves the colours to what lies on it."""
    return photograph(_screen_pixels(location, int(width), int(height)), width, height, muted=muted)


def photograph(pixels: np.ndarray, width: int, height: int, *, muted: bool = False) -> hv.RGB:
    """RGB pixels, stretched over an image's area."""
    if muted:
        pixels = (0.3 * pixels + 0.55 * pixels.mean(axis=2, keepdims=True) + 20).astype(np.uint8)
    data = (*_centres(pixels, width, height), *pixels.transpose(2, 0, 1))
    return hv.RGB(data, [X, Y], label="stimulus")


def shading(values: np.ndarray, width: int, height: int, name: str, **options: object) -> hv.Image:
    """Values as colours over an image's area, with a colour bar."""
    element = hv.Image((*_centres(values, width, height), values), [X, Y], "value", label="shading")
    bar = {
        "width": 10,
        "padding": 4,
        "title_text_font_style": "normal",
        "title_text_font_size": "9pt",
    }
    ticks = options.pop("ticks", None)
    screen = {"colorbar_opts": bar, "cticks": ticks, "show_legend": False}
    paper = {"cbar_ticks": ticks, "interpolation": "nearest", "cbar_extend": "neither"}
    return styled(element, screen, paper, colorbar=True, clabel=name, **options)


def density_layers(density: np.ndarray, style: str) -> list[hv.Element]:
    """A density as shading and contour lines, in one of STYLES."""
    schema.check_choice("style", style, STYLES)
    height, width = density.shape
    relative = np.nan_to_num(_shrink(Image.fromarray(density))) * density.size
    levels: np.ndarray = np.array([])
    if style in ("heatmap", "shared_heatmap"):
        top = SHARED_SCALE if style == "shared_heatmap" else relative.max() or 1
        shown = np.minimum(relative * (255 / top), 255).astype(np.uint8)
        ticks = [(255 * share, f"{top * share:.3g}×") for share in (0, 0.25, 0.5, 0.75, 1)]
        colours, limits = translucent("viridis", 256, (0, 0.95)), (0, 255)
    else:
        levels = DOUBLINGS if style == "doublings" else _quantile_levels(relative)
        shown = sum((relative >= level).view(np.uint8) for level in levels.astype(np.float32))
        names = (
            [f"{k:g}×" for k in levels] if style == "doublings" else [f"{q:.0%}" for q in QUANTILES]
        )
        ticks, limits = list(enumerate(names, start=1)), (0, len(levels) + 1)
        colours = ["#00000000", *translucent("viridis", len(levels), (0.3, 0.7))]
    name = "share of the mass inside" if style == "quantiles" else "density over uniform"
    return [
        shading(shown, width, height, name, cmap=colours, clim=limits, ticks=ticks),
        contours(relative, levels, width, height),
    ]


def _quantile_levels(relative: np.ndarray) -> np.ndarray:
    falling = np.sort(relative, axis=None)[::-1]
    mass = np.cumsum(falling, dtype=float)
    return falling[np.searchsorted(mass, QUANTILES * mass[-1])] + 1e-20


def contours(
    relative: np.ndarray, levels: np.ndarray, width: int, height: int, stroke: float = 0.8
) -> hv.Path:
    """White lines at the levels."""
    pieces = [np.full((1, 2), np.nan)]
    coarse = _shrink(Image.fromarray(relative), 300)
    if min(coarse.shape) > 1:
        tracer: Any = contour_generator(
            *_centres(coarse, width, height), coarse, line_type="ChunkCombinedNan"
        )
        for ((points,),) in tracer.multi_lines(levels):
            pieces += [] if points is None else [points, pieces[0]]
    path = hv.Path([np.concatenate(pieces).astype(np.float32)], [X, Y], label="contours")
    return lines(path, "white", stroke, alpha=0.75)


def fixation_layer(rows: pd.DataFrame, label: str, color: str, size: float, edge: str) -> hv.Points:
    """Fixations as dots, with their details in a tooltip."""
    details = [name for name in ("subject", "order", "duration") if name in rows]
    return dots(hv.Points(rows, [X, Y], details, label=label), color, size, edge=edge)


def gain_layer(gain: np.ndarray) -> hv.Image:
    """Bits per pixel, in units of the uniform density, on one signed logarithmic scale for all images."""
    relative = np.nan_to_num(_shrink(Image.fromarray(gain.astype(np.float32)))) * gain.size
    shown = np.clip(np.arcsinh(relative) / np.arcsinh(100) * 127, -127, 127).astype(np.int8)
    ticks = [
        (round(np.arcsinh(v) / np.arcsinh(100) * 127), str(v)) for v in (-100, -10, 0, 10, 100)
    ]
    losses, gains = (translucent(name, 64, (0, 0.9)) for name in ("YlOrRd", "Blues"))
    options = {"cmap": losses[::-1] + gains, "clim": (-127, 127), "ticks": ticks}
    return shading(shown, gain.shape[1], gain.shape[0], "bits × density over uniform", **options)
