"""Keep only the entries of variables over (image, fold) that have many folds.

In the store such a variable runs over its entries. Beside it, "<name> cells" has each entry's
position in the flattened (image, fold).
"""

import xarray as xr

from workbench.schema import sparse

Shapes = dict[str, tuple[int, ...]]  # of each packed variable, its images and folds


def packed(dataset: xr.Dataset) -> tuple[xr.Dataset, Shapes]:
    """The dataset as it is stored, and what `unpacked` needs to restore it."""
    variables = {}
    shapes = {}
    for name in dataset.data_vars:
        variable = dataset.variables[name]
        if sparse.is_sparse(variable):
            table = sparse.table_of(variable)
            dims = (f"{name} entry", *variable.dims[2:])
            variables[name] = xr.Variable(dims, table.values, variable.attrs)
            variables[_cells_of(name)] = xr.Variable(dims[:1], table.cells)
            shapes[str(name)] = table.shape
    return dataset.assign(variables), shapes


def unpacked(stored: xr.Dataset, shapes: Shapes) -> xr.Dataset:
    """The dataset as it was saved, with the packed variables lazy."""
    variables = {}
    for name, shape in shapes.items():
        entries = stored.variables[name]
        table = sparse.Table(stored.variables[_cells_of(name)].values, entries.values, tuple(shape))
        dims = (*sparse.DIMS, *entries.dims[1:])
        variables[name] = xr.Variable(dims, sparse.spread(table), entries.attrs)
    return stored.drop_vars([_cells_of(name) for name in shapes]).assign(variables)


def _cells_of(name: object) -> str:
    return f"{name} cells"
