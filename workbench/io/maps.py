"""Bring a user's saliency maps onto the study's images."""

from functools import partial
from pathlib import Path

import dask.array as da
import numpy as np
import xarray as xr
from PIL import Image

from workbench import parallel, schema
from workbench.io.stimuli import open_picture

KINDS = ("map", "density", "log_density")


def kind_of(maps: xr.DataArray) -> str:
    """What the values are; plain maps unless the attribute ``kind`` says otherwise."""
    kind = str(maps.attrs.get("kind", "map")).replace(" ", "_")
    schema.check_choice("kind", kind, KINDS)
    return kind


def align_maps(study: xr.Dataset, maps: xr.DataArray, name: str) -> da.Array:
    """One model's maps as a lazy stack with the study's images, in its order and at its sizes."""
    maps = schema.for_images(maps, study, name)
    if "model" in maps.dims and maps.sizes["model"] == 1:
        maps = maps.squeeze("model")
    if not isinstance(maps, xr.DataArray) or set(maps.dims) != set(schema.MAP_DIMS):
        raise ValueError(
            f"{name} must be a DataArray over (image, y, x), not over {tuple(maps.dims)}. "
            "Pick one of several models with .sel(model=...)."
        )
    images = zip(study.indexes["image"], schema.image_sizes(study), strict=True)
    painters = [partial(_paint, label, size, kind_of(maps)) for label, size in images]
    data = maps.transpose(*schema.MAP_DIMS).data
    stack = data if isinstance(data, da.Array) else da.from_array(data, (1, -1, -1), name=False)
    return parallel.lazy_maps(painters, schema.map_shape(study), stack)


def _paint(label: str, size: np.ndarray, kind: str, picture: np.ndarray, given: np.ndarray) -> None:
    height, width = (~np.isnan(given[:, 0])).sum(), (~np.isnan(given[0])).sum()
    schema.image_area(picture, *size)[:] = fit_to_image(given[:height, :width], label, size, kind)


def fit_to_image(values: np.ndarray, label: str, size: np.ndarray, kind: str) -> np.ndarray:
    """Check one map, and resize it if it has the image's shape but not its size."""
    if values.ndim != 2 or not values.size:
        raise ValueError(
            f"The map of {label!r} must be a 2-D array of numbers, not {values.shape}."
        )
    values = np.asarray(values, np.float32)
    lowest, highest = values.min(), values.max()
    if not (np.isfinite(highest) and (np.isfinite(lowest) or kind == "log_density")):
        raise ValueError(f"The map of {label!r} holds NaN or infinity. Replace those values.")
    if kind == "density" and (lowest < 0 or highest == 0):
        raise ValueError(
            f"The map of {label!r} is no density: it runs from {lowest:g} to {highest:g}. "
            "Set its kind to 'map' or 'log_density'."
        )
    (width, height), (rows, columns) = size, values.shape
    if (columns, rows) == (width, height):
        return values
    # Either side may have been rounded by up to a pixel, at the coarser of the two sizes.
    if abs(columns * height - rows * width) > max(width + height, columns + rows):
        raise ValueError(
            f"The map of {label!r} is {columns}x{rows} and its image is {width}x{height}. Their "
            "shapes differ, so resizing would shift it. Crop or transpose the map."
        )
    values = np.maximum(values, highest - 100) if kind == "log_density" else values
    return np.asarray(Image.fromarray(values).resize((width, height), Image.Resampling.BILINEAR))


def read_mask(path: Path) -> np.ndarray:
    """A mask picture as booleans: set where it is brighter than half its brightest pixel."""
    with open_picture(path) as picture:
        colours = np.asarray(picture.convert("RGBA"))
    values = np.minimum(colours[..., :3].max(axis=2), colours[..., 3])
    return values > values.max() / 2
