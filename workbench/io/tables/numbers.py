"""Columns of numbers."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.io.tables.labels import as_labels

MISSING = ("", ".", "-", "--", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none")


def find_decimal_mark(columns: Sequence[pd.Series], *, tracker: bool = False) -> str:
    """Tell from a table's number columns whether its decimal mark is "." or ",".

    A tracker never groups thousands, so in its table any comma is the mark.
    """
    doubtful = None
    for column in columns:
        if pd.api.types.is_numeric_dtype(column) or "," not in "".join(map(str, column.values)):
            continue
        if tracker:
            return ","
        text = column.astype(str).str.strip()
        with_comma = text[text.str.fullmatch(r"[-+−]?[\d.' \u00a0\u202f]*,[\d,.]+([eE].*)?")]
        if with_comma.str.contains(r",.*[.,]").any():
            return "."
        # Nothing here reaches 100,000 without smaller thousands beside it.
        grouped = with_comma.str.fullmatch(r"[-+−]?[1-9]\d{0,2},\d{3}")
        if not grouped.all() or (column.name in ("x", "y") and (with_comma.str.len() > 6).any()):
            return ","
        if len(with_comma):
            doubtful = with_comma
    if doubtful is None:
        return "."
    if any(c.astype(str).str.fullmatch(r"\s*-?\d*\.(\d{1,2}|\d{4,})\s*").any() for c in columns):
        return "."
    raise ValueError(
        f"{doubtful.iloc[0]!r} in row {doubtful.index[0]} of the column {doubtful.name!r} could "
        "have a decimal comma or a thousands separator. Pass decimal=',' or decimal='.'."
    )


def as_numbers(column: pd.Series, decimal: str) -> np.ndarray:
    """A column as floats, NaN where it is missing; anything else is an error that names its row."""
    if pd.api.types.is_timedelta64_dtype(column):
        return (column / pd.Timedelta(1, "ms")).to_numpy(float, na_value=np.nan)
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    cells = column.to_numpy(object)
    try:
        plain = np.where(cells == "", "nan", cells)
        if decimal == "," and "." not in (joined := "\0".join(plain)):
            return np.array(joined.replace(",", ".").split("\0"), float)[: len(cells)]
        if decimal == ".":
            return plain.astype(float)
    except (ValueError, TypeError):
        pass  # the slower way below understands more, and says where it fails

    group = r"[,' \u00a0\u202f]" if decimal == "." else r"[.' \u00a0\u202f]"
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+({re.escape(decimal)}\d*)?")

    def number(cell: object) -> float:
        text = str(cell).strip().replace("−", "-")
        if text.lower() in MISSING:
            return np.nan
        if isinstance(cell, str) and grouped.fullmatch(text):
            text = re.sub(group, "", text)
        try:
            return float(text.replace(decimal, "."))
        except ValueError:
            row = column.index[np.argmax(cells == cell)]
            raise ValueError(
                f"{text[:40]!r} in row {row} of the column {column.name!r} is not a number. "
                "Correct it, or leave the cell empty."
            ) from None

    codes, values = pd.factorize(column)
    return np.array([*map(number, values), np.nan])[codes]


def as_numbers_or_labels(column: pd.Series, decimal: str) -> np.ndarray:
    """A column of unknown meaning: numbers if that loses nothing, otherwise text."""
    if pd.api.types.is_numeric_dtype(column):
        return as_numbers(column, decimal)
    labels = as_labels(column)
    distinct = pd.Series(pd.unique(labels), dtype=object)
    if distinct.str.contains(r"^0\d|^\d{16}|_").any() or not distinct.str.contains(r"\d").any():
        return labels
    for mark in (decimal, ","):
        try:
            numbers = as_numbers(distinct, mark)
        except ValueError:
            continue
        return numbers[pd.Index(distinct).get_indexer(labels)]
    return labels
