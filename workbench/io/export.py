"""Results as tidy tables."""

import re
from os import PathLike
from pathlib import Path

import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.tables import FORMULA_START
from workbench.resources import write_whole

MAX_ROWS = 50_000_000
_DETAIL_DIMS = {"fixation", "fold", "bias_y", "bias_x", "row", "column"}


def to_table(result: xr.Dataset | xr.DataArray, *, per: str | None = None) -> pd.DataFrame:
    """Any result as a tidy table, with columns named after its variables.

    Parameters
    ----------
    result
        A study gives one row a fixation. A fit gives one row an image, with a column
        ``weight_<component>`` for each weight. Anything else gives one row a cell.
    per
        ``"fixation"`` gives a fit's fixations with their held-out scores instead.
    """
    schema.check_choice("per", per, (None, "fixation"))
    if isinstance(result, xr.DataArray):
        result = result.to_dataset(name=result.name or "value")
    if not isinstance(result, xr.Dataset):
        raise ValueError(f"to_table takes an xarray result, but got a {type(result).__name__}.")
    if "image" in result.coords and not result["image"].dims and "trial" not in result.dims:
        result = schema.over_images(result)
    if ragged := next(
        (dim for dim in ("sample", "fixation") if {"trial", dim} <= set(result.dims)), None
    ):
        table = _cell_rows(result.drop_dims("event", errors="ignore"))
        table = table.dropna(subset="time" if ragged == "sample" else "x").reset_index(drop=True)
    elif "object" in result.dims and "name" in result:
        table = _cell_rows(
            result.drop_dims({"y", "x", "sentence", "person", "predictor"} & set(result.dims))
        )
        table = table[table["name"] != ""].drop(columns="object").rename(columns={"name": "object"})
    elif per or ("fixation" in result.dims and "x" in result and "log_likelihood" not in result):
        table = _fixation_rows(schema.require_study(result))
    else:
        table = _cell_rows(result)
    table = table.drop(columns="stimulus", errors="ignore")
    return table.assign(simulated=True) if result.attrs.get("simulated") else table


def _fixation_rows(study: xr.Dataset) -> pd.DataFrame:
    names = [
        name for name, v in study.data_vars.items() if set(v.dims) == set(schema.FIXATION_DIMS)
    ]
    image, _, columns = schema.to_rows(study, names)
    described = {name: c.values[image] for name, c in schema.image_coords(study).items()}
    return pd.DataFrame({"image": described["image"]} | columns | described)


def _cell_rows(result: xr.Dataset) -> pd.DataFrame:
    if len(result.data_vars) > 1 and "bandwidth" in result:
        result = result.drop_dims(_DETAIL_DIMS & set(result.dims))
    if "weight" in result and "component" in result.dims and len(result.data_vars) > 1:
        weights = result["weight"].to_dataset("component")
        result = result.drop_dims("component").assign({f"weight_{k}": weights[k] for k in weights})
    if not result.dims:
        return pd.DataFrame({name: [v.values[()]] for name, v in result.variables.items()})
    if (rows := pd.Series(dict(result.sizes), dtype=float).prod()) > MAX_ROWS:
        raise ValueError(f"The table would have {rows:,.0f} rows. Select less, or use save.")
    dims = sorted(result.dims, key=lambda dim: (dim != "image", dim != "trial"))
    table = result.compute().to_dataframe(dims).reset_index()
    return table[list(dict.fromkeys([*dims, *result.data_vars, *table.columns]))]


def write_table(table: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write a CSV file in which labels stay text when a spreadsheet opens it.

    A label that would be taken for a formula gets a leading apostrophe, which our readers remove.
    """

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and re.match(FORMULA_START, cell) else cell

    text_columns = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(**text_columns.map(as_text)).rename(columns=as_text)
    write_whole(Path(path).expanduser().resolve(), safe.to_csv(index=False).encode())
