"""Results as tidy tables."""

import math
import re
from collections.abc import Hashable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.cluster_rows import cluster_rows
from workbench.io.tables.labels import FORMULA_START
from workbench.io.variable_names import free_name
from workbench.runtime.files import write_whole
from workbench.runtime.for_each import for_each
from workbench.schema import ragged

MAX_ROWS = 50_000_000
_PART_ROWS = 20_000  # that are written between two reports of progress
_FIT_DETAILS = ("fixation", "fold", "bias_y", "bias_x", "row", "column")
_OBJECT_DETAILS = ("y", "x", "sentence", "person", "predictor")
_OF_AREAS = {"area", "next_area", "time"}
_LISTS_IN_GAZE = ("event", "listed_event")
_BOOKKEEPING = "stimulus screen_box observer_set fixations_checksum parameters_checksum".split()


def to_table(result: xr.Dataset | xr.DataArray, *, per: str | None = None) -> pd.DataFrame:
    """Turn any result into a tidy table, with columns named after its variables.

    Parameters
    ----------
    result
        Its dimensions decide what a row is. A study gives one row a fixation, gaze one a sample,
        events one an event, and objects one an object. A fit gives one row an image, with a column
        ``weight_<component>`` for each weight. Measures by trial give a row for each trial and area
        that has values. Anything else gives one row a cell.
    per
        ``"fixation"`` gives a fit's fixations with their held-out scores instead. ``"cluster"``
        gives the clusters of a `difference_map`, or the periods from `compare` over time.

    Returns
    -------
    The table, without padding. One from simulated data has a column ``simulated``. One from
    aligned data has ``aligned``, with the correction; a variable of yours by that name becomes
    ``aligned_column``.

    Examples
    --------
    >>> study = wb.simulate_study(images=1, subjects=2, fixations=2)
    >>> wb.to_table(study)[["image", "subject", "order", "simulated"]]
              image subject  order  simulated
    0  simulated-01   sim01    1.0       True
    1  simulated-01   sim01    2.0       True
    2  simulated-01   sim02    1.0       True
    3  simulated-01   sim02    2.0       True
    """
    schema.check_choice("per", per, (None, "fixation", "cluster"))
    if not isinstance(result, xr.Dataset | xr.DataArray):
        raise ValueError(f"to_table takes an xarray result, but got a {type(result).__name__}.")
    if "trial" in result.coords and {"sample", "event"} & set(result.dims):
        result = schema.over_images(result, "trial")  # type: ignore[type-var]
    is_one_image = "image" in result.coords and not result["image"].dims
    if is_one_image and "trial" not in result.dims:
        result = schema.over_images(result)  # type: ignore[type-var]
    if isinstance(result, xr.DataArray):
        table = _cell_rows(result.to_dataset(name=result.name or "value"))
    else:
        table = _rows(result, per)
    table = _with_alignment(table, schema.alignment_of(result))
    table = table.drop(columns=_BOOKKEEPING, errors="ignore")
    return table.assign(simulated=True) if result.attrs.get("simulated") else table


def _with_alignment(table: pd.DataFrame, alignment: str) -> pd.DataFrame:
    """The table with a column ``aligned``, unless all its positions are as recorded."""
    if not alignment:
        return table.drop(columns="position_set", errors="ignore")
    table = table.rename(columns={"aligned": free_name("aligned", table.columns)})
    of_rows = table.pop("position_set") if "position_set" in table else alignment
    return table.assign(aligned=of_rows)


def _rows(result: xr.Dataset, per: str | None) -> pd.DataFrame:
    """Choose what a row is by the result's dimensions."""
    dims = set(result.dims)
    if per == "cluster":
        return cluster_rows(result)
    if "image" in dims and (schema.is_fit(result) or "fixation_log_likelihood" in result):
        schema.check_fit_is_current(result)
    if {"trial", "sample"} <= dims:
        if "time" not in result:
            raise ValueError("Without time, lost samples cannot be told from padding. Keep time.")
        return _padded_rows(result.drop_dims(_LISTS_IN_GAZE, errors="ignore"), "sample", "time")
    if {"trial", "event"} <= dims:
        return _padded_rows(result, "event", "onset")
    if {"trial", "fixation"} <= dims:
        return _padded_rows(result, "fixation", "x")
    if "trial" in dims and dims & _OF_AREAS and "subject" in result.coords:
        return _measured_rows(result)
    if "object" in dims:
        return _object_rows(result)
    if schema.is_fit(result) and not per:
        return _image_rows(result)
    if per or set(schema.FIXATION_DIMS) <= dims:
        return _fixation_rows(result)
    return _cell_rows(result.drop_dims("viewer", errors="ignore"))


def _occupied(result: xr.Dataset, slot: str, marker: str) -> xr.DataArray:
    """Where the dimension `slot` is not padding: where `marker`, or else any variable, has a value."""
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
    """A row for each place along `slot` that is not padding."""
    if marker in result and result[marker].size and set(result.dims) == {"trial", slot}:
        return _rows_of_trials(result, slot, marker)
    table = _cell_rows(result.assign(_occupied=_occupied(result, slot, marker)))
    return table[table.pop("_occupied")].reset_index(drop=True)


def _rows_of_trials(result: xr.Dataset, slot: str, marker: str) -> pd.DataFrame:
    """As `_cell_rows` without the padding, which is never made: there may be far more of it."""
    slots = [np.flatnonzero(~np.isnan(row)) for row in ragged.trial_rows(result.variables[marker])]
    counts = [len(own) for own in slots]
    _check_length(sum(counts))
    position = {"trial": np.arange(len(counts)).repeat(counts), slot: np.concatenate(slots)}
    padded = [name for name, variable in result.variables.items() if variable.ndim == 2]
    rows = dict(zip(padded, ragged.unpadded(result, marker, padded), strict=True))

    def column(name: Hashable) -> Any:
        variable = result[name].variable
        if name in rows:
            return np.concatenate(rows[name])
        if variable.dims:
            return pd.Series(variable.values).array.take(position[str(variable.dims[0])])
        return variable.values[()]

    names = list(dict.fromkeys(["trial", slot, *result.data_vars, *result.variables]))
    columns = for_each(column, names, stage="Tabulating")
    return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)


def _check_length(rows: int) -> None:
    if rows > MAX_ROWS:
        raise ValueError(f"The table would have {rows:,} rows. Select less, or use save.")


def _measured_rows(measures: xr.Dataset) -> pd.DataFrame:
    """A row for each trial and area, or time bin, that has a value: labels, measures, variables."""
    sizes = {"trial": measures.sizes["trial"], **measures.sizes}
    whole = {name: one.set_dims(sizes).values for name, one in measures.variables.items()}
    has_value = np.zeros(tuple(sizes.values()), bool)
    for name in measures.data_vars:
        has_value |= pd.notna(whole[name])
    _check_length(has_value.sum())
    cells = has_value.nonzero()
    names = dict.fromkeys(["subject", "trial", "image", *sizes, *measures.data_vars, *whole])
    return pd.DataFrame({name: whole[name][cells] for name in names if name in whole})


def _object_rows(objects: xr.Dataset) -> pd.DataFrame:
    rows = _padded_rows(objects.drop_dims(_OBJECT_DETAILS, errors="ignore"), "object", "name")
    if "name" not in rows:
        return rows
    return rows.drop(columns="object").rename(columns={"name": "object"})  # not the slot's number


def _fixation_rows(study: xr.Dataset) -> pd.DataFrame:
    study = schema.require(study, (), "a study or a fit")
    names = [name for name in study.data_vars if set(study[name].dims) == set(schema.FIXATION_DIMS)]
    if not names:
        raise ValueError("This result has no variable over (image, fixation). Leave out per=.")
    if "x" not in names:  # to_rows tells padding by x
        study = study.assign(x=xr.where(_occupied(study[names], "fixation", "x"), 0.0, np.nan))
    image, _, columns = schema.to_rows(study, names)
    described = {name: coord.values[image] for name, coord in schema.image_coords(study).items()}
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
    """A row for each cell. The columns are dimensions, then variables, then other coordinates."""
    if not result.dims:
        return pd.DataFrame({name: [result[name].values[()]] for name in result.variables})
    _check_length(math.prod(result.sizes.values()))
    leading = [dim for dim in ("image", "trial") if dim in result.dims]
    dims = leading + [dim for dim in result.dims if dim not in leading]
    table = result.compute().to_dataframe(dims).reset_index()
    return table[list(dict.fromkeys([*dims, *result.data_vars, *table.columns]))]


def write_table(table: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write a CSV file in which labels stay text when a spreadsheet opens it.

    A label that would be taken for a formula gets a leading apostrophe, which our readers remove.

    Parameters
    ----------
    table
        Such as `to_table` returns. Its index is not written.
    path
        The file, in UTF-8. An existing one is replaced only once the new one is complete.

    Examples
    --------
    >>> from pathlib import Path
    >>> import pandas as pd
    >>> wb.write_table(pd.DataFrame({"subject": ["=A1", "bo"], "x": [-3.5, 8]}), "looks.csv")
    >>> print(Path("looks.csv").read_text())
    subject,x
    '=A1,-3.5
    bo,8.0
    """
    safe = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool"]).columns.unique():
        if _may_hold_formulas(table[name]):
            safe[name] = table[name].map(_as_text)
    safe = safe.rename(columns=_as_text)

    def lines_from(start: int) -> bytes:
        return safe.iloc[start : start + _PART_ROWS].to_csv(index=False, header=not start).encode()

    parts = for_each(lines_from, range(0, max(len(safe), 1), _PART_ROWS), stage="Writing")
    write_whole(Path(path).expanduser().resolve(), b"".join(parts))


def _may_hold_formulas(column: pd.Series | pd.DataFrame) -> bool:
    """False for a column of plain text in which no label needs the guard."""
    is_text = isinstance(getattr(column, "dtype", None), pd.StringDtype)
    return not is_text or any(_as_text(label) is not label for label in column.unique())


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and re.match(FORMULA_START, cell)
    return f"'{cell}" if is_formula else cell
