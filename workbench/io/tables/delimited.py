"""The table in a text file, whatever its separator and the title rows above it."""

import csv
import io
import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from workbench.io.files import open_text
from workbench.io.tables.cells import TEXT, holds
from workbench.io.tables.header import MAX_TITLE_ROWS, HeaderScore, ScoreHeader

SEPARATORS = ("\t", ";", ",", "|")
# They take trailing separators, and show the rows that a stray separator has shifted.
_SPARE_COLUMNS = 2
_DIGITS = re.compile(r"\d+")


class _Header(NamedTuple):
    """A line, split at one of the separators."""

    row: int  # counting from 0
    separator: str
    names: list[str]
    score: HeaderScore


def read_delimited(path: Path, score_header: ScoreHeader, encoding: str) -> pd.DataFrame:
    """The cells under the best header, as text, indexed by their row numbers.

    The text above the header is kept in ``attrs["preamble"]``.
    """
    with open_text(path, encoding) as stream:
        first_lines = list(islice(iter(stream.readline, ""), MAX_TITLE_ROWS))
        header = _find_header(path, first_lines, score_header)
        stream.seek(0)
        for _ in range(header.row + 1):
            stream.readline()
        body = _read_body(path, stream, header, first_lines)
    body.index += header.row + 2  # the row after the header, counting from 1
    _check_quotes(path, body, header)

    width = 1 + max((n for n, name in enumerate(header.names) if name.strip()), default=0)
    if any(holds(body[spare]) for spare in body.columns[width:]):
        is_shifted = (body.iloc[:, width:] != "").any(axis=1)
        raise ValueError(
            f"Row {is_shifted.idxmax()} of {path.name} has more cells than the header has names. "
            f"Name every column, and quote labels and numbers that contain {header.separator!r}."
        )
    table = body.iloc[:, :width].set_axis(header.names[:width], axis=1)
    table.attrs["preamble"] = "".join(first_lines[: header.row])
    return table


def _find_header(path: Path, lines: list[str], score_header: ScoreHeader) -> _Header:
    """Try each line with each separator. Of equally good ones, the first wins."""
    headers = []
    tried = set()
    for row, line in enumerate(lines):
        without_digits = _DIGITS.sub("0", line)  # in which most rows of data are alike
        if without_digits in tried or not line.strip(" \t\n,;"):
            continue
        tried.add(without_digits)
        # Names such as "Gaze point X" hold spaces, so those separate only where nothing else does.
        for separator in [mark for mark in SEPARATORS if mark in line] or [" "]:
            names = _cells(line.lstrip("#\ufeff"), separator)
            headers.append(_Header(row, separator, names, HeaderScore(*score_header(names))))
    if not headers:
        raise ValueError(f"{path.name} is empty.")
    # A sentence above the table may name the columns too, so spaces count last.
    return max(headers, key=lambda one: (one.score, one.separator != " ", len(one.names)))


def _read_body(
    path: Path, stream: io.TextIOWrapper, header: _Header, first_lines: list[str]
) -> pd.DataFrame:
    if header.score.allows_ragged_rows:
        columns = range(len(header.names))
        used_columns = columns  # pandas then ignores further cells
    else:
        widths = [len(_cells(line, header.separator)) for line in first_lines[header.row :]]
        columns = range(max(len(header.names), *widths) + _SPARE_COLUMNS)
        used_columns = None
    try:
        body = pd.read_csv(
            stream,
            sep=header.separator,
            names=columns,
            usecols=used_columns,
            dtype=pd.ArrowDtype(pa.large_string()),  # which the parser fills without Python objects
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise ValueError(
            f"{path.name} has a stray quote or separator, counting from its header: "
            f"{str(error).strip()}. Mend that row."
        ) from error
    return pd.DataFrame({n: pd.array(one.array, TEXT) for n, one in body.items()}, copy=False)


def _check_quotes(path: Path, body: pd.DataFrame, header: _Header) -> None:
    """Two lone quotes make one cell of all the rows between them."""
    for _, column in body.items():
        if not holds(column, "\n"):
            continue
        long_cells = column[column.str.contains("\n", regex=False)]
        separators = long_cells.map(lambda cell: cell.count(header.separator))
        holds_a_row = separators >= len(header.names) - 1
        if holds_a_row.any():
            raise ValueError(
                f"Row {holds_a_row.idxmax()} of {path.name} has a stray quote, which swallows the "
                "rows after it. Remove the quote, or close it."
            )


def _cells(line: str, separator: str) -> list[str]:
    line = line[: csv.field_size_limit()]
    line = line.strip() if separator == " " else line.strip("\n")
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
