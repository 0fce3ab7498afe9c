"""Areas of interest as outlines with their names."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr

from workbench.experiments.areas.hits import geometries
from workbench.experiments.areas.patches import Geometry, as_patch, outline_of
from workbench.experiments.areas.scopes import shapes_on_image
from workbench.io.areas.read_areas import Areas, read_areas
from workbench.plots import layers
from workbench.plots.theme import YELLOW, lines, tags

_TURN = np.linspace(0, 2 * np.pi, 64)


def area_layers(study: xr.Dataset, one: xr.Dataset, areas: Areas | None) -> list[hv.Element]:
    """The areas on `one`, which is one of the study's images. Each name is written once."""
    if areas is None:
        return []
    (geometry,) = geometries(one, margin=0)
    pieces = [layers.GAP]
    places: dict[str, np.ndarray] = {}
    for shape in shapes_on_image(read_areas(areas), study, one["image"].item()):
        corners = _corners(shape, geometry)
        pieces += [corners, layers.GAP]
        if np.isfinite(corners).any():
            places.setdefault(str(shape.area), np.nanmin(corners, axis=0).clip(0))

    names = pd.DataFrame(
        [(*place, name) for name, place in places.items()], columns=["x", "y", "name"]
    )
    labels = hv.Labels(names, layers.XY, "name", label="names")
    return [
        lines(hv.Path([np.concatenate(pieces)], layers.XY, label="areas"), YELLOW, 1.8),
        tags(labels, YELLOW, from_corner=True),
    ]


def _corners(shape: Any, geometry: Geometry) -> np.ndarray:
    """A shape's closed outline."""
    if shape.shape == "mask":
        return layers.outline(as_patch(shape, geometry).mask, cell_size=1)
    corners = outline_of(shape, geometry)
    if shape.shape == "ellipse":
        circle = np.column_stack([np.cos(_TURN), np.sin(_TURN)])
        return corners.mean(axis=0) + circle * (corners[1] - corners[0]) / 2
    if shape.shape == "box":
        (left, top), (right, bottom) = corners
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    return np.vstack([corners, corners[0]])
