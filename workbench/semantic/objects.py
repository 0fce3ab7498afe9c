"""What every stage needs of the Dataset of objects."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from workbench import schema
from workbench.io.pixels import read_pixels
from workbench.runtime import progress


def _pictures(study: xr.Dataset, stage: str) -> Iterator[tuple[int, np.ndarray]]:
    sizes = schema.image_sizes(study)
    for n, location in enumerate(study["stimulus"].values):
        progress.report(stage, n / len(sizes))
        yield n, read_pixels(location, *sizes[n])


def _originals(study: xr.Dataset) -> list[tuple]:
    return [
        (place, *size)
        for place, size in zip(study["stimulus"].values, schema.image_sizes(study), strict=True)
    ]


def require_objects(objects: object, *more: str) -> xr.Dataset:
    """Check that these are objects, with the further variables that a stage needs."""
    return schema.require(objects, ("name", *more), "the result of the stage before this one")


def _own_names(objects: xr.Dataset) -> list[list[str]]:
    return [[name for name in own if name] for own in objects["name"].values]


def own_masks(objects: xr.Dataset, image: int) -> np.ndarray:
    """One image's masks, without padding."""
    one = objects.isel(image=image)
    return one["mask"].values[one["name"].values != "", : int(one["height"]), : int(one["width"])]
