"""Trackers' time stamps, in milliseconds. A `tick` is the length of a clock's unit in ms."""

import numpy as np
import pandas as pd

from workbench.io import runs
from workbench.io.notes import Notes
from workbench.io.tables.cells import holds
from workbench.io.tables.numbers import as_numbers
from workbench.io.tables.units import TIME_WORDS
from workbench.io.trackers.lost_samples import has_lost_code

_LARGEST_EXACT_FLOAT = 2**53
_SINCE_1970 = 1e11  # ms, or three years: no tracker has been running for that long
_TIME_OF_DAY = r"(?:^|[ T_])(\d{1,2}):(\d\d):(\d\d)(?:[.,:](\d+))? ?([AaPp][Mm])?"
_DAY = 86_400_000  # ms
# The steps between samples that only one unit makes into a tracker's rate, of up to 2500 Hz.
_STEPS = {"s": (0, 0.19), "ms": (0.19, 250), "us": (390, 50_000), "ns": (400_000, np.inf)}
_ALSO_TICKS = 4500  # from here on, a step in microseconds would be a tracker's in 100 ns too
_ROWS_TO_SORT = 10_000  # enough to show the step of a table that is not in order
_FEWEST_SHIFTS = 0.5  # a second; people make about three, and a clock read ten times too slow 0.3


def are_times_of_day(column: pd.Series) -> bool:
    """Whether the stamps are dates and times, going by the first few."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return True
    first = column.iloc[:100]
    return holds(first, ":") and bool(first.astype(str).str.extract(_TIME_OF_DAY)[0].notna().any())


def as_ticks(column: pd.Series, decimal: str) -> np.ndarray:
    """Time stamps as numbers, which are ms for times of day.

    Nanoseconds since 1970 stay integers, as floats would round them.
    """
    if are_times_of_day(column):
        return _since_midnight(column)
    ticks = as_numbers(column, decimal)
    if (ticks > _LARGEST_EXACT_FLOAT).all() and column.astype(str).str.fullmatch(r"\d{1,19}").all():
        return column.to_numpy().astype(np.int64)
    return ticks


def _since_midnight(column: pd.Series) -> np.ndarray:
    """From the first day's midnight. The date is not read, so its spelling cannot matter."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return as_numbers(column - column.min().normalize(), ".")
    text = column.fillna("").astype(str).str.strip()
    parts = text.str.extract(_TIME_OF_DAY)
    if (is_other := parts[0].isna() & (text != "")).any():
        raise ValueError(
            f"{text[is_other].iloc[0][:40]!r} in row {is_other.idxmax()} of the column "
            f"{column.name!r} is not a time of day, as the others are. Correct it."
        )
    hours, minutes, seconds = parts[[0, 1, 2]].astype(float).to_numpy().T
    half = parts[4].fillna("").str.lower().to_numpy()
    hours = np.where(half == "", hours, hours % 12 + np.where(half == "pm", 12, 0))
    fraction = ("0." + parts[3].fillna("0")).astype(float).to_numpy()
    time = pd.Series((((hours * 60 + minutes) * 60 + seconds) + fraction) * 1000).round(3)
    midnights = (time.ffill().diff() < -_DAY / 2).cumsum()
    return (time + midnights * _DAY).to_numpy()


def evident_unit(ticks: pd.Series, position: pd.DataFrame, notes: Notes) -> str:
    """The unit that the typical step between samples implies. `position` has their x and y."""
    steps = np.diff(ticks.to_numpy())
    is_shuffled = np.count_nonzero(steps < 0) / len(ticks) > 0.1
    if is_shuffled:
        steps = np.diff(np.unique(ticks[:_ROWS_TO_SORT]))
    forward = steps[steps > 0]
    step = np.median(forward, overwrite_input=True) if len(forward) else 1
    unit = next((unit for unit, (low, high) in _STEPS.items() if low < step <= high), None)
    if unit is None and step < _STEPS["us"][0]:
        raise ValueError(
            f"Samples are {step:,.0f} apart, which is no tracker's rate in any unit. Pass "
            "time_unit=, or use read_fixations if the rows are fixations."
        )
    could_be_ticks = unit == "us" and step > _ALSO_TICKS
    if unit is None or (could_be_ticks and _hardly_moves(position, rate=1e6 / step)):
        raise ValueError(
            f"Samples are {step:,.0f} apart, which is {1e6 / step:.3g} Hz in microseconds and "
            f"{1e7 / step:.4g} Hz in ticks of 100 ns. Pass time_unit='us' or time_unit='100ns'."
        )
    notes.state(f"Time stamps had no unit, and the sampling rate showed {TIME_WORDS[unit]}.")
    return unit


def _hardly_moves(position: pd.DataFrame, rate: float) -> bool:
    """Whether gaze shifts far more rarely than anyone's, if it was sampled at this rate."""
    points = position[~has_lost_code(position.to_numpy(float))].dropna()
    seconds = len(points) / rate
    if seconds < 2 / _FEWEST_SHIFTS:
        return False
    each_tenth = points.groupby(np.arange(len(points)) // (rate / 10)).median()
    extent = (each_tenth.quantile(0.99) - each_tenth.quantile(0.01)).max()
    is_moving = np.hypot(*each_tenth.diff().to_numpy().T) > extent / 20
    shifts = np.count_nonzero(is_moving[1:] & ~is_moving[:-1])
    return bool(shifts / seconds < _FEWEST_SHIFTS)


def block_bounds(time: np.ndarray, block: np.ndarray, blocks: int) -> tuple[np.ndarray, np.ndarray]:
    """When each block's first sample begins and its last one ends; NaN without samples.

    The samples are sorted by block and time.
    """
    edges = np.searchsorted(block, np.arange(blocks + 1))
    has_samples = np.diff(edges) > 0
    steps = np.diff(time[:_ROWS_TO_SORT])
    step = np.median(steps[steps > 0]) if (steps > 0).any() else 1
    start = np.full(blocks, np.nan)
    end = np.full(blocks, np.nan)
    start[has_samples] = time[edges[:-1][has_samples]]
    end[has_samples] = time[edges[1:][has_samples] - 1] + step
    return start, end


def in_milliseconds(
    ticks: pd.Series, trial: pd.Series, tick: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's time, and each trial's origin, so that ``origin + time = ticks * tick``.

    Origins are 0, unless the clock counts from 1970 and is too large for floats. Then they are the
    whole milliseconds at which the trials start.
    """
    starts = np.minimum.reduceat(ticks.to_numpy(), runs.starts_of([trial.to_numpy()])) * tick
    if not (np.abs(starts) > _SINCE_1970).any():
        return ticks.to_numpy() * tick, np.zeros(len(starts), np.int64)
    origins = np.nan_to_num(starts).astype(np.int64)
    if tick > 1:
        return ticks.to_numpy() * tick - origins[trial], origins
    ticks_per_ms = round(1 / tick)  # subtract integers, before a float can round them
    return (ticks.to_numpy() - origins[trial] * ticks_per_ms) * tick, origins


def spread_repeats(time: np.ndarray) -> np.ndarray:
    """Space out each run of samples that share a stamp, as whole milliseconds do at 2000 Hz."""
    starts_run = runs.changes(time)
    if starts_run.all() or starts_run.sum() < 2:
        return time
    starts = np.flatnonzero(starts_run)
    lengths = np.diff(starts, append=len(time))
    steps = np.abs(np.diff(time[starts]))
    # A run lasts until the next one, but does not stretch over a gap.
    durations = np.minimum(np.append(steps, np.inf), np.median(steps))
    run = np.cumsum(starts_run) - 1
    place_in_run = np.arange(len(time)) - starts[run]
    return time + place_in_run * (durations / lengths)[run]
