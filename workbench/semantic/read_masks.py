"""The stage `read_masks`."""

from collections.abc import Callable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import xarray as xr

from workbench import schema
from workbench.io.masks import read_mask
from workbench.io.objects import as_objects
from workbench.io.stimuli import PICTURE_SUFFIXES, list_files


def read_masks(
    study: xr.Dataset, source: str | PathLike[str] | Mapping[str, Mapping[str, np.ndarray]]
) -> xr.Dataset:
    """Your own objects, used as they are: ``{image: {name: mask}}``, or a folder of mask pictures.

    A picture belongs to the image whose name, without its suffix, starts it, as in
    ``1007_panda.png`` or ``1007/panda.png``. Its own name, without the suffix, names the object.
    """
    study = schema.require(study, ("width", "height"), "a study")
    masks: dict[str, dict[str, Callable]] = {label: {} for label in study.indexes["image"]}
    if isinstance(source, Mapping):
        for label in masks:
            masks[label] = {
                name: partial(np.asarray, mask) for name, mask in source.get(label, {}).items()
            }
    else:
        stems = {str(Path(label).with_suffix("")).casefold(): label for label in masks}
        for name, path in list_files(source, PICTURE_SUFFIXES).items():
            starts = (
                name[:end].casefold() for end in range(len(name) - 1, 0, -1) if name[end] in "_-/ "
            )
            if stem := next((start for start in starts if start in stems), None):
                masks[stems[stem]][name.removesuffix(path.suffix)] = partial(read_mask, path)
    if not any(masks.values()):
        raise ValueError(
            f"No mask belongs to an image of the study, such as {next(iter(masks))!r}. Check "
            "their names."
        )
    return as_objects(study, list(masks.values()))
