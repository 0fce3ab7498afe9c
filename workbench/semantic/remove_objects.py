"""The stage `remove_objects`."""

from collections.abc import Callable
from os import PathLike

import xarray as xr

from workbench.io.objects import OBJECT_DIMS, padded_text
from workbench.io.stimuli import PICTURE_SUFFIXES, match_files
from workbench.runtime import progress
from workbench.semantic.cache import _inpaint
from workbench.semantic.models.fill_in import fill_in
from workbench.semantic.objects import _own_names, _pictures, own_masks, require_objects


def remove_objects(
    objects: xr.Dataset,
    *,
    inpainter: Callable = fill_in,
    edited: str | PathLike[str] | None = None,
) -> xr.Dataset:
    """Stage 4: add where each ``edited`` picture is, with one object inpainted away.

    `edited` is a folder with your own pictures, named like the objects.
    """
    objects, places = require_objects(objects, "mask"), []
    if edited is not None:
        names = _own_names(objects)
        files = match_files(
            every := [name for own in names for name in own], edited, PICTURE_SUFFIXES
        )
        if len(files) < len(every):
            raise ValueError(
                "Objects on different images share a name, so a file could be either's. Rename "
                "them."
            )
        places = [[str(files[name]) for name in own] for own in names]
    else:
        with progress.reporting():
            for n, image in _pictures(objects, "Inpainting"):
                masks = own_masks(objects, n)
                places.append([str(_inpaint(inpainter, image, mask)) for mask in masks])
    return objects.assign(edited=(OBJECT_DIMS, padded_text(places, (objects.sizes["object"],))))
