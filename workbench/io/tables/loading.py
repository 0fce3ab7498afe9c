"""Tables as people save them: find the header and separator, and read numbers without guessing."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from workbench.io.files import read_json as read_json
from workbench.io.files import read_text as read_text
from workbench.io.tables.delimited import _read_text
from workbench.io.tables.header import HeaderScore
from workbench.io.tables.labels import as_flags as as_flags
from workbench.io.tables.labels import as_labels as as_labels
from workbench.io.tables.numbers import as_numbers as as_numbers
from workbench.io.tables.numbers import as_numbers_or_labels as as_numbers_or_labels
from workbench.io.tables.numbers import find_decimal_mark as find_decimal_mark
from workbench.io.tables.workbook import _read_workbook

SUMMARY_ROWS = ("total", "grand total", "sum", "mean", "average")


def load(source: object, score_header: HeaderScore, encoding: str) -> pd.DataFrame:
    """A DataFrame with plain, distinct column names, or a file's table."""
    if isinstance(source, str | PathLike):
        return read_table(Path(source).expanduser(), score_header, encoding)
    if not isinstance(source, pd.DataFrame):
        raise ValueError(f"Expected a path or a DataFrame, but got a {type(source).__name__}.")
    named = [name for name in source.index.names if name and name not in source.columns]
    table = (source.reset_index(named) if named else source).rename(columns=str)
    if table.columns.has_duplicates:
        raise ValueError("Two columns of the table have the same name. Rename or remove one.")
    return table


def named_columns(
    source: object, names: Sequence[str], optional: Sequence[str] = ()
) -> pd.DataFrame:
    """These columns of a table, whatever their letter case, without blank rows."""
    table = load(
        source,
        lambda header: (len({c.strip().lower() for c in header} & set(names)), False),
        "utf-8-sig",
    )
    table = table.rename(columns=str.lower)
    if missing := [name for name in names if name not in table]:
        raise ValueError(
            f"The table has no column {' or '.join(missing)}. It needs {', '.join(names)}."
        )
    return without_blank_rows(table[[name for name in (*names, *optional) if name in table]])


def without_blank_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a value in some column."""
    return table[(table.notna() & (table != "")).any(axis=1)]


def read_table(path: Path, score_header: HeaderScore, encoding: str) -> pd.DataFrame:
    """Read every cell as text, from the row that `score_header` rates highest.

    The index holds the file's row numbers, for error messages.
    """
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        header, body = _read_workbook(path, score_header)
    else:
        header, body = _read_text(path, score_header, encoding)
    body.columns = pd.Index([name.strip() for name in header])
    named = body.loc[:, body.columns != ""]
    if named.columns.has_duplicates:
        twice = named.columns[named.columns.duplicated()][0]
        raise ValueError(f"{path.name} has two columns called {twice!r}. Rename or remove one.")
    # Files joined end to end repeat their header.
    suspects = named[named.iloc[:, 0].str.strip("\ufeff ") == named.columns[0]]
    repeats = (suspects.iloc[:, 1:].map(str.strip) == named.columns[1:]).all(axis=1)
    named = named.drop(suspects.index[repeats])
    # A spreadsheet's summary under the data would pass for one more subject or image.
    first = named.iloc[:, 0]
    last = first.iloc[-10:]
    summaries = last[last.str.strip(" :").str.lower().isin(SUMMARY_ROWS)]
    return named.drop([row for row, word in summaries.items() if (first == word).sum() == 1])
