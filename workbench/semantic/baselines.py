"""Rankings to beat."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from workbench import schema
from workbench.io.objects import OBJECT_DIMS
from workbench.runtime import chunks
from workbench.semantic.objects import require_objects


def _with_importance(objects: xr.Dataset, values: Any) -> xr.Dataset:
    importance = np.where(objects["name"].values != "", values, np.nan)
    return objects[["name", "mask"]].assign(importance=(OBJECT_DIMS, importance))


def mask_area(objects: xr.Dataset) -> xr.Dataset:
    """The objects, with their share of the image as importance. It is the baseline to beat."""
    objects = require_objects(objects, "mask")
    measures = [partial(np.count_nonzero, axis=(1, 2))] * objects.sizes["image"]
    pixels = chunks.measure_maps(
        measures, objects["mask"].chunk(image=1).data, stage="Measuring masks"
    )
    return _with_importance(
        objects, pixels / schema.image_sizes(objects).prod(axis=1, keepdims=True)
    )


def from_maps(objects: xr.Dataset, maps: xr.DataArray, statistic: str = "max") -> xr.Dataset:
    """The objects, with a pixel map's ``"max"`` or ``"mean"`` in each mask as importance."""
    schema.check_choice("statistic", statistic, ("max", "mean"))
    objects = require_objects(objects, "mask")
    measures = [partial(_in_masks, statistic)] * objects.sizes["image"]
    stacks = objects["mask"].chunk(image=1).data, schema.align_maps(objects, maps, "maps")
    return _with_importance(objects, chunks.measure_maps(measures, *stacks, stage="Reading maps"))


def _in_masks(statistic: str, masks: np.ndarray, values: np.ndarray) -> list[float]:
    return [getattr(np, statistic)(values[mask]) if mask.any() else np.nan for mask in masks]
