"""Keep only the values of variables that would be mostly padding.

A variable over (image, fold) with many folds runs over its entries in the store. Beside it,
"<name> cells" has each entry's position in the flattened (image, fold). A variable of gaze or events
that is padded on demand has its trials end to end.
"""

from typing import Any

import dask.array as da
import numpy as np
import xarray as xr

from workbench.schema import ragged, sparse

Layouts = dict[str, dict[str, Any]]  # for each packed variable, how to restore it
_CHUNK_VALUES = 2**17  # since compressing or reading a chunk takes a few times its size


def packed(dataset: xr.Dataset) -> tuple[xr.Dataset, Layouts]:
    """The dataset as it is stored, and what `unpacked` needs to restore it."""
    variables = {}
    layouts: Layouts = {}
    padded_on_demand = ragged.lazy_names(dataset)
    for name in dataset.data_vars:
        variable = dataset.variables[name]
        entries = f"{name} entry"
        if sparse.is_sparse(variable):
            table = sparse.table_of(variable)
            dims = (entries, *variable.dims[2:])
            variables[name] = xr.Variable(dims, table.values, variable.attrs)
            variables[_cells_of(name)] = xr.Variable([entries], table.cells)
            layouts[str(name)] = {"shape": table.shape}
        elif name in padded_on_demand and _has_a_blank(variable):
            rows = ragged.trial_rows(variable)
            values = da.from_array(np.concatenate(rows), _CHUNK_VALUES, name=False)
            variables[name] = xr.Variable([entries], values, variable.attrs)
            slots = {"dim": variable.dims[1], "width": variable.shape[1]}
            layouts[str(name)] = slots | {"counts": [len(row) for row in rows]}
    return dataset.assign(variables), layouts


def unpacked(stored: xr.Dataset, layouts: Layouts) -> xr.Dataset:
    """The dataset as it was saved, with the packed variables lazy."""
    variables = {}
    for name, layout in layouts.items():
        entries = stored.variables[name]
        if "counts" in layout:
            rows = ragged.split_trials(entries.values, layout["counts"])
            array = ragged.pad_trials(rows, layout["width"])
            variables[name] = xr.Variable(("trial", layout["dim"]), array, entries.attrs)
        else:
            cells = stored.variables[_cells_of(name)].values
            table = sparse.Table(cells, entries.values, tuple(layout["shape"]))
            dims = (*sparse.DIMS, *entries.dims[1:])
            variables[name] = xr.Variable(dims, sparse.spread(table), entries.attrs)
    positions = [_cells_of(name) for name, layout in layouts.items() if "shape" in layout]
    return stored.drop_vars(positions).assign(variables)


def _has_a_blank(variable: xr.Variable) -> bool:
    """Whether padding it again gives the same values, which it would not for dates."""
    return variable.dtype.kind in "fibO"


def _cells_of(name: object) -> str:
    return f"{name} cells"
