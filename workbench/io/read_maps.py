"""Read a model's saved saliency maps."""

from collections.abc import Mapping
from functools import partial
from os import PathLike
from pathlib import Path

import h5py
import numpy as np
import xarray as xr
from scipy.io import loadmat

from workbench import schema
from workbench.io.datasets import pysaliency
from workbench.io.stimuli import PICTURE_SUFFIXES, match_files, match_names, open_picture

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
    kind = kind or schema.evident_kind(first)
    maps = schema.maps_from(study, readers, kind, path.stem)
    size = schema.image_sizes(study)[0]
    schema.paint_made(
        lambda: first, labels[0], size, kind, np.empty(size[::-1])
    )  # fail now, not later
    return maps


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
