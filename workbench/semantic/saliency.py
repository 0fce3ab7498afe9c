"""AUTO-SUM from end to end. Each stage takes the Dataset that the one before it returned."""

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
    """Run every stage, from pictures to each object's importance.

    By default every model runs on this machine, which needs the deep extra. Pictures leave it only
    if you pass an `Endpoint`. Results are cached, so an interrupted run resumes.

    Parameters
    ----------
    study
        With pictures. If it has a ``mask`` already, those objects are used.
    masks
        Your own objects, as for `read_masks`.
    edited
        A folder with your own pictures without each object, as for `remove_objects`.
    descriptions
        A table of your own descriptions, as for `describe`.
    describer, segmenter, inpainter, embedder
        Functions to use in place of the default models. `Describer`, `Segmenter`, `Inpainter` and
        `Embedder` show their forms. Give yours a ``cache_key`` to have its results cached.

    Returns
    -------
    ``importance`` over (image, object), with what each stage added. `to_maps` makes that a
    saliency model.

    Examples
    --------
    With masks, descriptions and an embedder of your own, no model is loaded:

    >>> import numpy as np, pandas as pd
    >>> study = wb.simulate_study(1, size=(160, 120))
    >>> image, left = study.image.item(), np.tile(np.arange(160) < 80, (120, 1))
    >>> said = {"": "dog", "dog": "park", "bench": "dog"}  # with each object removed
    >>> table = pd.DataFrame({"image": image, "object": said.keys(), "description": said.values()})
    >>> objects = wb.semantic.saliency(
    ...     study,
    ...     masks={image: {"dog": left, "bench": ~left}},
    ...     descriptions=table,
    ...     embedder=lambda texts: [[text.count("dog"), text.count("park")] for text in texts],
    ... )
    >>> wb.to_table(objects)[["object", "importance"]]
      object  importance
    0    dog         1.0
    1  bench         0.0
    """
    describer = describer or Describer()  # stages 1 and 5 share one, so that it loads once
    with progress.reporting():
        if masks is not None:
            objects = read_masks(study, masks)
        elif "mask" in study:
            objects = study
        else:
            objects = find_objects(study, describer=describer, segmenter=segmenter)
        if descriptions is None or edited is not None:
            objects = remove_objects(objects, inpainter=inpainter, edited=edited)
        objects = describe(objects, describer=describer, descriptions=descriptions)
        return rate(objects, embedder=embedder)
