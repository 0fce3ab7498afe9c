"""One reader for tables with a row a sample: plain ones, and the trackers' in data/formats.toml.

In `rows`, the columns are named after their roles, which that file lists.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workbench.io import runs
from workbench.io.tables.cells import comparable
from workbench.io.tables.columns import GAZE_SPELLINGS, candidates, match_columns
from workbench.io.tables.labels import coded_labels, is_among
from workbench.io.tables.numbers import as_numbers, as_numbers_or_labels, find_decimal_mark
from workbench.io.tables.units import MILLISECONDS, time_unit_of, unit_of
from workbench.io.trackers import accuracy, clocks, table_parts
from workbench.io.trackers.blocks import LABEL_ROLES, messages_among, split_blocks
from workbench.io.trackers.cutting import cut
from workbench.io.trackers.declarations import PLAIN, TableFormat, identify
from workbench.io.trackers.marked_fixations import marked_fixations
from workbench.io.trackers.recording import (
    ReadOptions,
    Recording,
)
from workbench.io.trackers.sample_positions import as_samples, with_eyes_side_by_side
from workbench.io.trackers.showings import by_messages
from workbench.io.variable_names import VARIABLE

_FLAG_ROLES = ("valid", "left_valid", "right_valid", "fixation_valid")
_TEXT_ROLES = (*LABEL_ROLES, *_FLAG_ROLES, "keep", "eye", "message", "message_value")
# What `to_table` writes of gaze, beside the roles that have usual spellings.
_OUR_COLUMNS = """
    width height px_per_degree screen_side trial_number trial_start trial_end clock_origin
""".split()
_OF_BLOCKS = [
    *_OUR_COLUMNS,
    *"left top shown_width shown_height screen_width screen_height".split(),
]
_LABELS = [f"{by}_{k}" for by in ("detected", "listed") for k in ("fixation", "saccade", "blink")]
_NOT_VARIABLES = ("sample", "simulated", *_LABELS)
_ROWS_TO_TRY = 1000


def read_samples(table: pd.DataFrame, options: ReadOptions) -> Recording:
    """The trials, samples and fixations in a table."""
    table_format, roles = _find_roles(table, options.columns)
    frame = table_parts.frame_of(roles, table_format, table)
    texts = table_parts.message_texts(table, roles, table_format)
    rows = table[list(roles.values())].set_axis(list(roles), axis=1)
    if table_format.has_remarks:
        rows = rows[rows["time"].astype(str).str.fullmatch(r"\s*-?[\d.,]+\s*")]
        texts = texts[texts.index.isin(rows.index)]
    stamps = rows["time"].rename(roles["time"])
    if "keep" in rows:
        rows = rows[is_among(rows["keep"], table_format.keep)]

    numbers = [role for role in roles if role not in (*_TEXT_ROLES, "time")]
    is_of_day = clocks.are_times_of_day(stamps)
    with_marks = [rows[role] for role in numbers] + ([] if is_of_day else [rows["time"]])
    # A spreadsheet that groups thousands does so in the time stamps too.
    is_as_exported = table_format is not PLAIN and "," not in "".join(
        map(str, stamps.iloc[-_ROWS_TO_TRY:])
    )
    decimal = options.decimal or find_decimal_mark(with_marks, tracker=is_as_exported)
    parsed = {role: as_numbers(rows[role].rename(roles[role]), decimal) for role in numbers}
    rows = rows.assign(**parsed, time=clocks.as_ticks(stamps[rows.index], decimal))
    rows = with_eyes_side_by_side(_only_samples(rows, texts, table_format, options), options)
    if rows.empty:
        raise ValueError("The table has a header but no samples or fixations.")

    tick = MILLISECONDS["ms" if is_of_day else _time_unit(rows, roles, table_format, options)]
    rows, blocks = split_blocks(rows, tick)
    rows, blocks = _in_milliseconds(rows, blocks, tick, _duration_tick(roles, table_format))
    times = clocks.as_ticks(stamps[texts.index], decimal) * tick if len(texts) else np.empty(0)
    messages = messages_among(texts, times, rows["trial"])
    origins = blocks["clock_origin"].to_numpy()
    messages = tuple(one._replace(time=one.time - origins[one.block]) for one in messages)

    if table_format is PLAIN and "valid" not in options.columns and _valid_is_about_trials(rows):
        options.notes.state(
            f"The column {roles['valid']} never changed in a trial, so it is a variable."
        )
        rows = rows.drop(columns="valid")
        del roles["valid"]
    samples = as_samples(rows, roles, table_format, decimal, options)
    fixations = marked_fixations(rows, samples, blocks, table_format)
    used = [
        name for role, name in roles.items() if not _may_be_a_variable(role, rows, table_format)
    ]
    others = [name for name in table if name not in (*used, *_NOT_VARIABLES)]
    others = [name for name in others if not table_parts.is_trackers_own(name, table_format)]
    blocks = blocks.join(_variables(table[others], rows["trial"], decimal, options))
    blocks = blocks.join(accuracy.from_columns(table, rows["trial"]))
    if "simulated" in table:
        options.notes.attrs["simulated"] = 1

    recording = Recording(table_format.name, _with_ours(blocks, rows), samples, fixations, frame)
    recording = by_messages(recording._replace(messages=messages), options, is_table=True)
    return table_parts.with_preamble_labels(_from_time_zero(recording, options), table)


def _find_roles(table: pd.DataFrame, given: Mapping[str, str]) -> tuple[TableFormat, dict]:
    """A header's format and its columns' names by role, with those that the user has `given`."""
    header = list(table.columns)
    table_format, roles = identify(header)
    if table_format is not PLAIN:
        return table_format, table_parts.with_users_roles(roles, header, given)

    ours = {name: name for name in _OUR_COLUMNS if name in header}
    if not {"sample", "clock_origin"} <= set(header):  # then these names may mean something else
        sides = ["width", "height"] if _holds_sizes(table) else []
        ours = {name: name for name in ours if name in (*sides, "px_per_degree")}
    free = [name for name in header if name not in ours or name in given.values()]
    found = candidates(free, GAZE_SPELLINGS, given)
    required = ["time"] if found.keys() & {"left_x", "right_x"} else ["time", "x", "y"]
    # A table can do without these, so it is not refused for having two such columns.
    first = {role: found[role][0] for role in ("eye", "message") if role in found}
    return PLAIN, ours | match_columns(free, GAZE_SPELLINGS, first | dict(given), required)


def _holds_sizes(table: pd.DataFrame) -> bool:
    """Whether its width and height are a picture's. A pupil's change from row to row."""
    sizes = table.filter(["width", "height"]).iloc[:_ROWS_TO_TRY].fillna(0)
    return len(sizes.columns) == 2 and len(sizes.drop_duplicates()) <= max(len(sizes) / 10, 2)


def _only_samples(
    rows: pd.DataFrame, texts: pd.Series, table_format: TableFormat, options: ReadOptions
) -> pd.DataFrame:
    """The rows that are samples, also lost ones."""
    time = rows["time"].to_numpy()
    has_time = ~np.isnan(time)
    is_sample = has_time.copy()
    if "x" in rows:  # some tools pad the end of a recording with rows of zeros
        zeros = np.flatnonzero(time == 0)
        zeros = zeros[(rows.filter(["x", "y"]).iloc[zeros] == 0).all(axis=1)]
        is_sample[zeros] = ~(np.fmax.accumulate(time[: zeros.max(initial=0) + 1])[zeros] > 0)
    # Events between the samples have no position, and no validity either.
    is_event = np.ones(len(rows), bool)
    for _, x in rows.filter(regex="(^|_)x$").items():
        is_event &= np.isnan(x.to_numpy())
    timeless = np.count_nonzero(~has_time & ~is_event)
    options.notes.count("Reading left out {} without a time.", timeless, "sample")
    if "left_valid" in rows:
        is_event &= coded_labels(rows["left_valid"]) == ""
    elif table_format is PLAIN:
        is_event &= rows.index.isin(texts.index) if len(texts) else False
    else:
        return rows[is_sample]
    return rows[is_sample & ~is_event]


def _time_unit(
    rows: pd.DataFrame, roles: Mapping[str, str], table_format: TableFormat, options: ReadOptions
) -> str:
    stated = options.time_unit or time_unit_of(roles["time"]) or table_format.time_unit
    if stated:
        return stated
    position = rows.filter(regex="(^|_)[xy]$").iloc[:, :2]
    return clocks.evident_unit(rows["time"], position, options.notes)


def _duration_tick(roles: Mapping[str, str], table_format: TableFormat) -> float:
    """Milliseconds per unit in the column of fixations' durations."""
    stated = unit_of(roles.get("fixation_duration", ""))
    return MILLISECONDS.get(stated or table_format.duration_unit or table_format.time_unit or "", 1)


def _in_milliseconds(
    rows: pd.DataFrame, blocks: pd.DataFrame, tick: float, duration_tick: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows with all their times in ms, and the blocks with their bounds and clocks' origins."""
    time, origins = clocks.in_milliseconds(rows["time"], rows["trial"], tick)
    rows = rows.assign(time=clocks.spread_repeats(time))
    if "fixation_onset" in rows:
        rows["fixation_onset"] *= tick
    if "fixation_duration" in rows:
        rows["fixation_duration"] *= duration_tick
    block = rows["trial"].to_numpy()
    start, end = clocks.block_bounds(rows["time"].to_numpy(), block, len(blocks))
    return rows, blocks.assign(trial_start=start, trial_end=end, clock_origin=origins)


def _with_ours(blocks: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Add what the rows say of their block. A table that we wrote knows its bounds and labels."""
    if rows.columns.intersection(_OF_BLOCKS).empty:
        return blocks
    stated = rows.filter([*_OF_BLOCKS, "trial"]).groupby("trial").first()
    blocks = stated.combine_first(blocks)
    if "clock_origin" in stated and f"{VARIABLE}label" in blocks:
        blocks["label"] = blocks.pop(f"{VARIABLE}label")
    return blocks


def _valid_is_about_trials(rows: pd.DataFrame) -> bool:
    """A cue's validity never changes within a trial, as a tracker's does."""
    if "valid" not in rows:
        return False
    trials = rows["trial"].iloc[-1] + 1
    return len(rows) > trials and bool((rows["valid"].groupby(rows["trial"]).nunique() <= 1).all())


def _may_be_a_variable(role: str, rows: pd.DataFrame, table_format: TableFormat) -> bool:
    """A plain table's "event" that is filled in on every row may be each trial's condition."""
    if table_format is not PLAIN or role not in ("message", "eye"):
        return False
    return role in rows and bool((coded_labels(rows[role]) != "").all())


def _variables(
    table: pd.DataFrame, block: pd.Series, decimal: str, options: ReadOptions
) -> pd.DataFrame:
    """The columns that have one value in each block, not counting blanks."""
    variables = {}
    changing = []
    if not table.index.equals(block.index):
        table = table.loc[block.index]
    of_rows = block.to_numpy()
    for name, column in table.items():
        starts = runs.starts_of([of_rows, comparable(column)])
        codes, values = pd.factorize(column.iloc[starts])
        is_blank = np.append(np.asarray(values, object) == "", True)[
            codes
        ]  # a missing cell has the code -1
        codes = np.where(is_blank, np.nan, codes)
        lowest = runs.extremes(np.fmin, of_rows[starts], codes)
        if (runs.extremes(np.fmax, of_rows[starts], codes) > lowest).any():
            changing.append(name)
        elif not np.isnan(lowest).all():
            cells = pd.Series(values).reindex(lowest)
            variables[VARIABLE + name] = as_numbers_or_labels(cells, decimal)
    if 0 < len(changing) <= 5:
        options.notes.state(
            f"Columns that vary within trials were not kept: {', '.join(changing)}."
        )
    elif changing:
        options.notes.state("Columns that vary within trials were not kept.")
    return pd.DataFrame(variables, pd.RangeIndex(block.iloc[-1] + 1))


def _from_time_zero(recording: Recording, options: ReadOptions) -> Recording:
    """Where every trial's samples pass its stated start, or else 0, the picture came then."""
    trials = recording.trials
    stated = trials.get(f"{VARIABLE}trial_start")
    if stated is not None and stated.dtype.kind == "f":
        start = stated - trials["clock_origin"]
        is_inside = (trials["trial_start"] <= start) & (start < trials["trial_end"])
        sentence = "Trials started at the time in the column trial_start."
    else:
        start = 0.0
        is_inside = (trials["trial_start"] < 0) & (trials["trial_end"] > 0)
        sentence = "Pictures were taken to appear at time 0, as the clocks start below it."
    if not is_inside.all():
        return recording
    options.notes.state(sentence)
    showings = trials[["trial_end"]].assign(block=trials.index, trial_start=start)
    return cut(recording, showings, options)
