"""Save a result as a Zarr store, and open it again.

A store's `mark` is our entry among its attributes: its format, its variables and its files.
"""

import os
import shutil
import tempfile
import uuid
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr
import zarr

from workbench import schema
from workbench.io.filenames import is_clutter, portable_names
from workbench.io.store import format_1, packing
from workbench.io.store.manifest import (
    MARK,
    CheckedStore,
    DamagedStore,
    Manifest,
    check_sizes,
    damaged,
    foreign_files,
    make_manifest,
    read_mark,
)
from workbench.runtime import scheduling

FORMAT_VERSION = 3
_WITHOUT_PACKING = 2  # the format of a store that has no use for what 3 added


def save(result: xr.Dataset | xr.DataArray, path: str | PathLike[str]) -> None:
    """Save a study, fit, stack of maps or any other result as a Zarr store.

    The new store is written in full beside the old one, which it then replaces. Nothing but a store
    of ours or an empty folder is ever replaced.

    Parameters
    ----------
    result
        What is lazy in it is computed now, chunk by chunk.
    path
        The store's folder, by custom with a name that ends in ``.zarr``.

    Examples
    --------
    >>> study = wb.simulate_study(images=2)
    >>> wb.save(study, "study.zarr")
    >>> wb.load("study.zarr").identical(study)
    True
    """
    if not isinstance(result, xr.Dataset | xr.DataArray):
        raise ValueError(
            f"save takes an xarray result, then a path; got a {type(result).__name__}."
        )
    target = check_replaceable(path)
    dataset, mark = _storable(result)
    staging = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    previous = _previous(target)
    try:
        writes = dataset.to_zarr(staging, mode="w-", consolidated=False, compute=False)
        scheduling.compute(writes, "Saving")
        mark["files"] = make_manifest(staging, mark["variables"])
        zarr.open_group(staging, mode="r+", zarr_format=3).attrs[MARK] = mark
        if target.exists():
            _remove(previous)
            target.rename(previous)
        staging.rename(target)
        _remove(previous)
    finally:
        if previous.exists() and not target.exists():
            previous.rename(target)
        shutil.rmtree(staging, ignore_errors=True)


def load(path: str | PathLike[str]) -> Any:
    """Open the Dataset or DataArray that `save` wrote. Maps stay on disk until needed.

    A store that has lost a file, or in which one has changed, is refused.

    Parameters
    ----------
    path
        The store's folder. It may be from this or any earlier version of the workbench.

    Returns
    -------
    The result as it was saved.

    Examples
    --------
    >>> wb.save(wb.simulate_study(images=2), "study.zarr")
    >>> wb.load("study.zarr").image.values.tolist()
    ['simulated-01', 'simulated-02']
    """
    source = Path(path).expanduser().resolve()
    if not source.exists() and _previous(source).exists():  # a save was killed between its renames
        source = _previous(source)
    if not (mark := read_mark(source)):
        raise ValueError(
            f"There is no workbench store at {path}, or its zarr.json is damaged. Give the path "
            "that save wrote."
        )
    if mark["format"] > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format {mark['format']}, and this workbench reads up to format "
            f"{FORMAT_VERSION}. Upgrade the workbench."
        )
    if mark["format"] == 1:
        manifest, grids = format_1.survey(source, mark["variables"])
        stored = _read(source, mark, manifest)
        format_1.check_contents(source, stored, grids)
        stored = format_1.with_checksum(stored)
    else:
        check_sizes(source, mark["files"])
        stored = packing.unpacked(_read(source, mark, mark["files"]), mark.get("packed", {}))
    dataset = schema.finish(stored)
    dataset.attrs = stored.attrs
    return dataset[mark["array"]] if mark["array"] else dataset


def check_replaceable(path: str | PathLike[str]) -> Path:
    """Refuse a destination where `save` would destroy something else, or could not write."""
    target = Path(path).expanduser().resolve()
    if mark := read_mark(target):
        if foreign := foreign_files(target, mark["variables"]):
            raise ValueError(f"{path} also holds {foreign[0]}. Move that, or choose another name.")
    elif target.exists():
        is_empty = target.is_dir() and all(is_clutter(entry.name) for entry in target.iterdir())
        if not is_empty:
            raise ValueError(f"{path} exists and is not a workbench store. Choose another name.")
    check_writable(target)
    return target


def check_writable(target: Path) -> None:
    """Refuse an absolute path at which nothing can be made."""
    folder = next(parent for parent in target.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ValueError(f"Cannot write into {folder}. Choose another folder.")


def _previous(target: Path) -> Path:
    """Where the old store waits while the new one takes its place."""
    return target.with_name(f".{target.name}.previous")


def _remove(store: Path) -> None:
    """Unlike rmtree, this removes read-only folders, as Windows makes those with a desktop.ini."""
    if store.exists():
        with tempfile.TemporaryDirectory(
            suffix=".partial", prefix=".", dir=store.parent, ignore_cleanup_errors=True
        ) as folder:
            store.rename(Path(folder, "old"))


class _StoredArray:
    """A variable on disk, which names its store if it cannot be decoded."""

    def __init__(self, source: Path, name: str, variable: xr.Variable) -> None:
        self.source = source
        self.name = name
        self.variable = variable
        self.shape = variable.shape
        self.ndim = variable.ndim
        self.dtype = variable.dtype

    def __getitem__(self, part: Any) -> np.ndarray:
        try:
            return self.variable[part].values
        except DamagedStore:
            raise
        except (RuntimeError, ValueError) as error:
            raise damaged(self.source, f"{self.name} cannot be decoded ({error})") from error


def _read(source: Path, mark: dict[str, Any], manifest: Manifest) -> xr.Dataset:
    """A store's variables under their own names, with only the maps left on disk."""
    files = CheckedStore(source, mark["id"], manifest)
    try:
        stored = xr.open_zarr(
            files, chunks=None, consolidated=False, zarr_format=3, decode_timedelta=False
        )
    except DamagedStore:
        raise
    except (RuntimeError, ValueError) as error:
        raise damaged(source, f"its coordinates cannot be decoded ({error})") from error
    labels = mark.get("labels") or map(unquote, mark["variables"])  # format 1 lists none
    variables = {}
    coords = []
    for name, label in zip(mark["variables"], labels, strict=True):
        variables[label] = _open_variable(source, name, stored.variables[name])
        if name in mark.get("coords", stored.coords):
            coords.append(label)
    attrs = {key: value for key, value in stored.attrs.items() if key != MARK}
    return xr.Dataset(variables, attrs=attrs).set_coords(coords)


def _open_variable(source: Path, name: str, variable: xr.Variable) -> xr.Variable:
    array = _StoredArray(source, name, variable)
    is_maps = {"y", "x"} <= set(variable.dims) or "row" in variable.dims
    if is_maps:
        meta = np.empty((0,) * variable.ndim, variable.dtype)
        data = da.from_array(array, variable.encoding["chunks"], name=False, meta=meta)
    elif variable.dtype.kind in "TU":
        data = array[...].astype(object)
    else:
        data = array[...]
    return xr.Variable(variable.dims, data, variable.attrs)


def _storable(result: xr.Dataset | xr.DataArray) -> tuple[xr.Dataset, dict[str, Any]]:
    """Put a result into the forms that Zarr keeps whole, with the mark that tells `load` of it."""
    if isinstance(result, xr.DataArray):
        array_name = str(result.name or "values")
        dataset = result.to_dataset(name=array_name)
    else:
        array_name = None
        dataset = result
    dataset, layouts = packing.packed(dataset)
    labels = [str(label) for label in dataset.variables]
    # Of X and x, the one in lower case keeps its name, as all of ours are.
    lower_first = sorted(labels, key=lambda label: not label.islower())
    names = portable_names(lower_first, avoid=map(str, dataset.dims))
    variables = {
        names[str(label)]: _storable_variable(variable)
        for label, variable in dataset.variables.items()
    }
    coords = [names[str(label)] for label in dataset.coords]
    mark = {
        "format": FORMAT_VERSION if layouts else _WITHOUT_PACKING,
        "id": uuid.uuid4().hex,
        "array": array_name,
        "variables": list(variables),
        "labels": labels,
        "coords": coords,
        "packed": layouts,
    }
    # xarray lists coordinates with spaces between them, so only the mark can name one with a space.
    listed = [name for name in coords if " " not in name]
    return xr.Dataset(variables, attrs=dataset.attrs).set_coords(listed), mark


def _storable_variable(variable: xr.Variable) -> xr.Variable:
    data = variable.data
    if variable.dtype.kind in "OUT":  # as text of any length; .where leaves NaN in it
        cells = variable.values.astype(object)
        data = np.where(pd.isna(cells), "", cells).astype(np.dtypes.StringDType())
    elif variable.chunks:  # Zarr needs even chunks, which selecting and joining do not leave
        data = data.rechunk(data.chunksize)
    return xr.Variable(variable.dims, data, variable.attrs)
