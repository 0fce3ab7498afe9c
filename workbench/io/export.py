"""Results as tidy tables."""

import re
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.tables.labels import FORMULA_START
from workbench.runtime.files import write_whole

MAX_ROWS = 50_000_000
_FIT_DETAILS = ("fixation", "fold", "bias_y", "bias_x", "row", "column")
_OBJECT_DETAILS = ("y", "x", "sentence", "person", "predictor")
_BOOKKEEPING = ("stimulus", "observer_set", "fixations_checksum", "parameters_checksum")


def to_table(result: xr.Dataset | xr.DataArray, *, per: str | None = None) -> pd.DataFrame:
    """Any result as a tidy table, with columns named after its variables.

    Parameters
    ----------
    result
        Its dimensions decide what a row is. A study gives one row a fixation, gaze one a sample,
        and objects one an object. A fit gives one row an image, with a column
        ``weight_<component>`` for each weight. Anything else gives one row a cell.
    per
        ``"fixation"`` gives a fit's fixations with their held-out scores instead.
    """
    schema.check_choice("per", per, (None, "fixation"))
    if not isinstance(result, xr.Dataset | xr.DataArray):
        raise ValueError(f"to_table takes an xarray result, but got a {type(result).__name__}.")
    if "image" in result.coords and not result["image"].dims and "trial" not in result.dims:
        result = schema.over_images(result)  # type: ignore[type-var]
    if isinstance(result, xr.DataArray):
        table = _cell_rows(result.to_dataset(name=result.name or "value"))
    else:
        table = _rows(result, per)
    table = table.drop(columns=list(_BOOKKEEPING), errors="ignore")
    return table.assign(simulated=True) if result.attrs.get("simulated") else table


def _rows(result: xr.Dataset, per: str | None) -> pd.DataFrame:
    dims = set(result.dims)
    if "image" in dims and (schema.is_fit(result) or "fixation_log_likelihood" in result):
        schema.check_fit_is_current(result)
    if {"trial", "sample"} <= dims:
        if "time" not in result:
            raise ValueError("Without time, lost samples cannot be told from padding. Keep time.")
        return _padded_rows(result.drop_dims("event", errors="ignore"), "sample", "time")
    if {"trial", "fixation"} <= dims:
        return _padded_rows(result, "fixation", "x")
    if "object" in dims:
        rows = _padded_rows(result.drop_dims(_OBJECT_DETAILS, errors="ignore"), "object", "name")
        return (
            rows.drop(columns="object").rename(columns={"name": "object"})
            if "name" in rows
            else rows
        )
    if schema.is_fit(result) and not per:
        return _image_rows(result)
    if per or set(schema.FIXATION_DIMS) <= dims:
        return _fixation_rows(result)
    return _cell_rows(result.drop_dims("viewer", errors="ignore"))


def _occupied(result: xr.Dataset, slot: str, marker: str) -> xr.DataArray:
    """Where `slot` is not padding, going by the marker or, if that was dropped, by any value."""
    names = [marker] if marker in result else list(result.data_vars)
    occupied = xr.DataArray(False)
    for name in names:
        values = result[name]
        if slot in values.dims and values.dtype.kind == "f":
            occupied = occupied | values.notnull()
        elif slot in values.dims and values.dtype.kind in "OUT":
            occupied = occupied | (values.notnull() & (values != ""))
    if not occupied.dims:
        raise ValueError(f"Without {marker}, the padding cannot be told from data. Keep {marker}.")
    return occupied


def _padded_rows(result: xr.Dataset, slot: str, marker: str) -> pd.DataFrame:
    table = _cell_rows(result.assign(_occupied=_occupied(result, slot, marker)))
    return table[table.pop("_occupied")].reset_index(drop=True)


def _fixation_rows(study: xr.Dataset) -> pd.DataFrame:
    study = schema.require(study, (), "a study or a fit")
    names = [
        name for name, v in study.data_vars.items() if set(v.dims) == set(schema.FIXATION_DIMS)
    ]
    if not names:
        raise ValueError("This result has no variable over (image, fixation). Leave out per=.")
    if "x" not in names:
        study = study.assign(x=xr.where(_occupied(study[names], "fixation", "x"), 0.0, np.nan))
    image, _, columns = schema.to_rows(study, names)
    described = {name: c.values[image] for name, c in schema.image_coords(study).items()}
    return pd.DataFrame({"image": described["image"]} | columns | described)


def _image_rows(fit: xr.Dataset) -> pd.DataFrame:
    of_images = fit.drop_dims(_FIT_DETAILS, errors="ignore")
    if not of_images.data_vars:  # only a detail was selected, such as the folds' bandwidths
        return _cell_rows(fit)
    if "weight" in of_images and "component" in of_images["weight"].dims:
        weights = of_images["weight"].to_dataset("component")
        of_images = of_images.assign({f"weight_{name}": weights[name] for name in weights})
    return _cell_rows(of_images.drop_dims("component", errors="ignore"))


def _cell_rows(result: xr.Dataset) -> pd.DataFrame:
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
