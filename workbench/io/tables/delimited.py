"""Text tables."""

import csv
import io
from itertools import islice
from pathlib import Path

import pandas as pd

from workbench.io.files import read_text
from workbench.io.tables.header import MAX_TITLE_ROWS, HeaderScore

SEPARATORS = ("\t", ";", ",", "|", " ")


def _cells(line: str, separator: str) -> list[str]:
    head = line[: csv.field_size_limit()].strip("\n" if separator != " " else None)
    return next(csv.reader([head], delimiter=separator, skipinitialspace=True), [])


def _read_text(
    path: Path, score_header: HeaderScore, encoding: str
) -> tuple[list[str], pd.DataFrame]:
    stream = io.StringIO(read_text(path, encoding))
    lines = list(islice(stream, MAX_TITLE_ROWS))
    headers = [
        (row, separator, _cells(line.lstrip("#\ufeff"), separator))
        for row, line in enumerate(lines)
        for separator in SEPARATORS
        if line.strip(" \t\n,;")
    ]
    if not headers:
        raise ValueError(f"{path.name} is empty.")
    # A sentence above the table may name the columns too, so spaces count last.
    row, separator, header = max(
        headers, key=lambda c: (score_header(c[2]), c[1] != " ", len(c[2]), -c[0])
    )
    stream.seek(sum(map(len, lines[: row + 1])))
    # Spare columns take trailing separators, and show rows that a stray separator has shifted.
    width = max(len(header), *(len(_cells(line, separator)) for line in lines[row:])) + 2
    ragged = score_header(header)[1]
    try:
        body = pd.read_csv(
            stream,
            sep=separator,
            names=range(len(header) if ragged else width),
            usecols=range(len(header)) if ragged else None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise ValueError(
            f"{path.name} has a stray quote or separator, counting from its header: "
            f"{str(error).strip()}. Mend that row."
        ) from error
    body.index += row + 2
    body.attrs["preamble"] = "".join(lines[:row])
    last_named = max((n for n, name in enumerate(header) if name.strip()), default=0)
    if (shifted := (body.iloc[:, last_named + 1 :] != "").any(axis=1)).any():
        raise ValueError(
            f"Row {shifted.idxmax()} of {path.name} has more cells than the header has names. Name "
            f"every column, and quote labels and numbers that contain {separator!r}."
        )
    return header[: last_named + 1], body.iloc[:, : last_named + 1]
