"""Variables over (image, fold) that are mostly NaN, as when each subject sees only a few images.

With many subjects they are lazy, and only their entries take memory, time and room in a store.
"""

import uuid
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import dask
import dask.array as da
import numpy as np
import xarray as xr

from workbench.runtime import scheduling

DIMS = ("image", "fold")
MANY_FOLDS = 256  # up to this, an image's row takes about as much room as its centre bias
_CHUNK_CELLS = 1_000_000
_FEWEST_CHUNK_IMAGES = 8


@dataclass(frozen=True, eq=False)
class Table:
    """The values that are not NaN. It is indexed by one image, or by arrays of images and folds."""

    cells: np.ndarray  # ascending positions in the flattened `shape`
    values: np.ndarray  # over the cells, and any further dimensions
    shape: tuple[int, ...]  # (images, folds), or (folds,) for one image

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        further = self.values.shape[1:]
        dense = np.full((np.prod(self.shape), *further), np.nan, self.values.dtype)
        dense[self.cells] = self.values
        return np.asarray(dense.reshape(*self.shape, *further), dtype)

    def __getitem__(self, key: Any) -> Any:
        if len(self.shape) == 2 and not isinstance(key, tuple):
            row = self.images(key, key + 1)
            return Table(row.cells, row.values, self.shape[1:])
        wanted = np.ravel_multi_index(key if isinstance(key, tuple) else (key,), self.shape)
        place = np.searchsorted(self.cells, wanted)
        is_there = np.append(self.cells, -1)[place] == wanted
        blank = np.full((1, *self.values.shape[1:]), np.nan)
        return np.concatenate([self.values, blank])[np.where(is_there, place, -1)]

    def images(self, first: int, end: int) -> Table:
        """A run of the images."""
        folds = self.shape[1]
        own = slice(*np.searchsorted(self.cells, [first * folds, end * folds]))
        return Table(self.cells[own] - first * folds, self.values[own], (end - first, folds))


def is_sparse(variable: xr.Variable) -> bool:
    """Whether this variable is best handled as a Table."""
    has_the_form = variable.dims[:2] == DIMS and variable.ndim <= 3 and variable.dtype.kind == "f"
    return has_the_form and variable.size > 0 and variable.shape[1] > MANY_FOLDS


def spread(table: Table) -> np.ndarray | da.Array:
    """The whole array. With many folds, it is made chunk by chunk on demand."""
    images, folds = table.shape
    if folds <= MANY_FOLDS:
        return np.asarray(table)
    further = table.values.shape[1:]
    edges = [*range(0, images, max(_CHUNK_CELLS // folds, _FEWEST_CHUNK_IMAGES)), images]
    name = f"spread-{uuid.uuid4().hex}"
    graph: dict[Any, Any] = {_table_key(name): table}
    for n, (first, end) in enumerate(pairwise(edges)):
        graph[name, n, 0, *[0] * len(further)] = (partial(np.asarray, table.images(first, end)),)
    chunks = (tuple(np.diff(edges).tolist()), *((length,) for length in (folds, *further)))
    return da.Array(graph, name, chunks, meta=np.empty([0] * len(chunks), table.values.dtype))


def table_of(variable: xr.Variable) -> Table:
    """The inverse of `spread`. After a selection or an edit, it has to look at every cell."""
    array = variable.data
    if not isinstance(array, da.Array):
        return _entries(array)
    # Whatever is made from a dask array has another name, so this finds only an untouched one's.
    if (table := array.dask.get(_table_key(array.name))) is not None:
        return table
    whole_rows = array.rechunk((array.chunks[0], *array.shape[1:]))
    tasks = [dask.delayed(_entries)(chunk) for chunk in whole_rows.to_delayed().ravel()]
    parts = dask.compute(*tasks, **scheduling.local())
    offsets = np.cumsum([0, *array.chunks[0][:-1]]) * array.shape[1]
    cells = [part.cells + offset for part, offset in zip(parts, offsets, strict=True)]
    values = [part.values for part in parts]
    return Table(np.concatenate(cells), np.concatenate(values), array.shape[:2])


def _table_key(name: str) -> str:
    return f"table-of-{name}"


def _entries(dense: np.ndarray) -> Table:
    flat = dense.reshape(-1, *dense.shape[2:])
    is_blank = np.isnan(flat).all(axis=tuple(range(1, flat.ndim)))
    cells = np.flatnonzero(~is_blank)
    return Table(cells, flat[cells], dense.shape[:2])
