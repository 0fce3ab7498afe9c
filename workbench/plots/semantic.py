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
    """One image with each object coloured by its importance.

    Parameters
    ----------
    objects
        Rated objects with masks, as from `semantic.saliency`. The most important one of all their
        images sets the top of the colour scale.
    image
        Its label; by default the first.
    highlight
        The name of an object to outline.
    width
        The picture's largest width, in screen pixels.

    Returns
    -------
    The picture under the objects' masks. Where they overlap, the smaller one shows.

    Examples
    --------
    >>> objects = wb.semantic.simulate(wb.simulate_study(1, size=(160, 120)))
    >>> [layer.label for layer in wb.plots.importance(objects)]
    ['stimulus', 'shading', 'contours']
    """
    one = select_image(require_objects(objects, "mask", "importance"), image)
    across, down = schema.image_sizes(one)[0]
    masks = own_masks(one, 0)
    names = one["name"].values[0].tolist()
    top = float(objects["importance"].max()) or 1
    shares = np.clip(np.nan_to_num(one["importance"].values[0]) / top, 0, 1)

    shown = np.zeros((down, across), np.uint8)  # 0 is no object, and 1 to 255 its importance
    largest_first = np.argsort(-masks.sum(axis=(1, 2)))
    for index in largest_first:
        shown[masks[index]] = 1 + 254 * shares[index]
    colours = [layers.TRANSPARENT, *translucent("viridis", 255, (0.65, 0.8))]
    ticks = [(1 + 254 * share, f"{top * share:.2g}") for share in (0, 0.5, 1)]

    outlined = np.zeros((down, across), np.float32)
    if highlight in names:
        outlined[masks[names.index(highlight)]] = 1
    drawn = [
        layers.shading(shown, across, down, "importance", cmap=colours, clim=(0, 256), ticks=ticks),
        layers.contours(outlined, np.array([0.5]), across, down, stroke=2.5),
    ]
    return over_stimulus(one, drawn, width, axes=False)


def without(objects: xr.Dataset, image: str, name: str, *, width: int = 480) -> hv.Overlay:
    """The scene with one object removed.

    Parameters
    ----------
    objects
        Objects with edited pictures, as from `semantic.remove_objects`.
    image, name
        The labels of the image and of the object.
    width
        The picture's largest width, in screen pixels.

    Returns
    -------
    The edited picture.

    Examples
    --------
    >>> objects = wb.semantic.simulate(wb.simulate_study(1, size=(160, 120)))
    >>> figure = wb.plots.without(objects, objects.image[0].item(), objects.name[0, 0].item())
    >>> figure.RGB.Stimulus.dimension_values("R", flat=False).shape
    (120, 160)
    """
    one = select_image(require_objects(objects, "edited"), image)
    names = one["name"].values[0].tolist()
    schema.check_choice("The object", name, names)
    location = one["edited"].values[0, names.index(name)]
    edited = one.assign_coords(stimulus=("image", [location]))
    return over_stimulus(edited, [], width, title=f"Without {name}", muted=False, axes=False)
