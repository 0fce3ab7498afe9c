"""The trials in a list of fixations, where each starts, and each fixation's number in its own.

In `rows`, the columns are named after their roles, and times are in ms.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.io import runs
from workbench.io.notes import Notes
from workbench.io.tables.cells import comparable, groups_of
from workbench.io.trackers.blocks import RESTART, SHUFFLED
from workbench.io.variable_names import VARIABLE

VIEWING = ("subject", "image", "trial")  # the roles that tell one trial from another
_LONGEST_WAIT = 60_000  # ms from a trial's start to its first fixation
_MOSTLY = 0.8  # of the trials follow on from the one before, on a clock that runs on
_FEW = 0.05  # of the fixations may overlap, as after rounding


def overlaps(rows: pd.DataFrame, viewing: np.ndarray) -> np.ndarray:
    """Whether the viewing's next fixation starts in the first half of each, as one eye's cannot."""
    by_time, gaps = gaps_to_next(rows["onset"].to_numpy(float), viewing)
    is_overlapped = np.empty(len(rows), bool)
    is_overlapped[by_time] = gaps < rows["duration"].to_numpy(float)[by_time] / 2
    return is_overlapped


def gaps_to_next(onset: np.ndarray, viewing: np.ndarray) -> tuple[np.ndarray | slice, np.ndarray]:
    """The rows' order by viewing and time, and in it how much later the next starts, or NaN."""
    by_time = runs.in_order(viewing, onset)
    gaps = np.empty(len(onset))
    np.subtract(onset[by_time][1:], onset[by_time][:-1], out=gaps[:-1])
    gaps[runs.starts_of([viewing[by_time]]) - 1] = np.nan
    return by_time, gaps


def warn_of_overlaps(rows: pd.DataFrame, viewing: np.ndarray, notes: Notes) -> None:
    """Such rows are two eyes, two viewings or copies, or their durations are something else's."""
    if "onset" in rows and overlaps(rows, viewing).mean() > _FEW:
        notes.state(
            "Fixations of one trial overlap in time, so two eyes or viewings may share its labels, "
            "or the durations may not be the fixations'.",
            warn=True,
        )


def with_viewings(
    rows: pd.DataFrame, viewing: np.ndarray, notes: Notes
) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows with a ``trial``, and with ``order`` only if that counts a trial's fixations.

    `viewing` numbers them by the labels that they have, and is returned with their new trials.
    """
    rows = rows.copy(deep=False)
    for role in ("order", "onset"):
        if role in rows and np.isnan(rows[role].to_numpy()).all():
            del rows[role]
    further = np.zeros(len(rows), int)  # how many times its subject has seen its image before
    if "order" in rows and _numbers_trials(rows["order"], viewing):
        notes.state("The column for the order numbered trials, and not their fixations.")
        further = rows["order"].groupby(viewing).rank(method="dense").fillna(1).to_numpy() - 1
        rows = rows.rename(columns={"order": f"{VARIABLE}order"})
    elif "order" in rows and _runs_on(_extents(rows["order"], viewing, rows["subject"])):
        notes.state("Fixations had a running number, and were numbered afresh in each trial.")
        rows[f"{VARIABLE}order"] = rows["order"]
        rows["order"] = rows["order"].groupby(viewing).rank(method="first")
    elif "trial" not in rows and "order" in rows:
        further = _recounts(rows["order"], viewing)
    elif "trial" not in rows and "onset" in rows:
        further = _restarts(rows, viewing)
    if "trial" in rows:
        _check_filled_in(rows)
        return rows, viewing
    renumbered = runs.numbered([viewing, further])
    if (rows["image"] != "").any():
        viewings = len(pd.unique(renumbered[further > 0]))
        notes.count("Trials were not labelled, and {} saw a picture again.", viewings, "trial")
    return rows.assign(trial=further + 1.0), renumbered


def _check_filled_in(rows: pd.DataFrame) -> None:
    """A label on a trial's first row alone would make another trial of the rest."""
    trial = rows["trial"]
    is_blank = (trial.isna() if trial.dtype.kind == "f" else trial == "").to_numpy()
    if not is_blank.any():
        return
    pair = groups_of(rows, ("subject", "image"))
    is_gap = is_blank & np.isin(pair, pair[~is_blank])
    if is_gap.any():
        raise ValueError(
            f"Row {trial.index[is_gap][0]} has no trial, though others of its subject and image "
            "have. Fill in every row's labels (unmerge merged cells), or remove the row."
        )


def _numbers_trials(order: pd.Series, viewing: np.ndarray) -> bool:
    """Whether `order` mostly stays the same from one of a viewing's rows to the next."""
    steps = runs.steps_within(viewing, order.to_numpy())
    # Two viewings that are sorted by their fixations' numbers stay the same at every other row.
    return _share(steps == 0, among=~np.isnan(steps)) > 0.7


def _share(is_so: np.ndarray, among: np.ndarray) -> float:
    return np.count_nonzero(is_so) / max(int(np.count_nonzero(among)), 1)


def _recounts(order: pd.Series, pair: np.ndarray) -> np.ndarray:
    """How often each row's subject and image have started again, going by the fixations' numbers."""
    repeats = order.groupby([pair, order]).cumcount().fillna(0)
    restarts = (order.groupby(pair).diff() <= 0).groupby(pair).cumsum()
    # The two counts agree if the viewings stand one after another. Then some may lack numbers.
    agree = repeats.groupby(pair).transform("max") == restarts.groupby(pair).transform("max")
    return np.where(agree, restarts, repeats)


def _restarts(rows: pd.DataFrame, pair: np.ndarray) -> np.ndarray:
    """How often each row's subject and image have started again, going by the onsets."""
    onset = rows["onset"].to_numpy()
    steps = runs.steps_within(pair, onset)
    goes_back = steps < -RESTART
    if _share(goes_back, among=~np.isnan(steps)) > SHUFFLED and (rows["image"] != "").any():
        return np.zeros(len(rows), int)
    if goes_back.any() and rows["duration"].notna().any():
        # Rows that fit into one viewing's time are only sorted in another way.
        goes_back = goes_back & np.isin(pair, pair[overlaps(rows, pair)])
    # On a clock that runs on, it is another picture in between that parts two viewings.
    subject = groups_of(rows, ["subject"])
    own = runs.in_order(subject)
    comes_back = np.zeros(len(rows), bool)
    comes_back[own] = runs.changes(pair[own])
    if not (runs.steps_within(subject, onset) < 0).any() and comes_back.mean() <= 0.5:
        goes_back = goes_back | (comes_back & (steps > 0))
    if not goes_back.any():
        return np.zeros(len(rows), int)
    return pd.Series(goes_back).groupby(pair).cumsum().to_numpy()


class _Extents(NamedTuple):
    """What a count or a clock covers in each viewing."""

    least: np.ndarray
    most: np.ndarray
    size: np.ndarray  # how many values; without any, the two above are NaN
    subject: np.ndarray  # as a number


def _extents(values: pd.Series, viewing: np.ndarray, subject: pd.Series) -> _Extents:
    numbers = values.to_numpy(float)
    least = runs.extremes(np.fmin, viewing, numbers)
    most = runs.extremes(np.fmax, viewing, numbers)
    size = np.bincount(viewing) - np.bincount(viewing[np.isnan(numbers)], minlength=len(least))
    return _Extents(least, most, size, comparable(subject)[runs.first_rows(viewing)])


def _runs_on(extents: _Extents) -> bool:
    """Whether a count or a clock goes on from trial to trial, so that they do not overlap in it.

    Each subject has their own, unless all have just one trial.
    """
    least, most, size, subject = (field[extents.size > 0] for field in extents)
    if not len(size) or np.median(size) <= 1:
        return False
    if len(pd.unique(subject)) == len(subject):
        subject = np.zeros_like(subject)
    # The table may be sorted by picture. In its own order, a clock may restart with each session.
    for in_turn in (np.argsort(least), np.arange(len(least))):
        in_turn = in_turn[np.argsort(subject[in_turn], kind="stable")]
        follows = ~runs.changes(subject[in_turn])[1:]
        has_paused = follows & (least[in_turn[1:]] > most[in_turn[:-1]])
        if _share(has_paused, among=follows) > _MOSTLY:
            return True
    return False


def _is_a_trackers_clock(onsets: _Extents) -> bool:
    """Whether onsets run on or, where too few rows could show that, start far too late."""
    has_one_each = len(pd.unique(onsets.subject)) == len(onsets.subject)
    are_too_few = has_one_each or np.median(onsets.size) <= 1
    if are_too_few and np.nanmedian(onsets.least) > _LONGEST_WAIT:
        return True
    return _runs_on(onsets)


def trial_starts(
    rows: pd.DataFrame, viewing: np.ndarray, clock_runs_on: bool, notes: Notes
) -> np.ndarray:
    """When each viewing started, on the clock of its onsets. The format may say that it runs on."""
    zeros = np.zeros(viewing.max() + 1)
    if "onset" not in rows or f"{VARIABLE}clock_origin" in rows:  # which our own tables have
        return zeros
    if "trial_start" in rows:
        elapsed = rows["onset"] - rows["trial_start"]
        if elapsed.median() >= 0 and not _runs_on(_extents(elapsed, viewing, rows["subject"])):
            return rows["trial_start"].groupby(viewing).first().to_numpy()
        notes.state("The column trial_start was not on the onsets' clock, and was not used.")
    onsets = _extents(rows["onset"], viewing, rows["subject"])
    if not clock_runs_on and not _is_a_trackers_clock(onsets):
        return zeros
    notes.state("Nothing said when trials started, so time counted from their first fixations.")
    return onsets.least
