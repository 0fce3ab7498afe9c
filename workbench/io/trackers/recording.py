"""What every tracker's reader returns: flat tables in milliseconds, with the file's own coordinates."""

from typing import NamedTuple

import numpy as np
import pandas as pd

EVENT_COLUMNS = ["trial", "onset", "duration", "x", "y", "eye"]
_HUGE = 1e11  # ms; a clock this large counts from 1970


class Recording(NamedTuple):
    """`trial` in samples and fixations is a position in `trials`."""

    format: str
    trials: pd.DataFrame  # subject, image, label; where known left, top, width, height, and more
    samples: pd.DataFrame  # trial, time, x, y, pupil
    fixations: pd.DataFrame  # EVENT_COLUMNS
    screen: tuple[float, float] | None = None
    fraction: bool = False
    y_up: bool = False
    placed: bool = False  # the file says where on the screen each picture was


def milliseconds(
    ticks: np.ndarray, tick: float, first: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Times in ms, and the whole ms taken off them where the clock is too large for floats."""
    if not (np.abs(first * tick) > _HUGE).any():
        return ticks * tick, np.zeros(len(ticks), np.int64)
    origin, per_ms = np.nan_to_num(first * tick).astype(np.int64), round(1 / tick)
    return (ticks - origin * per_ms) * tick if per_ms else ticks * tick - origin, origin


def one_eye(eyes: dict[str, np.ndarray], eye: str | None) -> np.ndarray:
    """One (sample, 3) array of x, y and pupil from those of "left", "right" and the tracker's "both"."""
    for values in eyes.values():
        x, y = values[:, 0], values[:, 1]
        # Trackers write a lost sample as (0, 0), (-1, -1), or minus the screen's size.
        suspect = np.flatnonzero((x <= 0) & (y <= 0))
        at = values[suspect, :2]
        coded = (
            (at == 0).all(axis=1)
            | (at == -1).all(axis=1)
            | ((at < -100) & (at % 1 == 0)).all(axis=1)
        )
        values[suspect[coded]] = np.nan
        values[~np.isfinite(x + y)] = np.nan
        values[values[:, 2] <= 0, 2] = np.nan
    seen = {
        name: values for name, values in eyes.items() if not np.isnan(values[:, 0]).all()
    } or eyes
    if eye is not None:
        if eye not in seen:
            raise ValueError(f"The file has no samples of the {eye} eye. Leave out eye=.")
        return seen[eye]
    if "both" in seen or len(seen) == 1:
        return seen.get("both", next(iter(seen.values())))
    # Where one eye is lost, the other is shifted by their recent disparity, or the mean would jump.
    left, right = seen["left"], seen["right"]
    mean = (left + right) / 2
    if (single := np.isnan(left[:, 0]) != np.isnan(right[:, 0])).any():
        half = (
            pd.DataFrame((right - left) / 2)
            .rolling(25, 1)
            .mean()
            .ffill()
            .bfill()
            .fillna(0)
            .to_numpy()
        )
        mean[single] = np.fmax(left + half, right - half)[single]
    return mean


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


def runs_as_fixations(samples: pd.DataFrame, number: np.ndarray) -> pd.DataFrame:
    """Fixations from a number at each of their samples, and NaN elsewhere."""
    groups = samples.assign(number=number).groupby(["trial", "number"], sort=False)
    table = groups.agg(
        onset=("time", "first"), end=("time", "last"), x=("x", "mean"), y=("y", "mean")
    )
    step = samples["time"].diff().median()
    return table.assign(duration=table["end"] - table["onset"] + step, eye="").reset_index()[
        EVENT_COLUMNS
    ]


def px_per_degree(pixels: float, length: float, distance: float) -> float:
    """The mean over a screen of so many pixels and this length, seen from this distance."""
    return pixels / np.degrees(2 * np.arctan(length / 2 / distance))
