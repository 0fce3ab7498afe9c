"""A table from a file or a DataFrame, with plain column names and nothing but its data."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from workbench.io.tables import cells, delimited, workbook
from workbench.io.tables.header import HeaderScore, ScoreHeader
from workbench.io.tables.summaries import without_summary_rows


def load(source: object, score_header: ScoreHeader, encoding: str) -> pd.DataFrame:
    """A DataFrame with plain, distinct column names, or a file's table.

    A file's cells are read as text, from the row that `score_header` rates highest. The index holds
    its row numbers, for error messages.
    """
    if isinstance(source, str | PathLike):
        return _from_file(Path(source).expanduser(), score_header, encoding)
    if isinstance(source, pd.DataFrame):
        return _from_dataframe(source)
    raise ValueError(f"Expected a path or a DataFrame, but got a {type(source).__name__}.")


def named_columns(
    source: object, names: Sequence[str], optional: Sequence[str] = ()
) -> pd.DataFrame:
    """These columns of a table, whatever their letter case, without blank rows."""

    def score_header(row: Sequence[str]) -> HeaderScore:
        return HeaderScore(len({cell.strip().lower() for cell in row} & set(names)))

    table = load(source, score_header, "utf-8-sig").rename(columns=str.lower)
    if missing := [name for name in names if name not in table]:
        raise ValueError(
            f"The table has no column {' or '.join(missing)}. It needs {', '.join(names)}."
        )
    return without_blank_rows(table[[name for name in (*names, *optional) if name in table]])


def without_blank_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a value in some column."""
    return table[(table.notna() & (table != "")).any(axis=1)]


def _from_dataframe(table: pd.DataFrame) -> pd.DataFrame:
    if levels := [name for name in table.index.names if name and name not in table.columns]:
        table = table.reset_index(levels)
    table = table.rename(columns=str)
    if table.columns.has_duplicates:
        raise ValueError("Two columns of the table have the same name. Rename or remove one.")
    return table


def _from_file(path: Path, score_header: ScoreHeader, encoding: str) -> pd.DataFrame:
    if path.suffix.lower() in workbook.SUFFIXES:
        table = workbook.read_workbook(path, score_header)
    else:
        table = delimited.read_delimited(path, score_header, encoding)
    table = _without_repeated_headers(table)
    table.columns = pd.Index([name.strip() for name in table.columns.tolist()])
    if "" in table:
        table = table.drop(columns="")
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"{path.name} has two columns called {twice!r}. Rename or remove one.")
    return without_summary_rows(table)


def _without_repeated_headers(table: pd.DataFrame) -> pd.DataFrame:
    """Files that were joined end to end repeat their header."""
    names = [name.strip() for name in table.columns]
    first = table.columns[0]
    if names[0] and not cells.holds(table.iloc[:, 0], names[0]):
        return table
    suspects = table[table.iloc[:, 0].isin([first, names[0], "\ufeff" + first])]
    if suspects.empty:
        return table
    is_header = (suspects.iloc[:, 1:].map(str.strip) == names[1:]).all(axis=1)
    return table.drop(suspects.index[is_header])
