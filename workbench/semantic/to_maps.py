"""The stage `to_maps`."""

from functools import partial

import numpy as np
import xarray as xr

from workbench import schema
from workbench.runtime import chunks
from workbench.semantic.objects import require_objects


def to_maps(objects: xr.Dataset) -> xr.DataArray:
    """A Gaussian on each object, as high as its importance and 0.5 to 1.5 degrees wide by its size."""
    objects = require_objects(objects, "mask", "importance")
    images = zip(
        objects["importance"].values,
        schema.image_sizes(objects),
        schema.px_per_degree(objects),
        strict=True,
    )
    painters = [partial(_paint, *image) for image in images]
    stack = chunks.lazy_maps(
        painters, schema.map_shape(objects), objects["mask"].chunk(image=1).data
    )
    return schema.as_maps(
        stack, objects, "saliency", kind="map", model="semantic", **schema.degrees_note(objects)
    )


def _paint(
    importance: np.ndarray, size: np.ndarray, degree: float, picture: np.ndarray, masks: np.ndarray
) -> None:
    values = schema.image_area(picture, *size)
    values[:] = 0
    for height, mask in zip(importance, masks, strict=True):
        if mask.any() and np.isfinite(height):
            sigma = np.clip(np.sqrt(mask.sum()) / 5, 0.5 * degree, 1.5 * degree)
            down, across = (
                np.exp(-0.5 * ((np.arange(n) - at.mean()) / sigma) ** 2)
                for n, at in zip(values.shape, mask.nonzero(), strict=True)
            )
            values += height * np.outer(down, across)
