"""Read reaction times from logs."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.stimuli import list_files
from workbench.io.tables import loading
from workbench.io.tables.columns import (
    roles_first,
)
from workbench.posner.exclusions import keep_range
from workbench.posner.grid import check_grid
from workbench.posner.logs import _SPELLINGS, RT_RANGE, _read_one, _stem

_VALIDITIES = {
    "valid": ("1", "true", "yes", "valid"),
    "invalid": ("0", "false", "no", "invalid"),
    "neutral": ("neutral",),
}


def read_trials(
    source: Any,
    *,
    columns: Mapping[str, str] | None = None,
    validity: Mapping[Any, str] | None = None,
    rt_range: tuple[float, float] | None = RT_RANGE,
    grid: tuple[int, int] | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> xr.Dataset:
    """Read reaction-time trials, leaving out and counting the unusable ones.

    Parameters
    ----------
    source
        A table, a jsPsych JSON file or a DataFrame; a list of them; or a folder with one a subject.
        It needs ``rt``; `validate` also needs ``image``, ``soa`` and ``cell``, and `cueing` needs
        ``validity``. Without a ``subject`` column each file is a subject. Times in seconds become
        ms.
    columns
        Names that are not recognised by themselves, for those roles or ``correct``, ``practice``
        and ``catch``.
    validity
        What the validity column's values mean, such as ``{0: "valid", 2: "invalid"}``.
    rt_range
        The reaction times to keep, in ms, or None for all.
    grid
        The cells' (rows, columns), if neither 3 x 3 nor stated in the file.
    decimal, encoding
        As in `read_fixations`.

    Returns
    -------
    The usable trials over ``trial``. ``attrs["excluded"]`` counts the others by their first reason.
    """
    given = roles_first(columns, _SPELLINGS)
    if isinstance(source, str | PathLike) and Path(source).expanduser().is_dir():
        source = list(list_files(source, (".csv", ".tsv", ".json", ".xlsx")).values())
    parts = []
    for part in source if isinstance(source, list | tuple) else [source]:
        try:
            parts.append(_read_one(part, given, decimal, encoding))
        except ValueError as error:
            raise ValueError(f"{_stem(part)}: {error}") from error
    if not sum(map(len, parts)):
        raise ValueError("There are no trials. Check the files.")
    rows = pd.concat(parts, ignore_index=True)
    if {"session", "trial_number"} <= set(rows):  # one student's file, downloaded twice
        again = rows.duplicated(["subject", "session", "trial_number"]) & rows["session"].notna()
        rows.loc[again, "_reason"] = "duplicate"
    if "validity" in rows:
        rows["validity"] = _validity(rows["validity"], validity)
    if grid is None:
        stated = (
            rows.filter(["grid_rows", "grid_columns"]).dropna().drop_duplicates().astype(int).values
        )
        if len(stated) > 1 and stated.size:
            raise ValueError("The files come from different grids. Read each experiment apart.")
        grid = stated[0] if stated.shape == (1, 2) else (3, 3)
    grid, reasons = check_grid(grid), rows.pop("_reason")
    rows = rows[reasons == ""]
    if "cell" in rows and not rows["cell"].isin(range(grid[0] * grid[1])).all():
        raise ValueError(
            f"Cells run from {rows['cell'].min():g} to {rows['cell'].max():g}, but a {grid[0]} x "
            f"{grid[1]} grid has 0 to {grid[0] * grid[1] - 1}, by rows. Count from 0, or pass "
            "grid=."
        )
    kept = {
        name: rows[name].to_numpy()
        if rows[name].dtype.kind in "fiub"
        else loading.as_labels(rows[name])
        for name in rows
    }
    trials = xr.Dataset(
        {name: ("trial", values) for name, values in kept.items() if name != "simulated"}
    )
    excluded = reasons[reasons != ""].value_counts().to_dict()
    marks: dict[str, Any] = {"simulated": 1} if "simulated" in rows else {}
    trials = schema.finish(trials, grid=list(grid), excluded=excluded, **marks)
    return trials if rt_range is None else keep_range(trials, rt_range)


def _validity(column: pd.Series, meanings: Mapping[Any, str] | None) -> pd.Series:
    labels = loading.as_flags(column)
    if meanings is not None:
        for meaning in meanings.values():
            schema.check_choice("A value of validity", meaning, _VALIDITIES)
        return labels.map(
            dict(
                zip(
                    loading.as_flags(pd.Series(list(meanings), dtype=object)),
                    meanings.values(),
                    strict=True,
                )
            )
        ).fillna("other")
    usual = {word: meaning for meaning, words in _VALIDITIES.items() for word in words}
    if unknown := sorted(set(labels) - set(usual) - {"", "na", "none", "null"}):
        raise ValueError(
            f"What does the validity {unknown[0]!r} mean? Say so, as in "
            f"validity={{0: 'valid', 2: 'invalid'}}."
        )
    return labels.map(usual).fillna("other")
