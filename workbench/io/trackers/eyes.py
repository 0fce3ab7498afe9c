"""One gaze position a sample, from the eyes that a tracker recorded.

An eye is an array with a row a sample, and the columns x, y and pupil.
"""

import numpy as np
import pandas as pd

from workbench.io.tables.labels import is_among
from workbench.io.tables.numbers import as_numbers
from workbench.io.trackers.clocks import spread_repeats
from workbench.io.trackers.declarations import TableFormat
from workbench.io.trackers.recording import SAMPLE_COLUMNS

EYE_COLUMNS = ["x", "y", "pupil"]
_ROLE_PREFIXES = {"both": "", "left": "left_", "right": "right_"}
_SMALLEST_SCREEN = 100  # px
_DISPARITY_SAMPLES = 25


def samples_in_rows(
    rows: pd.DataFrame, table_format: TableFormat, eye: str | None, decimal: str
) -> pd.DataFrame:
    """The samples in a table whose columns are named by role. Invalid ones become NaN."""
    if "time" not in rows:
        return pd.DataFrame(columns=SAMPLE_COLUMNS)
    eyes = {}
    for name, prefix in _ROLE_PREFIXES.items():
        if f"{prefix}x" not in rows:
            continue
        roles = [prefix + column for column in EYE_COLUMNS]
        eyes[name] = rows.reindex(columns=roles).to_numpy(float, copy=True)
        if f"{prefix}valid" in rows:
            eyes[name][~_is_valid(rows[f"{prefix}valid"], table_format, decimal)] = np.nan
    samples = pd.DataFrame(one_eye(eyes, eye), columns=EYE_COLUMNS)

    # Some trackers combine the eyes' positions, but not their pupils.
    pupils = rows.filter(like="_pupil")
    if "x" in rows and "pupil" not in rows and not pupils.empty:
        samples["pupil"] = pupils.where(pupils > 0).mean(axis=1)
    return samples.assign(trial=rows["trial"], time=spread_repeats(rows["time"].to_numpy(float)))


def one_eye(eyes: dict[str, np.ndarray], eye: str | None) -> np.ndarray:
    """The chosen `eye`, or else the tracker's own "both", or else the mean of "left" and "right".

    Lost samples are set to NaN in the arrays that are passed.
    """
    for values in eyes.values():
        _blank_lost_samples(values)
    tracked = {name: values for name, values in eyes.items() if not _is_lost(values).all()}
    if not tracked:
        tracked = eyes
    if eye is not None:
        if eye not in tracked:
            raise ValueError(f"The file has no samples of the {eye} eye. Leave out eye=.")
        return tracked[eye]
    if "both" in tracked:
        return tracked["both"]
    if len(tracked) == 1:
        return next(iter(tracked.values()))
    return _mean_of_eyes(tracked["left"], tracked["right"])


def _is_valid(flags: pd.Series, table_format: TableFormat, decimal: str) -> np.ndarray:
    if isinstance(table_format.valid, float | int):  # the least confidence
        return as_numbers(flags, decimal) >= table_format.valid
    return is_among(flags, table_format.valid)


def _is_lost(values: np.ndarray) -> np.ndarray:
    return np.isnan(values[:, 0])


def _blank_lost_samples(values: np.ndarray) -> None:
    """Trackers write a lost sample as (0, 0), (-1, -1), or minus the screen's size."""
    x, y, pupil = values.T
    suspects = np.flatnonzero((x <= 0) & (y <= 0))
    position = values[suspects, :2]
    is_zero = (position == 0).all(axis=1)
    is_minus_one = (position == -1).all(axis=1)
    is_minus_screen = ((position < -_SMALLEST_SCREEN) & (position % 1 == 0)).all(axis=1)
    values[suspects[is_zero | is_minus_one | is_minus_screen]] = np.nan
    values[~np.isfinite(x + y)] = np.nan
    pupil[pupil <= 0] = np.nan


def _mean_of_eyes(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Where one eye is lost, the other is shifted by their recent disparity, or the mean would jump.

    With ``half = (right - left) / 2``, the mean is ``left + half``, and also ``right - half``.
    """
    mean = (left + right) / 2
    one_is_lost = _is_lost(left) != _is_lost(right)
    if one_is_lost.any():
        recent = pd.DataFrame((right - left) / 2).rolling(_DISPARITY_SAMPLES, min_periods=1).mean()
        half = recent.ffill().bfill().fillna(0).to_numpy()
        mean[one_is_lost] = np.fmax(left + half, right - half)[
            one_is_lost
        ]  # the one that is not NaN
    return mean
