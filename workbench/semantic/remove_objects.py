"""Stage 4: a picture without each object."""

from collections.abc import Callable
from os import PathLike

import xarray as xr

from workbench.io.objects import OBJECT_DIMS, padded_text
from workbench.io.stimuli import PICTURE_SUFFIXES, match_files
from workbench.runtime import progress
from workbench.semantic import cache
from workbench.semantic.models.fill_in import fill_in
from workbench.semantic.objects import own_masks, own_names, read_originals, require_objects


def remove_objects(
    objects: xr.Dataset,
    *,
    inpainter: Callable = fill_in,
    edited: str | PathLike[str] | None = None,
) -> xr.Dataset:
    """Stage 4: make a picture of each scene with one object inpainted away, for every object.

    Parameters
    ----------
    objects
        From `find_objects` or `read_masks`.
    inpainter
        A function like `Inpainter`. The default is Telea's method, which needs no download.
    edited
        A folder with your own pictures, named like the objects. Nothing is inpainted then.

    Returns
    -------
    The objects, with the path of each ``edited`` picture over (image, object). Inpainted pictures
    are in the cache folder.

    Examples
    --------
    >>> from PIL import Image
    >>> objects = wb.semantic.simulate(wb.simulate_study(1, size=(160, 120)))
    >>> removed = wb.semantic.remove_objects(objects)
    >>> with Image.open(removed["edited"][0, 0].item()) as picture:
    ...     print(picture.format, picture.size)
    JPEG (160, 120)
    """
    objects = require_objects(objects, "mask")
    paths = _inpainted(objects, inpainter) if edited is None else _in_folder(objects, edited)
    return objects.assign(edited=(OBJECT_DIMS, padded_text(paths, (objects.sizes["object"],))))


def _inpainted(objects: xr.Dataset, inpainter: Callable) -> list[list[str]]:
    paths = []
    with progress.reporting():
        for n, image in enumerate(read_originals(objects, "Inpainting")):
            masks = own_masks(objects, n)
            paths.append([str(cache.inpaint(inpainter, image, mask)) for mask in masks])
    return paths


def _in_folder(objects: xr.Dataset, folder: str | PathLike[str]) -> list[list[str]]:
    names_by_image = own_names(objects)
    all_names = [name for names in names_by_image for name in names]
    files = match_files(all_names, folder, PICTURE_SUFFIXES)
    if len(files) < len(all_names):
        raise ValueError(
            "Objects on different images share a name, so a file could be either's. Rename them."
        )
    return [[str(files[name]) for name in names] for names in names_by_image]
