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
    size = schema.image_sizes(study)[0]
    _paint_made(lambda: first, labels[0], size, kind, np.empty(size[::-1]))  # fail now, not later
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
    values = np.asarray(make())
    if kind == "log_density" and values.size and values.min() >= 0 and not _is_density(values):
        values = values.astype(float) - values.max()  # logits; positive values would raise doubts
    schema.image_area(picture, *size)[:] = fit_to_image(values, label, size, kind)


def _is_density(values: np.ndarray) -> bool:
    return evident_kind(values) == "density"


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
    models = {str(name): maps.isel(model=n) for n, name in enumerate(maps["model"].values)}
    if len(models) < maps.sizes["model"]:
        raise ValueError("Two models have the same name. Relabel them with assign_coords(model=).")
    if "kind" not in maps.coords:
        _check_kinds_agree(models)
    elif len(set(maps["kind"].values.flat)) > 1:
        return {name: one.assign_attrs(kind=one["kind"].item()) for name, one in models.items()}
    return models


def _check_kinds_agree(models: dict[str, xr.DataArray]) -> None:
    """Refuse models of several kinds that ``xr.concat`` has put under the first one's ``kind``."""
    evident = {}
    for name, maps in models.items():
        first = schema.over_images(maps).isel(image=0).values
        evident[name] = evident_kind(first[~np.isnan(first)])
    if len(set(evident.values())) > 1:
        raise ValueError(
            f"These models were joined under one kind, but their values are of several: {evident}. "
            "Join them with predict(study, {name: maps, ...}), which keeps each one's kind."
        )


def stack_models(models: Mapping[str, xr.DataArray]) -> xr.DataArray:
    """Join models along ``model``, with each one's ``kind`` as a coordinate."""
    kinds = [kind_of(maps) for maps in models.values()]
    parts = [maps.drop_vars(["kind", "model"], errors="ignore") for maps in models.values()]
    joined = xr.concat(parts, pd.Index(list(models), name="model", dtype=object), join="exact")
    joined.attrs = {
        key: value for key, value in joined.attrs.items() if key not in ("kind", "model")
    }
    joined = joined.assign_coords(kind=("model", kinds))
    return joined.assign_attrs(kind=kinds[0]) if len(set(kinds)) == 1 else joined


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
    images = zip(
        study.indexes["image"], schema.image_sizes(study), _extents(maps, name), strict=True
    )
    painters = [partial(_paint, *image, kind_of(maps)) for image in images]
    data = maps.transpose(*schema.MAP_DIMS).data
    stack = data if isinstance(data, da.Array) else da.from_array(data, (1, -1, -1), name=False)
    return parallel.lazy_maps(painters, schema.map_shape(study), stack)


def _extents(maps: xr.DataArray, name: str) -> list[np.ndarray | None]:
    """Each map's columns and rows without its padding, if its coordinates tell.

    Refuses maps that a selection has cropped, thinned unevenly or reordered.
    """
    if not {"x", "y", "width", "height"} <= set(maps.coords):
        return [None] * maps.sizes["image"]
    counts = []
    for axis, lengths in zip(("x", "y"), schema.image_sizes(maps).T, strict=True):
        places = maps[axis].values
        steps = np.diff(places)
        step = steps[0] if len(steps) else 1
        is_even = step > 0 and np.allclose(steps, step)
        if not (
            len(places) and is_even and places[0] < step and places[-1] + step >= lengths.max()
        ):
            raise ValueError(
                f"{name} was cropped or reordered along {axis}, so it no longer lies on its images. "
                "Use the whole maps. If that was meant, drop their x and y coordinates."
            )
        counts.append(np.searchsorted(places, lengths))
    return list(np.column_stack(counts))


def _paint(
    label: str,
    size: np.ndarray,
    extent: np.ndarray | None,
    kind: str,
    picture: np.ndarray,
    given: np.ndarray,
) -> None:
    values = without_padding(given) if extent is None else given[: extent[1], : extent[0]]
    schema.image_area(picture, *size)[:] = fit_to_image(values, label, size, kind)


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
        raise ValueError(
            f"The map of {label!r} holds NaN or infinity. Replace those values, or leave that "
            "image out of the study."
        )
    if kind == "density" and (lowest < 0 or highest == 0):
        raise ValueError(
            f"The map of {label!r} is no density: it runs from {lowest:g} to {highest:g}. "
            "Set its kind to 'map' or 'log_density'."
        )
    if kind == "log_density" and 0 <= lowest < highest and (highest <= 1 or lowest < highest / 100):
        raise ValueError(
            f"The map of {label!r} is no log density: it runs from {lowest:g} to {highest:g}, and "
            "logarithms of probabilities are negative. After np.exp, set its kind with "
            "maps.assign_attrs(kind='density')."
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
