"""What every reader is given, and what it returns."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench import schema
from workbench.io.notes import Notes
from workbench.io.study import check_pair
from workbench.io.tables.columns import Spellings, roles_first
from workbench.io.tables.units import MILLISECONDS, POSITION_UNITS

SAMPLE_COLUMNS = ["trial", "time", "x", "y", "pupil"]
EVENT_COLUMNS = ["trial", "onset", "duration", "x", "y", "eye"]
SACCADE_MEASURES = ["x", "y", "end_x", "end_y", "amplitude", "peak_velocity"]  # px, deg and deg/s
MOVEMENT_COLUMNS = ["trial", "kind", "eye", "onset", "duration", *SACCADE_MEASURES]
SCALINGS = ("none", "fit", "stretch")


class ReadOptions(NamedTuple):
    """What the user says about the files, and the notes in which the readers answer.

    `read_gaze` describes each field.
    """

    notes: Notes
    size: tuple[int, int] | None = None
    stimuli: str | PathLike[str] | None = None
    screen: tuple[int, int] | None = None
    scaling: str | float | None = None
    px_per_degree: float | None = None
    screen_cm: float | None = None
    distance_cm: float | None = None
    units: str | None = None
    origin: str | None = None
    y_axis: str = "down"
    time_unit: str | None = None
    columns: Mapping[str, str] = {}  # a column's name by its role
    eye: str | None = None
    start_message: str | None = None
    end_message: str | None = None
    images: Mapping[Any, str] | None = None
    subject_from: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    uses_samples: bool = True  # no option: it is false if only the tracker's fixations are read


def checked_options(arguments: Mapping[str, Any], spellings: Spellings) -> ReadOptions:
    """The options among a public reader's arguments. One that is impossible is refused."""
    given = {name: arguments[name] for name in ReadOptions._fields if name in arguments}
    given["columns"] = roles_first(given["columns"], spellings)
    options = ReadOptions(Notes(), **given)
    schema.check_choice("units", options.units, (None, *POSITION_UNITS))
    schema.check_choice("origin", options.origin, (None, "corner", "center"))
    schema.check_choice("y_axis", options.y_axis, ("down", "up"))
    schema.check_choice("time_unit", options.time_unit, (None, *MILLISECONDS))
    schema.check_choice("eye", options.eye, (None, "left", "right"))
    schema.check_choice("decimal", options.decimal, (None, ".", ","))
    for name in ("size", "screen"):
        if given[name] is not None:
            check_pair(name, given[name])
    if isinstance(options.scaling, str):
        schema.check_choice("scaling, if not a number,", given.pop("scaling"), SCALINGS)
    for name in ("px_per_degree", "screen_cm", "distance_cm", "scaling"):
        value = given.get(name)
        if value is not None and not (np.isreal(value) and 0 < value < np.inf):
            raise ValueError(f"{name} must be a positive number, not {value!r}.")
    if options.images is not None and not hasattr(options.images, "items"):
        raise ValueError("images must give each trial's picture, as in {'1': 'cat.png'}.")
    return options


class Frame(NamedTuple):
    """What a file says about its coordinates. None is where it does not say."""

    units: str | None = None  # one of POSITION_UNITS
    origin: str | None = None  # "corner" or "center"
    y_up: bool = False
    screen: tuple[float, float] | None = None  # its width and height in pixels


class Message(NamedTuple):
    """A line of text that the experiment sent to the tracker."""

    time: float  # of what it tells of
    text: str
    block: int  # the last row of `Recording.trials` that had begun, or -1
    is_inside: bool  # whether that one was still being recorded


def no_rows(columns: list[str]) -> pd.DataFrame:
    """The samples, fixations or movements of a file that has none."""
    return pd.DataFrame({name: np.empty(0, int if name == "trial" else float) for name in columns})


class Recording(NamedTuple):
    """One file as flat tables, in milliseconds and in the file's own coordinates.

    A parser gives `trials` a row for each block: a stretch that was recorded in one go, and in which
    the file's labels stay the same. `showings.by_messages` cuts those where pictures come and go.
    Its columns are ``trial_start`` and ``trial_end``, and whichever of these the file gives: subject,
    image, label, trial_number, px_per_degree, clock_origin, those in `placement.PLACEMENT_COLUMNS`,
    and variables. A row with ``is_shown`` false is time in which no picture was on the screen.

    `movements` are the saccades and blinks that the file lists. In them, `samples` and `fixations`,
    ``trial`` is a position in `trials`. Samples are sorted by it.
    """

    format: str
    trials: pd.DataFrame
    samples: pd.DataFrame  # SAMPLE_COLUMNS
    fixations: pd.DataFrame  # EVENT_COLUMNS, and perhaps order, pupil, variables; eye is L, R or ""
    frame: Frame = Frame()
    messages: tuple[Message, ...] = ()  # in the file's order
    movements: pd.DataFrame = no_rows(MOVEMENT_COLUMNS)  # kind is "saccade" or "blink"
