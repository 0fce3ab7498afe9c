"""Objects in images: a Dataset over (image, object), padded, with a lazy mask for each."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
import xarray as xr

from workbench import schema

OBJECT_DIMS = ("image", "object")


def as_objects(
    study: xr.Dataset, masks: Sequence[Mapping[str, Callable[[], np.ndarray]]]
) -> xr.Dataset:
    """From each image's object names, with a call that returns that object's mask."""
    shape = max(1, *map(len, masks)), *schema.map_shape(study)
    images = zip(masks, study.indexes["image"], schema.image_sizes(study), strict=True)
    calls = (dask.delayed(partial(_stack, *image, shape), traverse=False)() for image in images)
    variables = {
        "name": (OBJECT_DIMS, padded_text([list(own) for own in masks], shape[:1])),
        "mask": (
            (*OBJECT_DIMS, "y", "x"),
            da.stack([da.from_delayed(call, shape, bool) for call in calls]),
        ),
    }
    objects = xr.Dataset(
        variables, schema.image_coords(study) | schema.pixel_coords(shape[2], shape[1])
    )
    return schema.finish(objects, chunked=False, **schema.provenance(study))


def _stack(masks: Mapping[str, Callable], label: str, size: np.ndarray, shape: tuple) -> np.ndarray:
    stack = np.zeros(shape, bool)
    for layer, read in zip(stack, masks.values(), strict=False):
        layer[: size[1], : size[0]] = schema.fit_to_image(read(), label, size, "map") > 0.5
    return stack


def padded_text(rows: Sequence[Sequence[Any]], shape: tuple[int, ...]) -> np.ndarray:
    """Ragged, nested lists of text as an array in which each row has this shape."""
    result = np.full((len(rows), *shape), "", object)
    for target, row in zip(result, rows, strict=True):
        target[: len(row)] = padded_text(row, shape[1:]) if shape[1:] else row
    return result


def with_descriptions(
    objects: xr.Dataset, before: Sequence[Sequence[str]], after: Sequence[Sequence[Sequence[str]]]
) -> xr.Dataset:
    """Add each image's descriptions, and those of it without each of its objects."""
    most = max(len(texts) for texts in [*before, *(texts for own in after for texts in own)])
    return objects.drop_vars(["description", "description_without"], errors="ignore").assign(
        description=(("image", "sentence"), padded_text(before, (most,))),
        description_without=(
            (*OBJECT_DIMS, "sentence"),
            padded_text(after, (objects.sizes["object"], most)),
        ),
    )
