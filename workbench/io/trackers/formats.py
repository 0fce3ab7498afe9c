"""Which reader a file needs."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from workbench import schema
from workbench.io.trackers import bids, declared, eyelink, lund
from workbench.io.trackers.recording import Recording

SUFFIXES = (".asc", ".gz", ".csv", ".tsv", ".txt", ".xls", ".xlsx", ".mat")


def own_format(source: object) -> str | None:
    """The kind of a file that is not a table with a header."""
    name = (
        Path(source).name.lower().removesuffix(".gz") if isinstance(source, str | PathLike) else ""
    )
    return next((end for end in (".asc", "_physio.tsv", ".mat") if name.endswith(end)), None)


def read_recording(
    source: Any,
    given: Mapping[str, str],
    eye: str | None,
    start_message: str | None,
    decimal: str | None,
    time_unit: str | None,
    encoding: str,
) -> Recording:
    """One file or table, in its own coordinates."""
    schema.check_choice("eye", eye, (None, "left", "right"))
    if not (kind := own_format(source)):
        return declared.read_table(
            declared.load(source, given, encoding), given, eye, decimal, time_unit
        )
    path = Path(source).expanduser()
    if kind == ".asc":
        return eyelink.read_asc(path, eye, start_message)
    return lund.read_lund(path) if kind == ".mat" else bids.read_bids(path, encoding)
