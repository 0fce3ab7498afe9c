"""Results on disk, as Zarr."""

import os
import shutil
import uuid
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd
import xarray as xr
import zarr

from workbench import parallel, schema

FORMAT_VERSION = 1
_MARK = "workbench_store"


def save(result: xr.Dataset | xr.DataArray, path: str | PathLike[str]) -> None:
    """Save a study, fit, stack of maps or any other result as a Zarr store.

    The new store is written in full beside the old one, which it then replaces. Nothing but a store
    of ours or an empty folder is ever replaced.
    """
    if not isinstance(result, xr.Dataset | xr.DataArray):
        raise ValueError(
            f"save takes an xarray result, then a path; got a {type(result).__name__}."
        )
    target = check_replaceable(path)
    dataset = _storable(result)
    staging = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    previous = _previous(target)
    try:
        writes = dataset.to_zarr(staging, mode="w-", consolidated=False, compute=False)
        parallel.compute(writes, "Saving")
        if target.exists():
            shutil.rmtree(previous, ignore_errors=True)
            target.rename(previous)
        staging.rename(target)
        shutil.rmtree(previous, ignore_errors=True)
    finally:
        if previous.exists() and not target.exists():
            previous.rename(target)
        shutil.rmtree(staging, ignore_errors=True)


def load(path: str | PathLike[str]) -> Any:
    """Open the Dataset or DataArray that `save` wrote. Pictures stay on disk until needed."""
    source = Path(path).expanduser().resolve()
    if not source.exists() and _previous(source).exists():  # a save was killed between its renames
        source = _previous(source)
    if not (mark := _read_mark(source)):
        raise ValueError(f"There is no workbench store at {path}. Give the path that save wrote.")
    if mark["format"] > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format {mark['format']}, and this workbench reads up to format "
            f"{FORMAT_VERSION}. Upgrade the workbench."
        )
    stored = xr.open_zarr(source, consolidated=False, decode_timedelta=False).drop_encoding()
    if missing := set(mark["variables"]) - set(stored.variables):
        raise ValueError(f"{path} has lost {', '.join(sorted(missing))}. Copy the whole folder.")

    def unchanged(block: np.ndarray) -> np.ndarray:
        if _read_mark(source).get("id") != mark["id"]:
            raise ValueError(f"{path} has been replaced since it was loaded. Load it again.")
        return block

    variables = {}
    for name in mark["variables"]:
        variable = stored.variables[name]
        if {"y", "x"} <= set(variable.dims) or "row" in variable.dims:
            data = variable.data.map_blocks(unchanged, meta=variable.data)
        else:
            data = (
                variable.values.astype(object) if variable.dtype.kind in "TU" else variable.values
            )
        variables[unquote(name)] = xr.Variable(variable.dims, data, variable.attrs)
    attrs = {key: value for key, value in stored.attrs.items() if key != _MARK}
    coords = [unquote(str(name)) for name in stored.coords]
    dataset = schema.finish(xr.Dataset(variables).set_coords(coords))
    dataset.attrs = attrs
    return dataset[mark["array"]] if mark["array"] else dataset


def check_replaceable(path: str | PathLike[str]) -> Path:
    """Refuse a destination where `save` would destroy something else, or could not write."""
    target = Path(path).expanduser().resolve()
    if target.exists():
        ours = {"zarr.json", ".DS_Store", *_read_mark(target).get("variables", ["zarr.json"])}
        present = {entry.name for entry in target.iterdir()} if target.is_dir() else {target.name}
        if present and not _read_mark(target):
            raise ValueError(f"{path} exists and is not a workbench store. Choose another name.")
        if foreign := sorted(present - ours):
            raise ValueError(f"{path} also holds {foreign[0]}. Move that, or choose another name.")
    folder = next(parent for parent in target.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ValueError(f"Cannot write into {folder}. Choose another folder.")
    return target


def _previous(target: Path) -> Path:
    return target.with_name(f".{target.name}.previous")


def _read_mark(path: Path) -> dict:
    try:
        return dict(zarr.open_group(path, mode="r", zarr_format=3).attrs).get(_MARK, {})  # type: ignore[return-value]
    except (OSError, ValueError):
        return {}


def _storable(result: xr.Dataset | xr.DataArray) -> xr.Dataset:
    """Put a result into the forms that Zarr keeps whole, and mark it as ours."""
    array = str(result.name or "values") if isinstance(result, xr.DataArray) else None
    dataset = result.to_dataset(name=array) if isinstance(result, xr.DataArray) else result
    variables = {}
    for name, variable in dataset.variables.items():
        data = variable.data
        if variable.dtype.kind in "OUT":  # as text of any length; .where leaves NaN in it
            cells = variable.values.astype(object)
            data = np.where(pd.isna(cells), "", cells).astype(np.dtypes.StringDType())
        elif variable.chunks:  # Zarr needs even chunks, which selecting and joining do not leave
            data = data.rechunk(data.chunksize)
        variables[quote(str(name), safe=" ")] = xr.Variable(variable.dims, data, variable.attrs)
    mark = {"format": FORMAT_VERSION, "id": uuid.uuid4().hex, "array": array}
    attrs = dataset.attrs | {_MARK: mark | {"variables": list(variables)}}
    coords = [quote(str(name), safe=" ") for name in dataset.coords]
    return xr.Dataset(variables, attrs=attrs).set_coords(coords)
