"""The units of time in a list of fixations. One column's unit says nothing of another's."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workbench.io.notes import Notes
from workbench.io.tables.units import MILLISECONDS, TIME_WORDS, time_unit_of
from workbench.io.trackers.declarations import TableFormat
from workbench.io.trackers.recording import ReadOptions
from workbench.io.trackers.viewings import gaps_to_next

# In ms, for the median fixation.
_SHORTEST = 5
_LONGEST = 20_000
# The time from one onset to the next, over the earlier fixation's duration.
_USUAL_RATIO = (0.3, 5)
_POSSIBLE_RATIO = (0.03, 300)  # as when only some fixations are listed
_TYPICAL = 0.6  # a quantile above the median, as half the onsets of two eyes nearly coincide
_LATEST_IN_SECONDS = 20  # a typical onset above this is more likely in ms


def in_milliseconds(
    rows: pd.DataFrame,
    viewing: np.ndarray,
    roles: Mapping[str, str],
    table_format: TableFormat,
    options: ReadOptions,
    is_of_day: bool,
) -> tuple[pd.DataFrame, float]:
    """The rows with their times in ms, and how many of those the onsets' unit is."""

    def stated(role: str, declared: str | None) -> str | None:
        in_header = role in roles and time_unit_of(roles[role])
        return in_header or options.time_unit or declared

    rows = rows.copy(deep=False)
    of_onsets = "ms" if is_of_day else stated("onset", table_format.time_unit)
    of_durations = stated("duration", table_format.duration_unit or table_format.time_unit)
    if "end" in rows and "onset" in rows:
        of_end = time_unit_of(roles["end"]) or of_onsets
        scale = MILLISECONDS[of_end] / MILLISECONDS[of_onsets] if of_end and of_onsets else 1
        rows["duration"] = rows["end"] * scale - rows["onset"]
        of_durations = of_onsets or of_end
        if (rows["duration"] < 0).mean() > 0.5:
            raise ValueError(
                f"Going by the column {roles['end']!r}, fixations end before they start. Rename it "
                "if it is not their end, or put its unit in its name."
            )
    durations = rows["duration"].to_numpy() if "duration" in rows else np.full(len(rows), np.nan)
    name = roles.get("duration") or roles.get("end", "")
    of_durations = of_durations or _duration_unit(durations, name, of_onsets, options.notes)
    rows["duration"] = durations * MILLISECONDS[of_durations]
    if "onset" not in rows:
        return rows, 1

    if not of_onsets:
        onsets = rows["onset"].rename(roles["onset"])
        of_onsets = _onset_unit(onsets, rows["duration"], viewing, of_durations, options.notes)
    for role in [role for role in ("onset", "trial_start") if role in rows]:
        rows[role] = rows[role].to_numpy() * MILLISECONDS[of_onsets]
    return rows, MILLISECONDS[of_onsets]


def _duration_unit(durations: np.ndarray, name: str, of_onsets: str | None, notes: Notes) -> str:
    """The unit of durations for which none is stated."""
    known = durations[np.isfinite(durations)]
    typical = np.median(known, overwrite_input=True) if len(known) else np.nan
    if 0 < typical < _SHORTEST and (known % 1).any():
        notes.state("No fixation is that short, so durations were read as seconds.", warn=True)
        return "s"
    if not typical > _LONGEST:
        return "ms"
    if of_onsets and _SHORTEST < typical * MILLISECONDS[of_onsets] < _LONGEST:
        notes.state(f"Durations had no unit, and were read as {TIME_WORDS[of_onsets]}.")
        return of_onsets
    raise _unknown(name, f"Its typical value of {typical:,.0f} is too long for milliseconds")


def _onset_unit(
    onsets: pd.Series, durations: pd.Series, viewing: np.ndarray, of_durations: str, notes: Notes
) -> str:
    """The unit of onsets for which none is stated, by how they advance. Durations are in ms."""
    by_time, gaps = gaps_to_next(onsets.to_numpy(float), viewing)
    lengths = durations.to_numpy()[by_time]
    with np.errstate(all="ignore"):
        ratios = gaps / lengths
    ratios = ratios[(gaps > 0) & (lengths > 0) & ~np.isnan(ratios)]
    if not (gaps > 0).any():
        unit = _by_size_alone(onsets, of_durations)
    elif not len(ratios):
        unit = _by_gaps_alone(pd.Series(gaps[gaps > 0]), str(onsets.name))
    else:
        ratio = np.quantile(ratios, _TYPICAL, overwrite_input=True)
        unit = _by_ratio(ratio, str(onsets.name))
    if unit != "ms":
        notes.state(f"Onsets had no unit, and were read as {TIME_WORDS[unit]}.")
    return unit


def _by_ratio(ratio: float, name: str) -> str:
    for (low, high), units in ((_USUAL_RATIO, MILLISECONDS), (_POSSIBLE_RATIO, ("ms", "s"))):
        for unit in units:
            if low < ratio * MILLISECONDS[unit] < high:
                return unit
    raise _unknown(name, "It does not advance as the durations do")


def _by_size_alone(onsets: pd.Series, of_durations: str) -> str:
    """With one fixation a trial, the durations' unit, unless the onsets plainly have the other."""
    is_small = onsets.abs().median() < _LATEST_IN_SECONDS
    has_fractions = (onsets[np.isfinite(onsets)] % 1).any()
    if of_durations == "ms" and is_small and has_fractions:
        return "s"
    if of_durations == "s" and not is_small and not has_fractions:
        return "ms"
    return of_durations


def _by_gaps_alone(gaps: pd.Series, name: str) -> str:
    if gaps.median() > _LONGEST:
        raise _unknown(name, f"It advances by {gaps.median():,.0f}, too much for milliseconds")
    return "s" if gaps.median() < 2 and (gaps % 1).any() else "ms"


def _unknown(name: str, why: str) -> ValueError:
    return ValueError(
        f"The column {name!r} has no unit. {why}. Pass time_unit=, which is one of "
        f"{', '.join(map(repr, MILLISECONDS))}."
    )
