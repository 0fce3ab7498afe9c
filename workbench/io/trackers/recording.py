"""What every tracker's reader returns: flat tables in milliseconds, with the file's own coordinates."""

from typing import NamedTuple

import numpy as np
import pandas as pd

EVENT_COLUMNS = ["trial", "onset", "duration", "x", "y", "eye"]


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


def px_per_degree(pixels: float, length: float, distance: float) -> float:
    """The mean over a screen of so many pixels and this length, seen from this distance."""
    return pixels / np.degrees(2 * np.arctan(length / 2 / distance))
