"""Trackers' time stamps, in milliseconds. A `tick` is the length of a clock's unit in ms."""

import numpy as np
import pandas as pd

from workbench.io.tables.columns import MILLISECONDS
from workbench.io.tables.numbers import as_numbers

_LARGEST_EXACT_FLOAT = 2**53
_SINCE_1970 = 1e11  # ms, or three years: no tracker has been running for that long
# Trackers run at 4 to 5000 Hz, so a step between samples that is up to this large has this unit.
_LARGEST_STEPS = {"s": 0.19, "ms": 250, "us": 250_000, "ns": np.inf}
_ROWS_TO_SORT = 10_000  # enough to show the step of a table that is not in order


def as_ticks(column: pd.Series, decimal: str) -> np.ndarray:
    """Time stamps as numbers. Nanoseconds since 1970 stay integers, as floats would round them."""
    ticks = as_numbers(column, decimal)
    if (ticks > _LARGEST_EXACT_FLOAT).all() and column.astype(str).str.fullmatch(r"\d{1,19}").all():
        return column.to_numpy().astype(np.int64)
    return ticks


def evident_tick(ticks: pd.Series) -> float:
    """The tick that the typical step between samples implies."""
    steps = ticks.diff()
    is_shuffled = (steps < 0).mean() > 0.1
    if is_shuffled:
        steps = np.diff(np.unique(ticks[:_ROWS_TO_SORT]))
    forward = steps[steps > 0]
    typical = np.median(forward) if len(forward) else 1
    unit = next(unit for unit, largest in _LARGEST_STEPS.items() if typical <= largest)
    return MILLISECONDS[unit]


def in_milliseconds(
    ticks: pd.Series, trial: pd.Series, tick: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's time, and each trial's origin, so that ``origin + time = ticks * tick``.

    Origins are 0, unless the clock counts from 1970 and is too large for floats. Then they are the
    whole milliseconds at which the trials start.
    """
    starts = ticks.groupby(trial).min().to_numpy() * tick
    if not (np.abs(starts) > _SINCE_1970).any():
        return ticks.to_numpy() * tick, np.zeros(len(starts), np.int64)
    origins = np.nan_to_num(starts).astype(np.int64)
    if tick > 1:
        return ticks.to_numpy() * tick - origins[trial], origins
    ticks_per_ms = round(1 / tick)  # subtract integers, before a float can round them
    return (ticks.to_numpy() - origins[trial] * ticks_per_ms) * tick, origins


def spread_repeats(time: np.ndarray) -> np.ndarray:
    """Space out each run of samples that share a stamp, as whole milliseconds do at 2000 Hz."""
    starts_run = np.diff(time, prepend=-np.inf) != 0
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
