"""One reader for tables with a row a fixation: plain ones, and the trackers' in data/formats.toml.

In `rows`, the columns are named after their roles, and the user's others are variables.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workbench.io import runs
from workbench.io.tables.cells import as_text, groups_of
from workbench.io.tables.labels import (
    as_labels,
    coded_flags,
    coded_labels,
    coded_subjects,
    is_among,
    no_labels,
)
from workbench.io.tables.numbers import as_numbers, find_decimal_mark, numbers_or_coded_labels
from workbench.io.tables.summaries import is_summary_word
from workbench.io.trackers import clocks, list_units, table_parts
from workbench.io.trackers.blocks import messages_among
from workbench.io.trackers.declarations import PLAIN, TableFormat
from workbench.io.trackers.eyes import eye_letters, of_one_eye
from workbench.io.trackers.list_roles import FIXATION_WORD, find_roles, lists_two_eyes
from workbench.io.trackers.recording import (
    EVENT_COLUMNS,
    SAMPLE_COLUMNS,
    Message,
    ReadOptions,
    Recording,
    no_rows,
)
from workbench.io.trackers.showings import by_messages
from workbench.io.trackers.viewings import (
    VIEWING,
    trial_starts,
    warn_of_overlaps,
    with_viewings,
)
from workbench.io.variable_names import VARIABLE
from workbench.schema import as_columns

_PER_IMAGE = ("width", "height", "px_per_degree", "screen_side")
_TIMES = ("onset", "end", "trial_start")
_NUMBERS = ("x", "y", "order", "duration", *_TIMES, *_PER_IMAGE)


def read_list(table: pd.DataFrame, options: ReadOptions, needs_subject: bool = True) -> Recording:
    """The trials and fixations in a table. A plain one must name its images, and perhaps subjects."""
    table_format, roles = find_roles(table, options, needs_subject)
    frame = table_parts.frame_of(roles, table_format, table)
    texts = table_parts.message_texts(table, roles, table_format)
    rows = _with_our_names(table, roles, table_format, options.columns)
    rows = _only_fixations(_labelled(rows, table_format, options), table_format, options)
    if rows.empty:
        raise ValueError("The table has a header but no fixations.")

    is_of_day = "onset" in rows and clocks.are_times_of_day(rows["onset"])
    numbers = [role for role in _NUMBERS if role in rows and not (is_of_day and role in _TIMES)]
    is_trackers = table_format is not PLAIN
    decimal = options.decimal or find_decimal_mark([rows[r] for r in numbers])
    for role in [role for role in rows.columns.tolist() if role in _NUMBERS]:
        parse = clocks.as_ticks if role in _TIMES else as_numbers
        rows[role] = parse(rows[role].rename(roles[role]), decimal)
    if "trial" in rows:
        rows["trial"] = numbers_or_coded_labels(rows["trial"], decimal)
    viewing = groups_of(rows, VIEWING)
    rows, tick = list_units.in_milliseconds(rows, viewing, roles, table_format, options, is_of_day)
    if "eye" in rows:
        is_stated = is_trackers or "eye" in options.columns or options.eye is not None
        if is_stated or lists_two_eyes(rows, viewing, roles["eye"]):
            rows = rows[of_one_eye(eye_letters(rows["eye"]), viewing, options)]
            viewing = groups_of(rows, VIEWING)
    rows, viewing = with_viewings(_without_lost_positions(rows, options), viewing, options.notes)

    if not is_trackers:
        warn_of_overlaps(rows, viewing, options.notes)
    if "onset" not in rows:  # then messages have no times either
        texts = texts.iloc[:0]
    stamps = table.loc[texts.index, roles["onset"]] if len(texts) else texts
    times = as_numbers(stamps, decimal) * tick
    messages = messages_among(texts, times, pd.Series(viewing, rows.index))
    trials = _describe_trials(rows, viewing, messages, table_format, options)
    variables = [name for name in rows if name.startswith(VARIABLE) or name == "order"]
    fixations = rows.assign(trial=viewing, eye=no_labels(len(rows)))
    fixations = fixations.reindex(columns=EVENT_COLUMNS + variables)
    options.notes.attrs.setdefault("decimal", decimal)
    if "simulated" in table or "true_log_likelihood" in table:
        options.notes.attrs["simulated"] = 1

    samples = no_rows(SAMPLE_COLUMNS)
    recording = Recording(table_format.name, trials, samples, fixations, frame, messages)
    return table_parts.with_preamble_labels(by_messages(recording, options, is_table=True), table)


def _with_our_names(
    table: pd.DataFrame, roles: Mapping[str, str], table_format: TableFormat, given: Mapping
) -> pd.DataFrame:
    used = {name for role, name in roles.items() if role != "eye" or table_format is not PLAIN}
    if table_format is not PLAIN and "image" in given:  # it is still one of the trial's variables
        used.remove(roles["image"])
    others = [name for name in table.columns.tolist() if name not in (*used, "simulated")]
    others = [name for name in others if not table_parts.is_trackers_own(name, table_format)]
    names = dict(roles) | {VARIABLE + name: name for name in others}
    rows = table[list(names.values())].set_axis(list(names), axis=1)
    rows.attrs = {}  # which pandas would copy at every step
    return rows


def _labelled(rows: pd.DataFrame, table_format: TableFormat, options: ReadOptions) -> pd.DataFrame:
    """Leave out blank rows, footnotes and summaries, but refuse a fixation that lacks its labels."""
    if "keep" in rows:
        rows = rows[is_among(rows["keep"], table_format.keep)]
    named = [role for role in ("image", "subject") if role in rows]
    image = coded_labels(rows["image"]) if "image" in rows else no_labels(len(rows))
    subject = coded_subjects(rows["subject"]) if "subject" in rows else no_labels(len(rows))
    if table_format is not PLAIN:
        image[image.isin(["-", "."])] = ""  # SMI's and Data Viewer's blanks
    labels = {"image": image, "subject": subject}
    rows = rows.assign(**labels)
    is_summary = _are_summaries(image, subject)
    table_parts.count_summary_rows(is_summary.sum(), options)

    is_suspect = np.logical_or.reduce([labels[role] == "" for role in named or ["image"]])
    is_suspect &= ~is_summary
    is_footnote = is_suspect.copy()
    if is_suspect.any():
        suspects = rows.loc[is_suspect, ["x", "y"]].astype(str)
        has_position = suspects["x"].str.contains(r"\d") & suspects["y"].str.contains(r"\d")
        if has_position.any() and table_format is PLAIN:
            raise ValueError(
                f"Row {has_position.idxmax()} has a position but no image or no subject. Fill in "
                "every row's labels (unmerge merged cells), or remove the row."
            )
        is_footnote[is_suspect] = ~has_position
    return rows[~is_summary & ~is_footnote]


def _are_summaries(image: pd.Categorical, subject: pd.Categorical) -> np.ndarray:
    """Rows such as each subject's "Mean", which are alone where real trials have several."""
    has_word = np.zeros(len(image), bool)
    for labels in (image, subject):
        if words := list(filter(is_summary_word, labels.categories.tolist())):
            has_word |= labels.isin(words)
    if not has_word.any() or has_word.all():
        return np.zeros(len(image), bool)
    pair = runs.numbered([subject.codes, image.codes])
    sizes = np.bincount(pair)[pair]
    is_alone = (sizes[has_word] == 1).all() and np.median(sizes[~has_word]) > 1
    return has_word & is_alone


def _only_fixations(
    rows: pd.DataFrame, table_format: TableFormat, options: ReadOptions
) -> pd.DataFrame:
    """A table of events has saccades and blinks too."""
    if "valid" in rows:
        rows = rows[is_among(rows["valid"], table_format.in_fixation)]
    if "fixation" in rows:  # on a surface, Pupil Player writes each one again for every frame
        identity = rows[["fixation", "onset"]]
        rows = rows[(identity != identity.shift()).any(axis=1)]
    if "kind" not in rows:
        return rows.copy(deep=False)
    kinds = coded_flags(rows["kind"])
    is_fixation = np.asarray(kinds.categories.str.fullmatch(FIXATION_WORD), bool)[kinds.codes]
    if not is_fixation.any():
        raise ValueError("No row's kind is 'fixation'. Write it as that word, or filter the table.")
    others = int((~is_fixation).sum())
    attrs = options.notes.attrs
    attrs["dropped_other_events"] = attrs.get("dropped_other_events", 0) + others
    return rows[is_fixation].copy(deep=False)


def _without_lost_positions(rows: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """One fixation can be at the very corner. Several are how the tracker writes a lost position."""
    is_zero = (rows["x"].to_numpy() == 0) & (rows["y"].to_numpy() == 0)
    if is_zero.sum() < 2 or options.origin == "center":
        return rows
    options.notes.state("A position of (0, 0) counted as lost.")
    return rows.assign(x=rows["x"].mask(is_zero), y=rows["y"].mask(is_zero))


def _describe_trials(
    rows: pd.DataFrame,
    viewing: np.ndarray,
    messages: tuple[Message, ...],
    table_format: TableFormat,
    options: ReadOptions,
) -> pd.DataFrame:
    """A row for each viewing. A list does not say when one ended."""
    _check_per_image(rows, options)
    first = runs.first_rows(viewing)
    trials = {role: rows[role].array.take(first) for role in VIEWING}
    trials["trial_number"] = trials.pop("trial")
    if own := [role for role in _PER_IMAGE if role in rows]:
        trials |= as_columns(rows[own].groupby(viewing).first())
    if table_format is not PLAIN:
        trials["label"] = as_labels(pd.Series(trials["trial_number"]))
        if trials["trial_number"].dtype.kind != "f":
            del trials["trial_number"]
    for role in ("image", "subject"):
        if (trials[role] == "").all():
            del trials[role]

    # A message before a trial's first fixation is the earliest that is known of that trial.
    ahead = {one.block + 1: one.time for one in reversed(messages) if not one.is_inside}
    ahead = {number: time for number, time in ahead.items() if number < len(first)}
    if len(ahead) == len(first):
        starts = np.fmin(pd.Series(ahead).sort_index(), rows["onset"].groupby(viewing).min())
    else:
        starts = trial_starts(rows, viewing, table_format.clock_runs_on, options.notes)
    plain = {name: as_text(one) for name, one in trials.items()}
    return pd.DataFrame(plain | {"trial_start": np.asarray(starts), "trial_end": np.inf})


def _check_per_image(rows: pd.DataFrame, options: ReadOptions) -> None:
    """The table's own sizes and degrees must be consistent, unless an argument overrides them."""
    names = [] if options.size else ["width", "height"]
    names += [] if options.px_per_degree else ["px_per_degree"]
    if not (names := [name for name in names if name in rows]):
        return
    by_image = rows.groupby("image", observed=True)[names]
    varies = (by_image.max() > by_image.min()).sort_index(key=lambda image: image.astype(str))
    if varies.any(axis=None):
        raise ValueError(
            f"The {varies.any().idxmax()} of the image {varies.any(axis=1).idxmax()!r} differs "
            "between rows. Give each image one value, or pass it as an argument."
        )
