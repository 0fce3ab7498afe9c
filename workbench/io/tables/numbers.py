"""Columns of numbers, with a decimal point or comma and with or without thousands separators."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.io.tables import cells
from workbench.io.tables.labels import as_labels, coded_labels

MISSING = ("", ".", "-", "--", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none")

_NUMBER_WITH_COMMA = r"[-+−]?[\d.' \u00a0\u202f]*,[\d,.]+([eE].*)?"
_MARK_AFTER_COMMA = r",.*[.,]"  # as in 1,234.5 or 1,234,567
_COULD_BE_THOUSANDS = r"[-+−]?[1-9]\d{0,2},\d{3}"
_POINT_COULD_BE_THOUSANDS = r"[-+−]?[1-9]\d{0,2}\.\d{3}"
_CERTAIN_DECIMAL_POINT = r"\s*-?(\d*\.(\d{1,2}|\d{4,})|(0|\d{4,})\.\d{3})\s*"
_CERTAIN_DECIMAL_COMMA = _CERTAIN_DECIMAL_POINT.replace(r"\.", ",")
_ROWS_TO_TRY = 1000  # nearly every table with decimals shows a certain mark in its first rows
# A number would lose a leading zero, or digits beyond a float's 15.
_MOST_DIGITS = 15
_CHANGED_AS_NUMBER = rf"^0\d|^\d{{{_MOST_DIGITS + 1}}}"
_SWAP_MARKS = bytes.maketrans(b",.", b".,")


def find_decimal_mark(columns: Sequence[pd.Series], *, tracker: bool = False) -> str:
    """Tell from a table's number columns whether its decimal mark is "." or ",".

    With `tracker`, they come straight from a program, so any comma is the mark.
    """
    ambiguous = None
    for column in [column for column in columns if cells.holds(column, ",")]:
        if tracker:
            return ","
        if _any_is(_CERTAIN_DECIMAL_COMMA, column.iloc[:_ROWS_TO_TRY]):
            return ","
        text = column.astype(str).str.strip()
        with_comma = text[text.str.fullmatch(_NUMBER_WITH_COMMA)]
        if with_comma.str.contains(_MARK_AFTER_COMMA).any():
            return "."
        if not with_comma.str.fullmatch(_COULD_BE_THOUSANDS).all():
            return ","
        # No image is 100,000 pixels wide.
        if str(column.name).endswith(("x", "y")) and (with_comma.str.len() > len("99,999")).any():
            return ","
        if len(with_comma):
            ambiguous = with_comma
    if ambiguous is None and not tracker:
        ambiguous = _grouped_by_points(columns)
    if ambiguous is None or _has_decimal_point(columns):
        return "."
    mark = "comma" if "," in ambiguous.iloc[0] else "point"
    raise ValueError(
        f"{ambiguous.iloc[0]!r} in row {ambiguous.index[0]} of the column {ambiguous.name!r} could "
        f"have a decimal {mark} or a thousands separator. Pass decimal=',' or decimal='.'."
    )


def _has_decimal_point(columns: Iterable[pd.Series]) -> bool:
    return any(_any_is(_CERTAIN_DECIMAL_POINT, one) for one in columns if _may_hold_points(one))


def _may_hold_points(column: pd.Series) -> bool:
    return pd.api.types.is_float_dtype(column) or cells.holds(column, ".")


def _any_is(pattern: str, column: pd.Series) -> bool:
    """Whether any cell is this. It stops at the first, which is nearly always at the top."""
    fits = re.compile(pattern).fullmatch
    return any(fits(str(cell)) for cell in column.array)


def _grouped_by_points(columns: Sequence[pd.Series]) -> pd.Series | None:
    """Cells such as 1.010 in a column whose other numbers are whole and below 1000, if any."""
    texts = [column for column in columns if not pd.api.types.is_numeric_dtype(column)]
    if _has_decimal_point(column.iloc[:_ROWS_TO_TRY] for column in texts):
        return None
    for column in texts:
        if not cells.holds(column, "."):
            continue
        distinct = column.drop_duplicates().astype(str).str.strip()
        numbers = distinct[distinct.str.contains(r"\d")]
        is_grouped = numbers.str.fullmatch(_POINT_COULD_BE_THOUSANDS)
        is_small = numbers.str.fullmatch(r"[-+−]?\d{1,3}")
        if is_grouped.any() and is_small.any() and (is_grouped | is_small).all():
            return numbers[is_grouped]
    return None


def as_numbers(column: pd.Series, decimal: str) -> np.ndarray:
    """A column as floats, NaN where it is missing; anything else is an error that names its row."""
    if pd.api.types.is_timedelta64_dtype(column):
        return (column / pd.Timedelta(1, "ms")).to_numpy(float, na_value=np.nan)
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    numbers = np.empty(len(column))
    start = 0
    for part in cells.in_parts(column):
        own = slice(start, start + len(part))
        try:
            numbers[own] = _parse_at_once(part, decimal)
        except ValueError:
            numbers[own] = _parse_each(column.iloc[own], decimal)
        start = own.stop
    return numbers


def as_numbers_or_labels(column: pd.Series, decimal: str) -> np.ndarray:
    """A column of unknown meaning: numbers if that loses nothing, otherwise text."""
    return np.asarray(numbers_or_coded_labels(column, decimal))


def numbers_or_coded_labels(column: pd.Series, decimal: str) -> np.ndarray | pd.Categorical:
    """As `as_numbers_or_labels`, for long columns."""
    if pd.api.types.is_numeric_dtype(column):
        return as_numbers(column, decimal)
    # Only a file's plain cells read the same as their labels. An apostrophe may guard a minus.
    if column.dtype != cells.TEXT or cells.holds(column, "'"):
        column = pd.Series(as_labels(column), column.index, cells.TEXT)
    if not _looks_like_labels(column):
        for mark in (decimal, ","):
            with suppress(ValueError):
                if len(column) > _ROWS_TO_TRY:  # most text fails here already
                    as_numbers(column.iloc[:_ROWS_TO_TRY], mark)
                return as_numbers(column, mark)
    return coded_labels(column)


def _looks_like_labels(column: pd.Series) -> bool:
    """Whether no cell has a digit, or one would be changed by reading it as a number."""
    has_digits = False
    for part in cells.in_parts(column):
        content, edges = cells.characters(part)
        codes = np.frombuffer(content + b"  ", np.uint8)  # so that each cell has two to look at
        has_digits = has_digits or bool(_are_digits(codes).any())
        # The pattern is slow, and only a cell that is long or starts oddly can match it.
        first = codes.take(edges[:-1])
        has_zero = (first == ord("0")) & _are_digits(codes[1:].take(edges[:-1]))
        has_space = (first <= ord(" ")) | (first > ord("~"))
        lengths = np.diff(edges)
        suspects = part.filter((has_zero | has_space) & (lengths > 1) | (lengths > _MOST_DIGITS))
        if b"_" in content or (len(suspects) and _any_would_change(suspects)):
            return True
    return not has_digits


def _are_digits(codes: np.ndarray) -> np.ndarray:
    return (codes >= ord("0")) & (codes <= ord("9"))


def _any_would_change(texts: pa.LargeStringArray) -> bool:
    trimmed = pc.utf8_trim_whitespace(texts)
    return pc.any(pc.match_substring_regex(trimmed, _CHANGED_AS_NUMBER)).as_py()


def _parse_at_once(part: pa.LargeStringArray, decimal: str) -> np.ndarray:
    """The fast way, which fails unless every cell is a plain number or a word for a missing one."""
    content, edges = cells.characters(part)
    if decimal != ".":
        content = content.translate(_SWAP_MARKS)  # a point, which groups thousands, then fails
    last = np.frombuffer(b" " + content, np.uint8).take(edges[1:])
    ends_in_digit = _are_digits(last) & (edges[1:] > edges[:-1])
    if not ends_in_digit.all():
        others = pc.unique(part.filter(~ends_in_digit)).drop_null().to_pylist()
        if any(word.strip().lower() not in MISSING for word in others):
            raise ValueError("Some cells are neither plain numbers nor missing.")
    is_number = np.packbits(ends_in_digit, bitorder="little")  # Arrow takes the others for null
    buffers = map(pa.py_buffer, (edges, content, is_number))
    plain = pa.LargeStringArray.from_buffers(len(part), *buffers)
    return plain.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _parse_each(column: pd.Series, decimal: str) -> np.ndarray:
    """The slow way, which understands grouped thousands and words for missing values."""
    separator = r"[,' \u00a0\u202f]" if decimal == "." else r"[.' \u00a0\u202f]"
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}({separator}\d{{3}})+({re.escape(decimal)}\d*)?")

    def number(cell: object) -> float:
        text = str(cell).strip().replace("−", "-")
        if text.lower() in MISSING:
            return np.nan
        if isinstance(cell, str) and grouped.fullmatch(text):
            text = re.sub(separator, "", text)
        try:
            return float(text.replace(decimal, "."))
        except ValueError:
            row = column.index[np.argmax(column.to_numpy(object) == cell)]
            raise ValueError(
                f"{text[:40]!r} in row {row} of the column {column.name!r} is not a number. "
                "Correct it, or leave the cell empty."
            ) from None

    codes, values = pd.factorize(column)
    return np.array([*map(number, values.tolist()), np.nan])[codes]  # a missing cell's code is -1
