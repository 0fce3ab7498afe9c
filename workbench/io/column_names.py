"""What a table's columns are called, for a form in which a user says which is which."""

from pathlib import Path
from typing import NamedTuple

from workbench.io.notes import Notes
from workbench.io.tables.columns import FIXATION_SPELLINGS, GAZE_SPELLINGS, candidates
from workbench.io.trackers import formats
from workbench.io.trackers.declarations import PLAIN, identify
from workbench.io.trackers.recording import ReadOptions
from workbench.io.trackers.table_parts import load_table


class Columns(NamedTuple):
    """A table's header, and the column that a reader takes for each role unless it is told."""

    names: list[str]
    roles: dict[str, str]


def columns_in(path: str, is_gaze: bool, encoding: str) -> Columns:
    """Those of a file, or of a folder's first. A format that is no table has none."""
    source = Path(path).expanduser()
    files = formats.recordings_in(source) if source.is_dir() else [source]
    if not files or formats.own_format(files[0]):
        return Columns([], {})
    spellings = GAZE_SPELLINGS if is_gaze else FIXATION_SPELLINGS
    table = load_table(files[0], spellings, ReadOptions(Notes(), encoding=encoding))
    names = list(table.columns)
    table_format, roles = identify(names)
    if table_format is PLAIN:
        found = candidates(names, spellings, {})
        roles = {role: options[0] for role, options in found.items() if len(options) == 1}
    return Columns(names, dict(roles))
