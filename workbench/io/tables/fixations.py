"""Tables of fixations."""

import warnings

import pandas as pd

from workbench import schema
from workbench.io.tables.columns import (
    FIXATION_SPELLINGS,
    MILLISECONDS,
    match_columns,
    unit_of,
)
from workbench.io.tables.labels import as_labels
from workbench.io.tables.numbers import as_numbers, find_decimal_mark

_PER_IMAGE = ("width", "height", "px_per_degree")
_NUMBERS = ("x", "y", "order", "onset", "duration", *_PER_IMAGE)
_RESERVED = {"image", "fixation", "fold", "component", "is_first", "model", *schema.MEANINGS} - {
    "time",
    "fps",
    "rt",
    "soa",
    "slope",
    "contrast",
    "loss",
}


def _read_rows(table: pd.DataFrame, given: dict[str, str], decimal: str | None) -> pd.DataFrame:
    """One table with our column names, its numbers parsed and its blank rows gone."""
    roles = match_columns(table.columns, FIXATION_SPELLINGS, given, ("image", "subject", "x", "y"))
    if unit_of(roles["x"]) in ("deg", "dva"):
        raise ValueError(f"The column {roles['x']!r} is in degrees. Convert x and y to pixels.")
    rows = pd.DataFrame({role: table[name].array for role, name in roles.items()}, table.index)
    for name in table.columns.difference(list(roles.values()), sort=False):
        clashes = name in _RESERVED and name != "true_log_likelihood"
        rows[f"{name}_column" if clashes else name] = table[name].array

    for role in ("image", "subject"):
        rows[role] = as_labels(rows[role])
    unlabelled = (rows[["image", "subject"]] == "").any(axis=1).to_numpy()
    placed = rows[unlabelled][["x", "y"]].astype(str).apply(lambda c: c.str.contains(r"\d"))
    if placed.size and (stray := placed.all(axis=1)).any():
        raise ValueError(
            f"Row {stray.idxmax()} has a position but no image or no subject. Fill in every row's "
            "labels (unmerge merged cells), or remove the row."
        )
    rows = rows[~unlabelled].copy()

    numbers = [role for role in _NUMBERS if role in roles]
    decimal = decimal or find_decimal_mark([rows[role] for role in numbers])
    for role in numbers:
        rows[role] = as_numbers(rows[role].rename(roles[role]), decimal)
    _times_to_milliseconds(rows, roles)
    rows.attrs["decimal"] = decimal
    return rows


def _times_to_milliseconds(rows: pd.DataFrame, roles: dict[str, str]) -> None:
    stated = {
        role: MILLISECONDS.get(unit_of(roles[role]))
        for role in ("onset", "duration")
        if role in roles
    }
    usual = next((factor for factor in stated.values() if factor), 1)
    if "duration" in stated and not stated["duration"]:
        durations = rows["duration"].dropna()
        if len(durations) and 0 < durations.median() < 5 and (durations % 1).any():
            usual = 1000
            warnings.warn("No fixation is that short, so times are read as seconds.", stacklevel=5)
    for role, factor in stated.items():
        rows[role] *= factor or usual
