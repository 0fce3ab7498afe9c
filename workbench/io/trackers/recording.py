"""What every tracker's reader is given, and what it returns."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from workbench import schema
from workbench.io.tables.columns import MILLISECONDS

SAMPLE_COLUMNS = ["trial", "time", "x", "y", "pupil"]
EVENT_COLUMNS = ["trial", "onset", "duration", "x", "y", "eye"]


class ReadOptions(NamedTuple):
    """What the user says about a file. `read_gaze` describes each field."""

    columns: Mapping[str, str] = {}  # a column's name by its role
    eye: str | None = None
    start_message: str | None = None
    time_unit: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"

    def check(self) -> None:
        """Refuse a value that is not one of its field's choices."""
        schema.check_choice("eye", self.eye, (None, "left", "right"))
        schema.check_choice("time_unit", self.time_unit, (None, *MILLISECONDS))
        schema.check_choice("decimal", self.decimal, (None, ".", ","))


class Recording(NamedTuple):
    """One file as flat tables, in milliseconds and in the file's own coordinates.

    `trials` has a row a trial, and whichever of these columns the file gives: subject, image, label,
    px_per_degree, clock_origin, those in `placement.PLACEMENT_COLUMNS`, and the user's variables.
    In `samples` and `fixations`, ``trial`` is a position in `trials`, and the rows are sorted by it.
    """

    format: str
    trials: pd.DataFrame
    samples: pd.DataFrame  # SAMPLE_COLUMNS
    fixations: pd.DataFrame  # EVENT_COLUMNS; eye is "L", "R" or ""
    screen: tuple[float, float] | None = None  # its width and height in pixels
    fraction: bool = False  # coordinates run from 0 to 1 across the screen
    y_up: bool = False  # and from its bottom
    placed_by_file: bool = False  # the file says where on the screen each picture was
