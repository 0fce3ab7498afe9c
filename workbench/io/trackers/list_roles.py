"""Which column of a list of fixations holds what.

In a plain table, names such as "time", "order", "type" and "eye" often mean something else. Such a
column has its role only if its values bear that out, or the user says so. Otherwise it is a variable.
"""

import re

import numpy as np
import pandas as pd

from workbench.io import runs
from workbench.io.tables.cells import comparable, groups_of
from workbench.io.tables.columns import (
    FIXATION_SPELLINGS,
    FURTHER_SPELLINGS,
    candidates,
    match_columns,
)
from workbench.io.tables.labels import as_flag, coded_flags
from workbench.io.tables.numbers import MISSING
from workbench.io.tables.units import MILLISECONDS, unit_of
from workbench.io.trackers import table_parts
from workbench.io.trackers.declarations import PLAIN, TableFormat, identify
from workbench.io.trackers.eyes import eye_letters
from workbench.io.trackers.recording import ReadOptions
from workbench.io.trackers.viewings import VIEWING, overlaps

_SPELLINGS = {**FIXATION_SPELLINGS, **FURTHER_SPELLINGS}
_ROWS_TO_TRY = 1000
_BINOCULAR = 0.1  # the least share of two eyes' fixations that overlap the next
FIXATION_WORD = re.compile(r"e?fix(a|ations?)?( [lrb])?")
_OTHER_EVENT = re.compile(r"e?(sacc|blink)|isac|[hl]pso|i[hl]ps|pso|purs|smooth|unclass|eyesnot")


def find_roles(
    table: pd.DataFrame, options: ReadOptions, needs_subject: bool
) -> tuple[TableFormat, dict[str, str]]:
    """A table's format, and its columns' names by role."""
    header = list(table.columns)
    table_format, declared = identify(header)
    if table_format is PLAIN:
        return PLAIN, _plain_roles(table, options, needs_subject)
    roles = {r: name for r, name in declared.items() if r in (*VIEWING, "keep", "fixation")}
    of_fixations = [role for role in declared if role.startswith("fixation_")]
    roles |= {role.removeprefix("fixation_"): declared[role] for role in of_fixations}
    return table_format, table_parts.with_users_roles(roles, header, options.columns)


def _plain_roles(table: pd.DataFrame, options: ReadOptions, needs_subject: bool) -> dict[str, str]:
    given = options.columns
    certain = {r: _SPELLINGS[r] for r in (*VIEWING, "x", "y", "px_per_degree", *given)}
    required = ("image", "subject", "x", "y") if needs_subject else ("image", "x", "y")
    header = list(table.columns)
    roles = match_columns(header, certain, given, required)
    roles |= {name: name for name in ("trial_start", "screen_side") if name in table}
    viewing = groups_of(table, tuple(roles[role] for role in VIEWING if role in roles))

    def named_like(role: str) -> list[str]:
        free = [name for name in header if name not in roles.values() and role not in roles]
        return [name for name in free if candidates([name], {role: _SPELLINGS[role]}, {})]

    def choose(role: str, names: list[str]) -> None:
        roles.update(match_columns(names, {role: _SPELLINGS[role]}, {}, required=()))

    for role in ("order", "onset", "duration"):
        names = named_like(role)
        changing = [name for name in names if _numbers_each_row(table[name], viewing)]
        if role == "duration" and not changing:  # as with samples, which all last as long
            changing = names
        choose(role, changing)
        if names and role not in roles:
            options.notes.state(f"The column {names[0]} was a variable, not the fixations' {role}.")
    if "onset" in roles and "duration" not in roles:
        ends = [name for name in named_like("end") if unit_of(name) in ("", *MILLISECONDS)]
        choose("end", [name for name in ends if _numbers_each_row(table[name], viewing)])
    if all(side in roles or named_like(side) for side in ("width", "height")):
        choose("width", named_like("width"))
        choose("height", named_like("height"))
    choose("eye", named_like("eye")[:1])
    choose("kind", [name for name in named_like("kind") if _names_events(table[name], viewing)][:1])
    return roles


def _numbers_each_row(column: pd.Series, viewing: np.ndarray) -> bool:
    """Whether this holds numbers or times, and no fact about whole trials. A blank one may."""
    first = column.iloc[:_ROWS_TO_TRY].array.dropna()
    if any(re.search(r"\d", as_flag(cell)) for cell in first):
        return not _describes_trials(column, viewing)
    return all(as_flag(cell) in MISSING for cell in first)


def _names_events(column: pd.Series, viewing: np.ndarray) -> bool:
    """Whether this tells fixations from other events, and not a fixation task from a saccade task."""
    words = coded_flags(column).categories
    has_both = words.str.match(_OTHER_EVENT).any() and words.str.fullmatch(FIXATION_WORD).any()
    return bool(has_both) and not _describes_trials(column, viewing)


def _describes_trials(column: pd.Series, viewing: np.ndarray) -> bool:
    """Whether trials have several rows, which all say the same."""
    for rows in (slice(_ROWS_TO_TRY), slice(None)):  # the first few nearly always differ
        own = viewing[rows]
        if runs.numbered([own, comparable(column.iloc[rows])]).max(initial=0) > own.max(initial=0):
            return False
    return bool(np.median(np.bincount(viewing)) > 1)


def lists_two_eyes(rows: pd.DataFrame, viewing: np.ndarray, name: str) -> bool:
    """Whether the column "eye" says whose fixation a row is, and not which eye of a face it is on.

    In `rows`, the columns are named after their roles, and times are in ms.
    """
    letters = eye_letters(rows["eye"])
    used = set(letters) - {""}
    if used not in ({"L", "R"}, {"L", "R", "B"}, {"0", "1"}, {"1", "2"}):
        return False
    if "onset" in rows and (rows["onset"] + rows["duration"]).notna().any():
        return bool(overlaps(rows, viewing).mean() > _BINOCULAR)
    if "L" in used or _describes_trials(rows["eye"], viewing):
        return True
    raise ValueError(
        f"The column {name!r} may say which of two eyes made each fixation. If so, pass "
        f"columns={{'eye': {name!r}}}. Otherwise rename it."
    )
