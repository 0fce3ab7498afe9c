"""From rows of fixations to padded arrays over (image, fixation), and back."""

import uuid
from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr

from workbench.runtime import scheduling
from workbench.schema.variables import FIXATION_DIMS, images_per_chunk

# Columns by name. Arrays are far quicker than a DataFrame for a few hundred rows.
type Columns = dict[Any, np.ndarray]
type Table = pd.DataFrame | Columns


def as_columns(table: Table) -> Columns:
    """A new dictionary of the table's columns. Categories stay coded, as that is quick to index."""
    return {
        name: pd.Categorical(values) if _is_coded(values) else np.asarray(values)
        for name, values in table.items()
    }


def _is_coded(values: Any) -> bool:
    return isinstance(getattr(values, "dtype", None), pd.CategoricalDtype)


def coded(values: Any) -> Any:
    """Text as categories, in which each label is one object. Numbers stay as they are."""
    if _is_coded(values):
        return pd.Categorical(values)
    values = np.asarray(values)
    if values.dtype.kind in "fiub":
        return values
    return categorical(*pd.factorize(values))


def categorical(codes: np.ndarray, labels: np.ndarray) -> pd.Categorical:
    """The labels at these positions, of which -1 is none."""
    return pd.Categorical.from_codes(codes, pd.Index(labels.astype(object), object), validate=False)


def pad(values: np.ndarray, image: np.ndarray, slot: np.ndarray, shape: tuple) -> np.ndarray:
    """Spread flat values over (image, slot). Padding is NaN, or empty text."""
    is_text = values.dtype.kind in "OUT"
    full_shape = (*shape, *values.shape[1:])
    result = np.full(full_shape, "", object) if is_text else np.full(full_shape, np.nan)
    result[image, slot] = values
    return result


def lazy_pad(values: np.ndarray, image: np.ndarray, slot: np.ndarray, shape: tuple) -> da.Array:
    """As `pad`, for values sorted by image, but chunk by chunk on demand. So padding takes no memory."""
    images, slots = shape
    edges = [*range(0, images, images_per_chunk(slots)), images]
    name = f"pad-{uuid.uuid4().hex}"
    rows = np.searchsorted(image, edges).tolist()
    graph = {}
    for n, (first, end) in enumerate(pairwise(edges)):
        own = slice(rows[n], rows[n + 1])
        task = partial(_pad_chunk, values[own], image[own], slot[own], (end - first, slots), first)
        graph[name, n, 0] = (task,)
    chunks = (tuple(end - first for first, end in pairwise(edges)), (slots,))
    return da.Array(graph, name, chunks, meta=pad(values[:0], image[:0], slot[:0], (0, 0)))


def _pad_chunk(
    values: np.ndarray, image: np.ndarray, slot: np.ndarray, shape: tuple, first: int
) -> np.ndarray:
    return pad(values, image - first, slot, shape)


def variable(dims: Any, values: Any) -> xr.Variable:
    """Values as they are. xarray would take long to look for dates among text."""
    return xr.Variable(dims, values, fastpath=True)


def from_rows(rows: Table, image: np.ndarray, coords: Mapping[Any, Any]) -> xr.Dataset:
    """Pad a table whose rows are sorted by `image`, their positions among the images."""
    counts = np.bincount(image, minlength=len(coords["image"]))
    first_row = np.cumsum(counts) - counts
    slot = np.arange(len(image)) - first_row.repeat(counts)
    shape = len(counts), max(1, int(counts.max()))
    variables = {
        name: variable(FIXATION_DIMS, lazy_pad(_as_array(column), image, slot, shape))
        for name, column in rows.items()
    }
    # Numbered slots let xarray join studies whose padding differs.
    described = coords.variables if isinstance(coords, xr.Coordinates) else coords
    return xr.Dataset(variables, {**described, "fixation": np.arange(shape[1])})


def _as_array(column: Any) -> np.ndarray:
    """Numbers as they are, and text with one object a label instead of one a row."""
    values = coded(column)
    if not _is_coded(values):
        return values
    labels = np.append(values.categories.to_numpy(object), "")
    return labels[values.codes]  # a missing value has the code -1


class Rows(NamedTuple):
    """A study's fixations without padding, sorted by image."""

    image: np.ndarray  # positions along `image`
    slot: np.ndarray  # positions along `fixation`
    columns: dict[Hashable, np.ndarray]


def to_rows(study: xr.Dataset, names: Iterable[Hashable]) -> Rows:
    """Drop the padding from the named variables, one chunk at a time."""
    names = list(names)
    sizes = {dim: study.sizes[dim] for dim in FIXATION_DIMS}
    arrays = [study.variables[name].set_dims(sizes).data for name in ("x", *names)]
    if any(isinstance(array, da.Array) for array in arrays):
        parts = _each_chunk_without_padding(arrays)
    else:
        parts = _without_padding(*arrays)
    counts, slot, *columns = (np.concatenate(of_chunks) for of_chunks in parts.T)
    image = np.arange(len(counts)).repeat(counts)
    return Rows(image, slot, dict(zip(names, columns, strict=True)))


def _without_padding(x: np.ndarray, *arrays: np.ndarray) -> np.ndarray:
    """Each image's count, the slots, and each array's values: one row of objects, as dask needs."""
    real = ~np.isnan(x)
    _, slot = real.nonzero()
    results = [real.sum(axis=1), slot, *(array[real] for array in arrays)]
    return np.fromiter(results, object)[None]


def _each_chunk_without_padding(arrays: list[Any]) -> np.ndarray:
    """A row from `_without_padding` for each chunk of x, which is the first array."""
    x = arrays[0]
    chunks = (x.chunks[0] if isinstance(x, da.Array) else -1, -1)
    operands: list[Any] = []
    for array in arrays:
        if isinstance(array, da.Array):
            operands += [array.rechunk(chunks), "ij"]
        else:
            operands += [da.from_array(array, chunks, name=False), "ij"]
    rows = da.blockwise(
        _without_padding,
        "ij",
        *operands,
        adjust_chunks={"i": 1, "j": 1 + len(arrays)},
        meta=np.empty((0, 0), object),
        name=f"rows-{uuid.uuid4().hex}",
    )
    return rows.compute(optimize_graph=False, **scheduling.local())
