"""Figures of objects and their importance."""

import holoviews as hv
import numpy as np
import xarray as xr

from workbench import schema
from workbench.io.pixels import select_image
from workbench.plots import layers
from workbench.plots.over_stimulus import over_stimulus
from workbench.plots.theme import translucent
from workbench.semantic.objects import own_masks, require_objects


def importance(
    objects: xr.Dataset, image: str | None = None, *, highlight: str | None = None, width: int = 480
) -> hv.Overlay:
    """One image with each object coloured by its importance; `highlight` names one to outline."""
    one = select_image(require_objects(objects, "mask", "importance"), image)
    (across, down), masks = schema.image_sizes(one)[0], own_masks(one, 0)
    values, names = one["importance"].values[0], list(one["name"].values[0])
    top = float(np.fmax.reduce(objects["importance"].values, axis=None)) or 1
    shown = np.zeros((down, across), np.uint8)
    for n in np.argsort(-masks.sum(axis=(1, 2))):  # small objects go on top
        shown[masks[n]] = 1 + np.clip(np.nan_to_num(values[n]) / top, 0, 1) * 254
    colours = ["#00000000", *translucent("viridis", 255, (0.65, 0.8))]
    ticks = [(1 + 254 * share, f"{top * share:.2g}") for share in (0, 0.5, 1)]
    chosen = masks[names.index(highlight)] if highlight in names else shown * 0
    drawn = [
        layers.shading(shown, across, down, "importance", cmap=colours, clim=(0, 256), ticks=ticks),
        layers.contours(chosen.astype(np.float32), np.array([0.5]), across, down, 2.5),
    ]
    return over_stimulus(one, drawn, width, axes=False)


def without(objects: xr.Dataset, image: str, name: str, *, width: int = 480) -> hv.Overlay:
    """The scene with one object removed."""
    one = select_image(require_objects(objects, "edited"), image)
    schema.check_choice("The object", name, names := list(one["name"].values[0]))
    edited = one.assign_coords(stimulus=("image", one["edited"].values[:, names.index(name)]))
    return over_stimulus(edited, [], width, title=f"Without {name}", muted=False, axes=False)
