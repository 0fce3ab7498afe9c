"""The names under which a user's variables and their levels are kept."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from workbench import schema
from workbench.io.tables.labels import two_spellings

# What a column's name starts with while it is the user's, so that it is not taken for one of ours.
VARIABLE = "variable: "
# A variable may not take a name that gaze, studies or fits use. These few are safe.
_FREE = {"fps", "rt", "soa", "slope", "contrast", "loss", "true_log_likelihood"}
_DIMS = ("image", "fixation", "fold", "component", "model", "sample", "event")
RESERVED = {*_DIMS, "is_first", *schema.MEANINGS} - _FREE
_OF_GAZE = {"time", "pupil", "label", "trial_number", "trial_start", "trial_end"}
# These come back from our own tables with the meaning that they had.
_OURS_TOO = """
    time pupil clock_origin trial_label trial_duration trial_loss trial_precision
    calibration_error validation_error validation_max_error drift_check_error
    offset_x offset_y offset_se estimated_error
""".split()
_MOST_LEVELS = 10  # a variable with more values, such as the words of a text, is no condition


def free_name(name: str, taken: Collection[object]) -> str:
    """The name itself, or with "_column" added if it is ours or `taken`."""
    while name in taken or (name in RESERVED and name not in _OURS_TOO):
        name += "_column"
    return name


def spelling_warning(name: str, values: np.ndarray | pd.Categorical) -> str:
    """A sentence if one level of a variable seems to be spelled in two ways, or else ""."""
    levels = pd.unique(values) if values.dtype.kind == "O" else ()
    if len(levels) > _MOST_LEVELS or not (twins := two_spellings(levels)):
        return ""
    return f"The variable {name.removeprefix(VARIABLE)} has both {twins}, which were kept apart."


def with_own_names(table: pd.DataFrame, *, is_gaze: bool = True) -> pd.DataFrame:
    """The table with its variables under their own names, as far as those are free."""
    taken = set(table.columns) | (_OF_GAZE if is_gaze else set())
    names = {}
    for column in table:
        if column.startswith(VARIABLE):
            names[column] = free_name(column.removeprefix(VARIABLE), taken)
            taken.add(names[column])
    return table.rename(columns=names)
