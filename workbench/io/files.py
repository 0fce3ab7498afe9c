"""A file's contents, or an error that says what is wrong with it."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from workbench.runtime import progress

MAX_FILE_BYTES = 2**30
_PART_BYTES = 2**24
# How to get a readable file from one that only its maker's software opens.
_EXPORTS = {
    ".edf": "Convert it to ASC with SR Research's edf2asc, and read the .asc file",
    ".idf": "Convert it to text with SMI's IDF Converter, or export it from BeGaze",
    ".pldata": "Export the recording from Pupil Player, and read gaze_positions.csv",
}


def read_bytes(path: Path) -> bytes:
    """A file's contents, gunzipped if its name ends in .gz."""
    if not path.is_file():
        raise ValueError(f"There is no file {path}. Check the path.")
    if export := _EXPORTS.get(path.suffix.lower()):
        raise ValueError(f"{path.name} is in its maker's own binary format. {export}.")
    _check_size(path, path.stat().st_size)
    return _gunzip(path) if path.suffix.lower() == ".gz" else path.read_bytes()


def _gunzip(path: Path) -> bytes:
    """In parts, so that a file that unpacks to over the limit is refused early."""
    parts = []
    try:
        with gzip.open(path) as file:
            while part := file.read(_PART_BYTES):
                _check_size(path, file.tell())
                parts.append(part)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path.name} is damaged ({error}). Copy it again.") from error
    return b"".join(parts)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ValueError(f"{path.name} is over the limit of 1 GiB. Split it up.")


class _Text(io.TextIOWrapper):
    """Text that is decoded as it is read, and reports how far that is."""

    def __init__(self, content: bytes, encoding: str) -> None:
        self._bytes = io.BytesIO(content)
        super().__init__(self._bytes, encoding)
        self._size = max(len(content), 1)

    def read(self, size: int | None = -1) -> str:
        progress.report("Parsing", self._bytes.tell() / self._size)
        return _without_nulls(super().read(size))

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        return _without_nulls(super().readline(size))


def _without_nulls(text: str) -> str:
    if "\0" in text:  # a binary file, or UTF-16 taken for another encoding
        raise UnicodeError
    return text


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
    """A text file, to be read in parts."""
    try:
        text = _Text(read_bytes(path), encoding)
    except LookupError as error:
        raise _not_text(path, encoding) from error
    try:
        yield text
    except UnicodeError as error:
        raise _not_text(path, encoding) from error


def _not_text(path: Path, encoding: str) -> ValueError:
    return ValueError(
        f"{path.name} is not {encoding.removesuffix('-sig')} text. Save it as 'CSV UTF-8' or "
        ".xlsx, or name its encoding, such as encoding='cp1252' or 'utf-16'."
    )


def read_text(path: Path, encoding: str) -> str:
    """A text file's contents."""
    with open_text(path, encoding) as text:
        return text.read()


def read_json(path: Path, encoding: str) -> Any:
    """A JSON file's contents."""
    try:
        return json.loads(read_text(path, encoding))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{path.name} is not valid JSON ({error}). Save it again.") from error


def read_records(path: Path, encoding: str) -> list[dict[str, Any]]:
    """The rows in a JSON file that is a list of them, or has that list as its "trials"."""
    content = read_json(path, encoding)
    records = content.get("trials") if isinstance(content, dict) else content
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise ValueError(
            f"{path.name} is not a list of trials, as jsPsych saves them. Save it as CSV."
        )
    return records


def name_of(source: object) -> str:
    """A file's name without its suffix and any ".gz". A DataFrame is called "table"."""
    if not isinstance(source, str | PathLike):
        return "table"
    return re.sub(r"(\.[a-z]\w*)?(\.gz)?$", "", Path(source).name, count=1, flags=re.I)
