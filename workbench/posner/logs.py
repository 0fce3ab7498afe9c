"""Read reaction times from our task, tidy tables, and PsychoPy, OpenSesame and jsPsych logs."""

import json
import re
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.io.tables import loading
from workbench.io.tables.columns import (
    FIXATION_SPELLINGS,
    candidates,
    match_columns,
    unit_of,
)
from workbench.posner.exclusions import _reasons

RT_RANGE = (100, 1000)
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
