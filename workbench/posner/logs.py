"""One log as rows: from our task, a tidy table, PsychoPy, OpenSesame or jsPsych."""

import json
import re
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.io.files import name_of, read_json
from workbench.io.tables import loading
from workbench.io.tables.columns import FIXATION_SPELLINGS, candidates, match_columns, unit_of
from workbench.io.tables.labels import as_labels, as_subjects
from workbench.io.tables.numbers import as_numbers, as_numbers_or_labels, find_decimal_mark

SPELLINGS = {
    "subject": FIXATION_SPELLINGS["subject"],
    "image": FIXATION_SPELLINGS["image"],
    "rt": re.compile(r"(\w*(key|resp|response)\d*)?rt|(reaction|response)time|latency"),
    "soa": re.compile("soa|stimulusonsetasynchrony|cuetargetinterval"),
    "cell": re.compile("(probe|target)?cell(index|id)?"),
    "validity": re.compile("(cue)?valid(ity)?"),
    "correct": re.compile(r"(is)?correct|(\w*(key|resp|response)\d*)?corr"),
    "practice": re.compile("(is)?practi[cs]e"),
    "catch": re.compile("(is)?catch(trial)?"),
}
_SECONDS_BELOW = 10  # times without a unit are in seconds if their median is below this


def read_log(
    source: Any, given: dict[str, str], decimal: str | None, encoding: str
) -> pd.DataFrame:
    """Every row, with the columns named after their roles and times in ms.

    `given` holds the columns that the user named, by role.
    """
    table = _load(source, given, encoding)
    roles = match_columns(table.columns, SPELLINGS, given, ["rt"])
    rows = table[list(roles.values())].set_axis(list(roles), axis=1)
    if not pd.api.types.is_numeric_dtype(rows["rt"]):
        # PsychoPy can list a time for each key, as "[0.41, 0.93]". The first is the response.
        rows["rt"] = rows["rt"].astype(object).replace(r"^\[([^,\]]*).*\]$", r"\1", regex=True)
    numeric = [role for role in ("rt", "soa", "cell") if role in rows]
    decimal = decimal or find_decimal_mark([rows[role] for role in numeric])
    for role in numeric:
        rows[role] = as_numbers(rows[role].rename(roles[role]), decimal)
        if role != "cell" and _is_in_seconds(rows[role], roles[role]):
            rows[role] = (rows[role] * 1000).round(6)
    for name in table.columns.difference(list(roles.values()), sort=False):
        values = as_numbers_or_labels(table[name], decimal)
        rows = rows.assign(**{_without_clash(name): values})
    rows["subject"] = _subjects(rows, source)
    if "image" in rows:
        rows["image"] = as_labels(rows["image"])
    return rows


def _load(source: Any, given: dict[str, str], encoding: str) -> pd.DataFrame:
    if isinstance(source, str | PathLike) and Path(source).suffix.lower() == ".json":
        table = _jspsych_table(Path(source).expanduser(), encoding)
    else:
        table = loading.load(
            source, lambda header: (len(candidates(header, SPELLINGS, given)), False), encoding
        )
    table = loading.without_blank_rows(table)
    # A file's index holds its row numbers, for messages. A DataFrame's could be anything.
    return table.reset_index(drop=True) if isinstance(source, pd.DataFrame) else table


def _jspsych_table(path: Path, encoding: str) -> pd.DataFrame:
    """The trials, with nested values as text."""
    content = read_json(path, encoding)
    records = content.get("trials") if isinstance(content, dict) else content
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise ValueError("This is not a list of trials, as jsPsych saves them.")
    return pd.DataFrame(records).map(lambda v: json.dumps(v) if isinstance(v, list | dict) else v)


def _is_in_seconds(times: pd.Series, header: str) -> bool:
    if unit := unit_of(header):
        return unit.startswith("s")
    return times[times > 0].median() < _SECONDS_BELOW


def _without_clash(name: str) -> str:
    """The name under which a column of unknown meaning is kept."""
    if name == "trial":
        return "trial_number"
    return f"{name}_column" if name in SPELLINGS else name


def _subjects(rows: pd.DataFrame, source: Any) -> pd.Series:
    """Each row's subject. Blanks go to the log's only subject or, if it names none, to its name."""
    subjects = pd.Series(as_subjects(rows["subject"]) if "subject" in rows else "", rows.index)
    named = subjects[subjects != ""].unique()
    if len(named) > 1:
        return subjects
    return subjects.replace("", named[0] if len(named) else name_of(source))
