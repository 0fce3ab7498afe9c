"""Recognise a table that `to_table` made of an aligned study."""

import pandas as pd

from workbench.io.notes import Notes
from workbench.io.variable_names import VARIABLE
from workbench.schema.positions import CORRECTIONS, PARTLY, SHIFTS

_COLUMN = f"{VARIABLE}aligned"


def with_alignment(fixations: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Take an aligned table's shifts for ours, and note its correction. Others stay as they are."""
    if _COLUMN not in fixations:
        return fixations
    kinds = set(
        fixations[_COLUMN].fillna("").unique()
    )  # it is blank in rows from a table without it
    shifts = {VARIABLE + name: name for name in SHIFTS}
    has_shifts = set(shifts) <= set(fixations)
    # A user's own condition may be called "aligned", and "offset" may be one of its levels.
    is_ours = kinds - {""} and kinds <= {*CORRECTIONS, PARTLY, ""}
    if not is_ours or not (has_shifts or "affine" in kinds):
        return fixations

    alignment = kinds.pop() if len(kinds) == 1 else PARTLY
    notes.attrs["aligned"] = alignment
    notes.state(f'By the column "aligned", the observers had been aligned ({alignment}).')
    fixations = fixations.drop(columns=_COLUMN)
    if not has_shifts:
        return fixations
    return fixations.rename(columns=shifts).fillna(dict.fromkeys(SHIFTS, 0.0))
