"""AUTO-SUM, stage by stage. Each stage takes the Dataset that the one before it returned.

A stage's function that has a ``cache_key`` has its results kept in the cache folder, under a hash
of that key and its inputs. So a second run is quick, and an interrupted one resumes. An entry that
is damaged, or could not be written, is made again.
"""

from collections.abc import Callable
from os import PathLike
from typing import Any

import xarray as xr

from workbench.runtime import progress
from workbench.semantic.describe import describe
from workbench.semantic.find_objects import find_objects
from workbench.semantic.models.describer import Describer
from workbench.semantic.models.fill_in import fill_in
from workbench.semantic.rate import rate
from workbench.semantic.read_masks import read_masks
from workbench.semantic.remove_objects import remove_objects


def saliency(
    study: xr.Dataset,
    *,
    masks: Any = None,
    edited: str | PathLike[str] | None = None,
    descriptions: Any = None,
    describer: Callable | None = None,
    segmenter: Callable | None = None,
    inpainter: Callable = fill_in,
    embedder: Callable | None = None,
) -> xr.Dataset:
    """Run every stage, from pictures to each object's importance. `to_maps` makes that a saliency model.

    Enter later with your own `masks` (see `read_masks`), `edited` pictures or `descriptions`. Each
    stage is a function that you can replace; `Describer`, `Segmenter`, `Inpainter` and `Embedder`
    show their forms. By default all run on this machine. Images leave it only if you pass an
    `Endpoint`.
    """
    describer = describer or Describer()
    with progress.reporting():
        if masks is not None:
            objects = read_masks(study, masks)
        else:
            objects = (
                study
                if "mask" in study
                else find_objects(study, describer=describer, segmenter=segmenter)
            )
        if descriptions is None or edited is not None:
            objects = remove_objects(objects, inpainter=inpainter, edited=edited)
        return rate(
            describe(objects, describer=describer, descriptions=descriptions), embedder=embedder
        )
