"""The trackers' tables that data/formats.toml declares, and which of them a header belongs to."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from workbench.io.tables.columns import MAX_NAME_LENGTH
from workbench.runtime.files import bundled

_POSITION_ROLES = {"x", "left_x", "right_x", "fixation_x"}
_BRACKETED_END = re.compile(r"\s*[\[(].*")  # a unit, or Gazepoint's date


class TableFormat(NamedTuple):
    """One entry of data/formats.toml, which explains the fields."""

    name: str
    needs: Sequence[str]
    columns: Mapping[str, str]
    tick: float | None = None
    fixation_tick: float | None = None
    fraction: bool = False
    y_up: bool = False
    valid: Sequence[str] | float = ("1", "true", "valid", "yes")
    keep: Sequence[str] = ()
    in_fixation: Sequence[str] = ()
    plain_with_pictures: bool = False


# Any other table. Its columns are recognised by their usual spellings.
PLAIN = TableFormat("table", needs=(), columns={})


@cache
def table_formats() -> list[TableFormat]:
    """The declared formats, in the order in which they are tried."""
    entries = tomllib.loads((bundled("data") / "formats.toml").read_text("utf-8"))
    return [TableFormat(name, **fields) for name, fields in entries.items()]


def identify(header: Sequence[str]) -> tuple[TableFormat, dict[str, str]]:
    """The format that a header belongs to (PLAIN for none), and its columns' names by role."""
    names = [name.strip() for name in header if len(name) < MAX_NAME_LENGTH]
    bare_names = {name: _BRACKETED_END.sub("", name) for name in names}

    def find(pattern: str) -> str | None:
        fits = re.compile(pattern, re.IGNORECASE).fullmatch
        return next((name for name, bare in bare_names.items() if fits(bare)), None)

    for table_format in table_formats():
        if all(find(table_format.columns[role]) for role in table_format.needs):
            found = {role: find(pattern) for role, pattern in table_format.columns.items()}
            roles = {role: name for role, name in found.items() if name}
            if roles.keys() & _POSITION_ROLES:
                return table_format, roles
    return PLAIN, {}
