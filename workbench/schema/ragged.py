"""Variables over (trial, slot), such as gaze, whose trials may differ greatly in length.

Here such a variable is a list of rows, with one array a trial. Padding every row to the longest
would cost trials times the longest, so where that is far more than the data, dask pads on demand.
"""

import uuid
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, pairwise
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr

from workbench.runtime import scheduling

_MOST_CELLS_A_VALUE = 3
_FEW_CELLS = 2**18  # so many are padded at once, however few of them hold a value
_CHUNK_CELLS = 2**21


@dataclass(frozen=True, eq=False, repr=False)
class _Rows:
    """What a lazy variable is padded from. dask would search a bare list for tasks."""

    arrays: Sequence[np.ndarray]


def _blank(dtype: np.dtype) -> Any:
    """Padding is NaN, empty text, or -1 among whole numbers."""
    return {"f": np.nan, "i": -1, "O": ""}.get(dtype.kind, np.zeros((), dtype))


def split_trials(values: np.ndarray, counts: Iterable[int]) -> list[np.ndarray]:
    """The rows, from their values end to end."""
    return [values[start:end] for start, end in pairwise([0, *np.cumsum(list(counts)).tolist()])]


def pad_trials(rows: Sequence[np.ndarray], width: int | None = None) -> np.ndarray | da.Array:
    """An array over (trial, slot), by default as wide as the longest row."""
    lengths = [len(row) for row in rows]
    width = width or max(*lengths, 1)
    if len(rows) * width <= max(_MOST_CELLS_A_VALUE * sum(lengths), _FEW_CELLS):
        return _padded(_Rows(rows), slice(None), width)
    # Like the rows of a padded array, or numba would compile every detector again for them.
    rows = [np.require(row, requirements=["CONTIGUOUS", "WRITEABLE"]) for row in rows]
    edges = [*range(0, len(rows), max(_CHUNK_CELLS // width, 1)), len(rows)]
    name = f"pad-{uuid.uuid4().hex}"
    graph: dict[Any, Any] = {f"rows-{name}": _Rows(rows)}
    for n, (first, end) in enumerate(pairwise(edges)):
        graph[name, n, 0] = (
            partial(_padded, trials=slice(first, end), width=width),
            f"rows-{name}",
        )
    chunks = (tuple(np.diff(edges).tolist()), (width,))
    return da.Array(graph, name, chunks, meta=np.empty((0, 0), rows[0].dtype))


def _padded(rows: _Rows, trials: slice, width: int) -> np.ndarray:
    own = rows.arrays[trials]
    blank = _blank(own[0].dtype)
    result = np.empty((len(own), width), own[0].dtype)
    for padded, row in zip(result, own, strict=True):
        padded[: len(row)] = row
        padded[len(row) :] = blank
    return result


def trial_rows(variable: xr.Variable) -> Sequence[np.ndarray]:
    """Each trial's row. That of a lazy variable lacks the padding at its end."""
    array = (variable if variable.dims[0] == "trial" else variable.transpose()).data
    if not isinstance(array, da.Array):
        return list(array)
    if rows := array.dask.get(f"rows-{array.name}"):  # any edit or selection changes the name
        return rows.arrays
    chunks = array.rechunk({1: -1}).map_blocks(_trimmed, drop_axis=1, meta=np.empty(0, object))
    return list(scheduling.compute(chunks, "Gathering"))


def _trimmed(chunk: np.ndarray) -> np.ndarray:
    """The rows as objects, without the padding at their ends."""
    is_filled = pd.notna(chunk)
    if chunk.dtype.kind != "f":
        is_filled &= chunk != _blank(chunk.dtype)
    lengths = np.where(is_filled.any(axis=1), chunk.shape[1] - is_filled[:, ::-1].argmax(axis=1), 0)
    return np.fromiter((row[:n].copy() for row, n in zip(chunk, lengths, strict=True)), object)


def filled_slots(marker: np.ndarray) -> slice | np.ndarray:
    """An index of where a row is not NaN: a slice if possible, to save a copy."""
    is_filled = ~np.isnan(marker)
    count = np.count_nonzero(is_filled)
    has_no_gap = count == len(marker) or is_filled.argmin() == count
    return slice(count) if has_no_gap else np.flatnonzero(is_filled)


def count_filled(marker: xr.Variable) -> np.ndarray:
    """How many of each trial's slots are not NaN."""
    return np.array([np.count_nonzero(~np.isnan(row)) for row in trial_rows(marker)], int)


def slots_needed(slots: slice | np.ndarray) -> int:
    """How long a row must be to hold these `filled_slots`."""
    return slots.stop if isinstance(slots, slice) else slots[-1] + 1


def unpadded(data: xr.Dataset, marker: str, names: Iterable[Hashable]) -> list[list[np.ndarray]]:
    """The rows of each named variable, at the slots in which `marker` is not NaN."""
    markers = trial_rows(data.variables[marker])
    slots = list(map(filled_slots, markers))
    whole = (markers if name == marker else trial_rows(data.variables[name]) for name in names)
    return [list(map(_values_at, rows, slots, strict=True)) for rows in whole]


def _values_at(row: np.ndarray, slots: slice | np.ndarray) -> np.ndarray:
    if len(row) < slots_needed(slots):  # as when a trial's last samples were lost
        row = _padded(_Rows([row]), slice(None), slots_needed(slots))[0]
    return row[slots]


def lazy_names(data: xr.Dataset) -> list[Hashable]:
    """The variables over (trial, slot) that are padded on demand."""
    return [
        name
        for name, one in data.variables.items()
        if isinstance(one.data, da.Array) and one.size and one.ndim == 2 and one.dims[0] == "trial"
    ]


def select_trials(data: xr.Dataset, is_kept: np.ndarray, markers: Mapping[str, str]) -> xr.Dataset:
    """These trials, with no more slots than they need. `markers` names one for each dimension."""
    widths = {}
    for dim, marker in markers.items():
        if dim in data.dims and marker in data:
            rows = compress(trial_rows(data.variables[marker]), is_kept)
            widths[dim] = max([1, *(slots_needed(filled_slots(row)) for row in rows)])
    lazy = lazy_names(data) if is_kept.any() else []
    slots = {dim: slice(width) for dim, width in widths.items()}
    selected = data.drop_vars(lazy).isel({"trial": is_kept, **slots}, missing_dims="ignore")
    for name in lazy:
        variable = data.variables[name]
        width = widths.get(str(variable.dims[1]), variable.shape[1])
        kept = [row[:width] for row in compress(trial_rows(variable), is_kept)]
        selected[name] = (variable.dims, pad_trials(kept, width), variable.attrs)
    return selected[list(data.data_vars)] if lazy else selected
