"""Read saliency maps, and bring them onto a study's images."""

from collections.abc import Callable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path

import dask.array as da
import h5py
import numpy as np
import pandas as pd
import xarray as xr
from PIL import Image
from scipy.io import loadmat
from scipy.special import logsumexp

from workbench import parallel, schema
from workbench.io import pysaliency
from workbench.io.stimuli import PICTURE_SUFFIXES, match_files, match_names, open_picture

KINDS = ("map", "density", "log_density")
_SUFFIXES = (*PICTURE_SUFFIXES, ".npy", ".npz", ".mat")


def read_maps(
    study: xr.Dataset, source: str | PathLike[str], *, kind: str | None = None
) -> xr.DataArray:
    """Read one model's saved maps for the study's images, lazily.

    Parameters
    ----------
    study
        Every one of its images needs a map, named like it; the suffix may differ.
    source
        A folder of pictures or arrays (.npy, .npz, .mat), or an HDF5 file from pysaliency's
        ``export_model_to_hdf5``. A map of another size is resized if it has the image's shape.
    kind
        ``"map"``, ``"density"`` or ``"log_density"``. By default the first map decides: it is a
        density if it sums to 1, and a log density if its exponential does.
    """
    study = schema.require(study, ("width", "height"), "a study")
    labels, path = list(study.indexes["image"]), Path(source).expanduser().resolve()
    if path.suffix.lower() in pysaliency.SUFFIXES:
        with pysaliency.open_hdf5(path) as file:
            names: list[str] = []
            file.visititems(
                lambda n, part: names.append(n) if isinstance(part, h5py.Dataset) else None
            )
        found = match_names(labels, names, path, _SUFFIXES).values()
        readers = [partial(pysaliency.read_array, path, name) for name in found]
    else:
        readers = [
            partial(_read_map, file) for file in match_files(labels, path, _SUFFIXES).values()
        ]
    first = readers[0]()
    kind = kind or evident_kind(first)
    maps = maps_from(study, readers, kind, path.stem)
    fit_to_image(first, labels[0], schema.image_sizes(study)[0], kind)  # fail now, not at first use
    return maps


def maps_from(
    study: xr.Dataset, makers: list, kind: str, name: str, most: int = 64
) -> xr.DataArray:
    """A lazy stack from one call an image, which returns that image's map."""
    schema.check_choice("kind", kind, KINDS)
    images = zip(makers, study.indexes["image"], schema.image_sizes(study), strict=True)
    painters = [partial(_paint_made, *image, kind) for image in images]
    stack = parallel.lazy_maps(painters, schema.map_shape(study), most=most)
    return schema.as_maps(stack, study, "saliency", kind=kind, model=name)


def _paint_made(
    make: Callable[[], np.ndarray], label: str, size: np.ndarray, kind: str, picture: np.ndarray
) -> None:
    schema.image_area(picture, *size)[:] = fit_to_image(np.asarray(make()), label, size, kind)


def evident_kind(values: np.ndarray) -> str:
    """What one map's values show themselves to be."""
    if values.dtype.kind != "f" or not values.size or np.isnan(values).any():
        return "map"
    if values.min() >= 0 and abs(values.sum(dtype=float) - 1) < 1e-3 and values.max() < 1:
        return "density"
    return "log_density" if abs(logsumexp(values.astype(float))) < 0.01 else "map"


def _read_map(path: Path) -> np.ndarray:
    if (suffix := path.suffix.lower()) in PICTURE_SUFFIXES:
        with open_picture(path) as picture:
            is_deep = picture.mode[0] in "IF"
            values = np.asarray(picture if is_deep else picture.convert("RGB"))
        if not is_deep and np.ptp(values[::4, ::4], axis=2).mean() > 8:
            raise ValueError(f"{path} is in colour, which hides the map's values. Save it in grey.")
        return values if is_deep else values[..., 1]
    try:
        content = loadmat(path) if suffix == ".mat" else np.load(path, allow_pickle=False)
        arrays = list(content.values()) if isinstance(content, Mapping) else [content]
        (values,) = (np.squeeze(array) for array in arrays if np.squeeze(array).ndim >= 2)
        return values.astype(float)
    except Exception as error:  # each of the three parsers has errors of its own
        raise ValueError(
            f"{path} is not one 2-D array of numbers ({error}). Save it again."
        ) from error


def kind_of(maps: xr.DataArray) -> str:
    """What one model's values are; plain maps unless its ``kind`` says otherwise."""
    kind = maps.attrs.get("kind", maps["kind"].values.flat[0] if "kind" in maps.coords else "map")
    schema.check_choice("kind", kind := str(kind).replace(" ", "_"), KINDS)
    return kind


def by_model(maps: xr.DataArray | Mapping[str, xr.DataArray]) -> dict[str, xr.DataArray]:
    """Each model's maps, by its name."""
    if isinstance(maps, Mapping):
        return {str(name): one for name, one in maps.items()}
    if not isinstance(maps, xr.DataArray):
        raise ValueError(
            f"Expected maps from predict or read_maps, but got a {type(maps).__name__}."
        )
    if "model" not in maps.dims:
        return {
            str(
                maps["model"].item() if "model" in maps.coords else maps.attrs.get("model", "model")
            ): maps
        }
    return {str(name): maps.isel(model=n) for n, name in enumerate(maps["model"].values)}


def stack_models(models: Mapping[str, xr.DataArray]) -> xr.DataArray:
    """Join models along ``model``. If their kinds differ, ``kind`` becomes a coordinate."""
    kinds = [kind_of(maps) for maps in models.values()]
    parts = [maps.drop_vars(["kind", "model"], errors="ignore") for maps in models.values()]
    joined = xr.concat(parts, pd.Index(list(models), name="model", dtype=object), join="exact")
    joined.attrs = {
        key: value for key, value in joined.attrs.items() if key not in ("kind", "model")
    }
    return (
        joined.assign_attrs(kind=kinds[0])
        if len(set(kinds)) == 1
        else joined.assign_coords(kind=("model", kinds))
    )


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
    schema.image_area(picture, *size)[:] = fit_to_image(without_padding(given), label, size, kind)


def without_padding(values: np.ndarray) -> np.ndarray:
    """A picture without the NaN beyond its right and bottom edges."""
    return values[: (~np.isnan(values[:, 0])).sum(), : (~np.isnan(values[0])).sum()]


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
