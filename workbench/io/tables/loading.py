"""Tables as people save them: find the header and separator, and read numbers without guessing."""

import csv
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

MAX_FILE_BYTES = 2**30
MAX_TITLE_ROWS = 200
SUMMARY_ROWS = ("total", "grand total", "sum", "mean", "average")
SEPARATORS = ("\t", ";", ",", "|", " ")
MISSING = ("", ".", "-", "--", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none")
FORMULA_START = r"[=+\-@\t\r]"

# How much a row looks like the header, and whether it is a tracker's, whose rows may be ragged.
HeaderScore = Callable[[Sequence[str]], tuple[int, bool]]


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


def _read_workbook(path: Path, score_header: HeaderScore) -> tuple[list[str], pd.DataFrame]:
    content = io.BytesIO(read_bytes(path))
    try:
        sheets = pd.read_excel(
            content, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    except (zipfile.BadZipFile, KeyError) as error:
        raise ValueError(
            f"{path.name} is not an Excel workbook. Save it again as .xlsx."
        ) from error
    found = {
        name: max((score_header(row), -n) for n, row in enumerate(cells[:MAX_TITLE_ROWS].values))
        for name, cells in sheets.items()
        if len(cells)
    }
    if not found:
        raise ValueError(f"{path.name} is empty.")
    best = [name for name in found if found[name][0] == max(found.values())[0]]
    if len(best) > 1 and found[best[0]][0][0]:
        raise ValueError(
            f"{path.name} has tables on several sheets ({', '.join(map(repr, best))}). "
            "Keep one, or join them and pass the DataFrame."
        )
    cells, row = sheets[best[0]].fillna(""), -found[best[0]][1]
    return list(cells.iloc[row]), cells.set_axis(cells.index + 1)[row + 1 :]


def read_bytes(path: Path) -> bytes:
    """A file's contents, gunzipped if its name ends in .gz."""
    if not path.is_file():
        raise ValueError(f"There is no file {path}. Check the path.")
    parts, size = [], 0
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            while max(size, path.stat().st_size) <= MAX_FILE_BYTES and (part := file.read(2**24)):
                parts.append(part)
                size += len(part)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path.name} is damaged ({error}). Copy it again.") from error
    if max(size, path.stat().st_size) > MAX_FILE_BYTES:
        raise ValueError(f"{path.name} is over the limit of 1 GiB. Split it up.")
    return b"".join(parts)


def read_text(path: Path, encoding: str) -> str:
    """A text file's contents."""
    try:
        text = io.TextIOWrapper(io.BytesIO(read_bytes(path)), encoding).read()
        if "\0" in text:
            raise UnicodeError
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path.name} is not {encoding.removesuffix('-sig')} text. Save it as 'CSV UTF-8' or "
            ".xlsx, or name its encoding, such as encoding='cp1252' or 'utf-16'."
        ) from error
    return text


def read_json(path: Path, encoding: str) -> Any:
    """A JSON file's contents."""
    try:
        return json.loads(read_text(path, encoding))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{path.name} is not valid JSON ({error}). Save it again.") from error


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


def as_labels(column: pd.Series) -> np.ndarray:
    """A column as text, "" where it is missing. Whole numbers lose their ".0"."""

    def label(value: object) -> str:
        whole = isinstance(value, float | np.floating) and float(value).is_integer()
        text = f"{value:.0f}" if whole else str(value).strip()
        return re.sub(f"^'(?={FORMULA_START})", "", text)  # undoes write_table's guard

    codes, values = pd.factorize(column)
    labels = [*map(label, values), ""]
    if column.name == "subject":
        labels = [normalize("NFC", name) for name in labels]
        _check_one_spelling(labels)
    return np.array(labels, dtype=object)[codes]


def as_flags(column: pd.Series) -> pd.Series:
    """A column of keywords in lower case. A table saved by pandas or Excel may say 1.0 for 1."""
    codes, labels = pd.factorize(as_labels(column))
    words = np.array([re.sub(r"[.,]0+$", "", label.lower()) for label in labels], dtype=object)
    return pd.Series(words[codes], column.index)


def _check_one_spelling(subjects: Sequence[str]) -> None:
    """One person read as two would predict their own held-out fixations."""
    first: dict[str, str] = {}
    for name in subjects:
        other = first.setdefault(normalize("NFKC", name).casefold().removesuffix("."), name)
        if other and name and other != name:
            raise ValueError(
                f"The subjects {other!r} and {name!r} differ only in spelling. Spell them alike if "
                "they are one person, and rename one if they are two."
            )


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
