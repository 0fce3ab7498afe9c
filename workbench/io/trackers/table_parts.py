"""What tables of samples and lists of fixations have in common: a header, messages, a preamble."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from workbench.io import runs
from workbench.io.tables import loading
from workbench.io.tables.cells import comparable
from workbench.io.tables.columns import FIXATION_SPELLINGS, Spellings, candidates, match_columns
from workbench.io.tables.header import HeaderScore
from workbench.io.tables.labels import as_labels, is_among
from workbench.io.tables.units import position_unit_of
from workbench.io.trackers.declarations import (
    PLAIN,
    POSITION_ROLES,
    TableFormat,
    identify,
    is_on_media,
)
from workbench.io.trackers.recording import Frame, ReadOptions, Recording

_TRACKER_BONUS = 100  # a tracker's header beats any plain one
_LABEL_SPELLINGS = {role: FIXATION_SPELLINGS[role] for role in ("subject", "trial", "image")}
# What Tobii Studio, SMI and PyGaze state above the header.
_PREAMBLE_LABELS = {
    "subject": re.compile(r'^"?(?:## )?(?:Subject|Participant):[ \t"]*(\S.*)', re.MULTILINE),
    "image": re.compile(r'^"?(?:## )?Stimulus:[ \t"]*(\S.*)', re.MULTILINE),
}
_PREAMBLE_SCREEN = re.compile(
    r"(?:(?:Screen|Recording|Display) resolution|Calibration Area):\W{0,9}(\d+)\D{1,9}(\d+)", re.I
)


def load_table(source: object, spellings: Spellings, options: ReadOptions) -> pd.DataFrame:
    """The table under a tracker's header, or else under the row with most of these spellings.

    Its index rises, and holds a file's row numbers.
    """

    def score_header(cells: Sequence[str]) -> HeaderScore:
        table_format, roles = identify(cells)
        if table_format is PLAIN:
            return HeaderScore(len(candidates(cells, spellings, options.columns)))
        return HeaderScore(_TRACKER_BONUS + len(roles), allows_ragged_rows=True)

    table = loading.load(source, score_header, options.encoding)
    count_summary_rows(table.attrs.get("summary_rows", 0), options)
    if not (table.index.is_unique and table.index.is_monotonic_increasing):
        table = table.reset_index(drop=True)
    return table


def count_summary_rows(number: int, options: ReadOptions) -> None:
    """Note that so many rows were no data."""
    options.notes.count("Reading skipped {} of totals or means.", number, "row")


def with_users_roles(
    roles: Mapping[str, str], header: Sequence[str], given: Mapping[str, str]
) -> dict[str, str]:
    """A tracker's roles, with the columns that the user names, and a picture's name they added."""
    spellings = dict.fromkeys(given, FIXATION_SPELLINGS["image"])  # only the names count
    if not {"image", "slide"} & set(roles):
        spellings["image"] = _LABEL_SPELLINGS["image"]
    free = [name for name in header if name not in roles.values() or name in given.values()]
    added = match_columns(header if given else free, spellings, given, required=())
    kept = {role: name for role, name in roles.items() if role != "slide" or "image" not in given}
    return kept | added


def is_trackers_own(name: str, table_format: TableFormat) -> bool:
    """Whether the tracker wrote this column, so that it is no variable of the experiment."""
    return bool(table_format.own_columns and re.match(table_format.own_columns, name, re.I))


def frame_of(roles: Mapping[str, str], table_format: TableFormat, table: pd.DataFrame) -> Frame:
    """What the header and the text above it say about the coordinates."""
    x_role = next(role for role in POSITION_ROLES if role in roles)
    y_role = x_role.removesuffix("x") + "y"
    if y_role not in roles or not x_role.endswith("x"):
        raise ValueError(f"The column {roles[x_role]!r} lacks its other axis. Export x and y.")
    if table_format is not PLAIN and is_on_media(roles[x_role]):
        raise ValueError(
            f"The column {roles[x_role]!r} is not in the screen's coordinates. Export the gaze "
            "point in the screen's pixels."
        )
    units = position_unit_of(roles[x_role], roles[y_role]) or table_format.units
    match = _PREAMBLE_SCREEN.search(table.attrs.get("preamble", ""))
    screen = (float(match[1]), float(match[2])) if match else None
    return Frame(units, y_up=table_format.y_up, screen=screen)


def message_texts(
    table: pd.DataFrame, roles: Mapping[str, str], table_format: TableFormat
) -> pd.Series:
    """The table's messages, by row. One that is filled in on row after row counts once."""
    if table_format.message_rows and "keep" in roles:
        rows = table[is_among(table[roles["keep"]], table_format.message_rows)]
        column = rows.iloc[:, min(table_format.message_cell, len(table.columns)) - 1]
        return pd.Series(as_labels(column), rows.index, object)
    if "message" not in roles:
        return pd.Series([], table.index[:0], object)
    columns = [table[roles[role]] for role in ("message", "message_value") if role in roles]
    starts = runs.starts_of([comparable(column) for column in columns])
    words = zip(*(as_labels(column.iloc[starts]) for column in columns), strict=True)
    texts = pd.Series([" ".join(own).strip() for own in words], table.index[starts], object)
    return texts[~texts.isin(["", "."]) & (texts != texts.shift())]  # "." is Data Viewer's blank


def with_preamble_labels(recording: Recording, table: pd.DataFrame) -> Recording:
    """Take the subject and the picture from above the header, where nothing else names them."""
    trials = recording.trials
    for role, pattern in _PREAMBLE_LABELS.items():
        match = pattern.search(table.attrs.get("preamble", ""))
        is_named = role in trials or (role == "image" and "image_path" in trials)
        if match and not is_named:
            trials = trials.assign(**{role: match[1].strip(' \t,;"')})
    return recording._replace(trials=trials)
