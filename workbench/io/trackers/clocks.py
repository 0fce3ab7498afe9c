"""Clocks."""

import numpy as np
import pandas as pd

_HUGE = 1e11  # ms; a clock this large counts from 1970


def milliseconds(
    ticks: np.ndarray, tick: float, first: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Times in ms, and the whole ms taken off them where the clock is too large for floats."""
    if not (np.abs(first * tick) > _HUGE).any():
        return ticks * tick, np.zeros(len(ticks), np.int64)
    origin, per_ms = np.nan_to_num(first * tick).astype(np.int64), round(1 / tick)
    return (ticks - origin * per_ms) * tick if per_ms else ticks * tick - origin, origin


def spread_repeats(time: np.ndarray) -> np.ndarray:
    """Space out samples that share a stamp, as whole milliseconds do at 2000 Hz."""
    new = np.diff(time, prepend=-np.inf) != 0
    if new.all() or new.sum() < 2:
        return time
    starts = np.flatnonzero(new)
    steps, run = np.abs(np.diff(time[starts])), np.cumsum(new) - 1
    room = np.minimum(np.append(steps, np.inf), np.median(steps)) / np.diff(
        starts, append=len(time)
    )
    return time + (np.arange(len(time)) - starts[run]) * room[run]


def _evident_tick(time: pd.Series) -> float:
    """Trackers run at 4 to 5000 Hz, so the typical step shows the unit."""
    steps = (
        np.diff(np.unique(time[:10_000]))
        if (time.diff() < 0).mean() > 0.1
        else time.diff().dropna().to_numpy()
    )
    step = np.median(steps[steps > 0]) if (steps > 0).any() else 1
    return (1000, 1, 1e-3, 1e-6)[np.searchsorted([0.19, 250, 250_000], step)]
