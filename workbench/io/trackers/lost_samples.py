"""Which samples a tracker lost: it flags them, or writes a code in place of their position."""

import numpy as np
import pandas as pd

from workbench.io.notes import Notes
from workbench.io.tables.flags import as_booleans
from workbench.io.tables.labels import coded_flags, is_among
from workbench.io.tables.numbers import as_numbers
from workbench.io.trackers.declarations import TableFormat

LEAST_CONFIDENCE = 0.6  # as Pupil Labs recommends
_EYELINK_MISSING = 1e8
_SMALLEST_SCREEN = (640, 480)
_NEAR = 3  # px around (0, 0) or (-1, -1), in which gaze that rests there has other samples too
_APART = 50  # px between minus the screen's size and any real sample


def has_lost_code(position: np.ndarray) -> np.ndarray:
    """Whether each (x, y) is (0, 0), (-1, -1) or minus the screen's size, with no gaze around it.

    So is EyeLink's own code, which programs that read EDF files pass on.
    """
    is_lost = position[:, 0] == _EYELINK_MISSING
    if not ((position[:, 0] <= 0) & (position[:, 1] <= 0)).any():
        return is_lost
    # Where positions are whole pixels from the centre, real samples hit a code too.
    is_whole = not (np.nan_to_num(position, posinf=0, neginf=0) % 1).any()
    lowest = np.nanmin(position, axis=0)
    codes = [(np.zeros(2), _NEAR), (-np.ones(2), _NEAR)]
    if (-lowest >= _SMALLEST_SCREEN).all() and np.isfinite(lowest).all() and not (lowest % 1).any():
        codes.append((lowest, _APART))
    x, y = position.T
    distances = [
        np.maximum(np.abs(x - code_x), np.abs(y - code_y)) for (code_x, code_y), _ in codes
    ]
    is_any_code = np.any([distance == 0 for distance in distances], axis=0)
    for distance, (_, radius) in zip(distances, codes, strict=True):
        around = np.count_nonzero((distance <= radius) & ~is_any_code)
        if around < np.count_nonzero(distance == 0) or (radius == _NEAR and not is_whole):
            is_lost |= distance == 0
    return is_lost


def declared_validity(flags: pd.Series, table_format: TableFormat, decimal: str) -> np.ndarray:
    """Whether each sample is valid, in a tracker's table."""
    if isinstance(table_format.valid, float | int):  # the least confidence
        return as_numbers(flags, decimal) >= table_format.valid
    return is_among(flags, table_format.valid)


def evident_validity(
    flags: pd.Series, has_position: np.ndarray, decimal: str, notes: Notes
) -> np.ndarray:
    """Whether each sample is valid, in a plain table. `flags` may be both eyes', end to end."""
    if not coded_flags(flags).categories.str.contains(r"\d").any():
        return as_booleans(flags, yes=("valid", "ok"), no=("invalid", "lost")) == 1
    codes = as_numbers(flags, decimal)
    used = set(pd.unique(codes[~np.isnan(codes)]))
    if used <= {0, 1}:
        good = _good_code(codes, has_position, str(flags.name))
        notes.state(f"Samples counted as valid where their flag was {good}.")
        return codes == good
    if used <= {0, 1, 2, 3, 4}:
        notes.state("Samples counted as valid where their flag was 0 or 1, as in Tobii's codes.")
        return codes <= 1
    if min(used) >= 0 and max(used) <= 1:
        notes.state(f"Samples counted as valid from a confidence of {LEAST_CONFIDENCE}.")
        return codes >= LEAST_CONFIDENCE
    raise _unknown_flags(str(flags.name))


def _good_code(codes: np.ndarray, has_position: np.ndarray, name: str) -> int:
    """Most write 1 for a valid sample, and Tobii a "validity" of 0."""
    zeros, ones = has_position[codes == 0], has_position[codes == 1]
    if len(zeros) and len(ones) and abs(zeros.mean() - ones.mean()) > 0.5:
        return int(ones.mean() > zeros.mean())
    if "validity" not in name.lower() or len(ones) >= len(zeros):
        return 1
    if not len(ones):
        return 0
    raise _unknown_flags(name)


def _unknown_flags(name: str) -> ValueError:
    return ValueError(
        f"Nothing shows which codes in the column {name!r} mean a valid sample. Write it as true "
        "and false, or rename it if it is about something else."
    )
