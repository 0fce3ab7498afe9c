"""From rows of fixations to padded arrays over (image, fixation), and back."""

import uuid
from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from itertools import pairwise, starmap
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr

from workbench.runtime import scheduling
from workbench.schema.variables import FIXATION_DIMS, images_per_chunk


def pad(values: np.ndarray, image: np.ndarray, slot: np.ndarray, shape: tuple) -> np.ndarray:
    """Spread flat values over (image, slot). Padding is NaN, or empty text."""
    is_text = values.dtype.kind in "OUT"
    full_shape = (*shape, *values.shape[1:])
    result = np.full(full_shape, "", object) if is_text else np.full(full_shape, np.nan)
    result[image, slot] = values
    return result


def lazy_pad(values: np.ndarray, image: np.ndarray, slot: np.ndarray, shape: tuple) -> da.Array:
    """As `pad`, for values sorted by image, but chunk by chunk on demand. So padding takes no memory."""
    firsts, name = (
        [*range(0, shape[0], images_per_chunk(shape[1])), shape[0]],
        f"pad-{uuid.uuid4().hex}",
    )
    runs = list(starmap(slice, pairwise(np.searchsorted(image, firsts))))
    counts = tuple(np.diff(firsts).tolist())
    graph = {
        (name, n, 0): (
            partial(_pad_chunk, values[run], image[run], slot[run], (count, shape[1]), first),
        )
        for n, (run, first, count) in enumerate(zip(runs, firsts, counts, strict=False))
    }
    return da.Array(
        graph, name, (counts, (shape[1],)), meta=pad(values[:0], image[:0], slot[:0], (0, 0))
    )


def _pad_chunk(
    values: np.ndarray, image: np.ndarray, slot: np.ndarray, shape: tuple, first: int
) -> np.ndarray:
    return pad(values, image - first, slot, shape)


def from_rows(rows: pd.DataFrame, image: np.ndarray, coords: Mapping[Any, Any]) -> xr.Dataset:
    """Pad a table whose rows are sorted by `image`, their positions among the images."""
    empty = xr.Dataset(coords=coords)
    counts = np.bincount(image, minlength=empty.sizes["image"])
    slot = np.arange(len(image)) - (np.cumsum(counts) - counts)[image]
    shape = (len(counts), int(max(1, counts.max())))

    def shared(column: pd.Series) -> np.ndarray:  # one object a label, not one a row
        if column.dtype.kind in "fiub":
            return column.to_numpy()
        codes, labels = pd.factorize(column)
        return np.append(labels.to_numpy(object), "")[codes]

    variables = {
        name: (FIXATION_DIMS, lazy_pad(shared(rows[name]), image, slot, shape)) for name in rows
    }
    # Numbered slots let xarray join studies whose padding differs.
    return xr.Dataset(variables, empty.coords).assign_coords(fixation=np.arange(shape[1]))


def to_rows(
    study: xr.Dataset, names: Iterable[Hashable]
) -> tuple[np.ndarray, np.ndarray, dict[Hashable, np.ndarray]]:
    """Drop the padding: each fixation's image position, its slot, and the named variables."""
    names, sizes = list(names), {dim: study.sizes[dim] for dim in FIXATION_DIMS}
    arrays = [study.variables[name].set_dims(sizes).data for name in ("x", *names)]
    if not any(isinstance(array, da.Array) for array in arrays):
        parts = _without_padding(*arrays)
    else:
        chunks = (arrays[0].chunks[0] if isinstance(arrays[0], da.Array) else -1, -1)
        lazy = (
            a.rechunk(chunks) if isinstance(a, da.Array) else da.from_array(a, chunks, name=False)
            for a in arrays
        )
        operands = [part for array in lazy for part in (array, "ij")]
        meta, token = np.empty((0, 0), object), f"rows-{uuid.uuid4().hex}"
        blocks = da.blockwise(
            _without_padding,
            "ij",
            *operands,
            adjust_chunks={"i": 1, "j": 2 + len(names)},
            meta=meta,
            name=token,
        )
        parts = blocks.compute(optimize_graph=False, **scheduling.local())
    counts, slot, *columns = map(np.concatenate, parts.T)
    return np.arange(len(counts)).repeat(counts), slot, dict(zip(names, columns, strict=True))


def _without_padding(x: np.ndarray, *arrays: np.ndarray) -> np.ndarray:
    real = ~np.isnan(x)
    return np.fromiter(
        [real.sum(axis=1), real.nonzero()[1], *(array[real] for array in arrays)], object
    )[None]
