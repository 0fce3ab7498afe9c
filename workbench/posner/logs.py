"""Read reaction times from our task, tidy tables, and PsychoPy, OpenSesame and jsPsych logs."""

import json
import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.stimuli import list_files
from workbench.io.tables import loading
from workbench.io.tables.columns import (
    FIXATION_SPELLINGS,
    candidates,
    match_columns,
    roles_first,
    unit_of,
)
from workbench.posner.cells import check_grid

RT_RANGE = (100, 1000)
SOA_TOLERANCE = 25  # ms; a frame and a half at 60 Hz
_SPELLINGS = {role: FIXATION_SPELLINGS[role] for role in ("subject", "image")} | {
    role: re.compile(pattern)
    for role, pattern in {
        "rt": r"(\w*(key|resp|response)\d*)?rt|(reaction|response)time|latency",
        "soa": "soa|stimulusonsetasynchrony|cuetargetinterval",
        "cell": "(probe|target)?cell(index|id)?",
        "validity": "(cue)?valid(ity)?",
        "correct": r"(is)?correct|(\w*(key|resp|response)\d*)?corr",
        "practice": "(is)?practi[cs]e",
        "catch": "(is)?catch(trial)?",
    }.items()
}
_YES = ("1", "true", "yes", "y", "t", "correct", "practice", "catch")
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


def keep_range(trials: xr.Dataset, rt_range: tuple[float, float]) -> xr.Dataset:
    """Leave out the trials whose reaction time in ms is outside the range, and count them."""
    rt, (low, high) = trials["rt"].values, rt_range
    excluded = dict(trials.attrs.get("excluded", {}))
    for reason, outside in (("too_fast", rt < low), ("too_slow", rt > high)):
        if outside.any():
            excluded[reason] = excluded.get(reason, 0) + int(outside.sum())
    return trials.isel(trial=(rt >= low) & (rt <= high)).assign_attrs(excluded=excluded)


def _stem(source: Any) -> str:
    return Path(source).stem if isinstance(source, str | PathLike) else "table"


def _read_one(
    source: Any, given: dict[str, str], decimal: str | None, encoding: str
) -> pd.DataFrame:
    if isinstance(source, str | PathLike) and Path(source).suffix.lower() == ".json":
        content = loading.read_json(Path(source).expanduser(), encoding)
        records = content.get("trials") if isinstance(content, dict) else content
        if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
            raise ValueError("This is not a list of trials, as jsPsych saves them.")
        table = pd.DataFrame(records).map(
            lambda v: json.dumps(v) if isinstance(v, list | dict) else v
        )
    else:
        table = loading.load(
            source, lambda header: (len(candidates(header, _SPELLINGS, given)), False), encoding
        )
    table = loading.without_blank_rows(table)
    if isinstance(source, pd.DataFrame):  # a file's index holds its row numbers, for messages
        table = table.reset_index(drop=True)
    roles = match_columns(table.columns, _SPELLINGS, given, ["rt"])
    rows = table[list(roles.values())].set_axis(list(roles), axis=1)
    if not pd.api.types.is_numeric_dtype(rows["rt"]):
        rows["rt"] = (
            rows["rt"].astype(object).replace(r"^\[([^,\]]*).*\]$", r"\1", regex=True)
        )  # PsychoPy's list of keys
    numbers = [role for role in ("rt", "soa", "cell") if role in rows]
    decimal = decimal or loading.find_decimal_mark([rows[role] for role in numbers])
    for role in numbers:
        values = rows[role] = pd.Series(
            loading.as_numbers(rows[role].rename(roles[role]), decimal), rows.index
        )
        unit, typical = unit_of(roles[role]), values[values > 0].median()
        if role != "cell" and (unit.startswith("s") or (not unit and typical < 10)):
            rows[role] = (values * 1000).round(6)
    # Columns of unknown meaning are kept, under names that cannot clash with ours.
    for name in table.columns.difference(list(roles.values()), sort=False):
        new = {"trial": "trial_number"}.get(name, f"{name}_column" if name in _SPELLINGS else name)
        rows = rows.assign(**{new: loading.as_numbers_or_labels(table[name], decimal)})
    subjects = pd.Series(
        loading.as_labels(rows["subject"]) if "subject" in rows else "", rows.index
    )
    named = subjects[subjects != ""].unique()
    rows["subject"] = subjects.replace(
        "", named[0] if len(named) == 1 else "" if len(named) else _stem(source)
    )
    if "image" in rows:
        rows["image"] = loading.as_labels(rows["image"])
    return rows.assign(_reason=_reasons(rows)).drop(
        columns=["correct", "practice", "catch"], errors="ignore"
    )


def _reasons(rows: pd.DataFrame) -> np.ndarray:
    """Why each row is unusable, or ""."""

    def says(names: str, words: tuple[str, ...]) -> pd.Series:
        columns = [name for name in rows if re.fullmatch(names, name, re.I)]
        return pd.DataFrame(
            {name: loading.as_flags(rows[name]).isin(words) for name in columns}, rows.index
        ).any(axis=1)

    described = rows.filter(["soa", "cell", "validity", "image", "subject"])
    timing = (
        rows.filter(["achieved_soa"]).sub(rows.get("soa", np.nan), axis=0).abs() > SOA_TOLERANCE
    )
    checks = {
        "practice": says("practice", _YES)
        | says("phase|block(_?type)?|part|task|trial_?type", ("practice", "practise")),
        "catch": says("catch", _YES) | says("cell", ("-1",)),
        "not_a_trial": (described.isna() | (described == "")).any(axis=1),
        # These have no reaction time either, and explain that better than a time-out.
        **{reason: says("status", (reason,)) for reason in ("anticipation", "focus_lost")},
        "timeout": rows["rt"].isna()
        | says("status|response(_type)?|timed?_?out", ("timeout", "none"))
        | says("timed?_?out", ("1", "true", "yes")),
        "wrong_answer": says("correct", ("0", "false", "no", "incorrect")),
        "late_probe": timing.any(axis=1),
    }
    return np.select([check.to_numpy(bool) for check in checks.values()], list(checks), "")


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
