"""The groups or conditions that a test compares."""

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.schema import history
from workbench.scoring.relabelling import MAX_LEVELS, Units


def levels_of(study: xr.Dataset, by: str) -> tuple[np.ndarray, pd.Index]:
    """Each fixation's level over (image, fixation), or -1 for none; and the levels' labels."""
    values = schema.values_of(study, by)
    is_real = study["x"].notnull().values
    level = np.full(is_real.shape, -1)
    level[is_real], labels = schema.categories(values[is_real], None)
    if by == "subject" or not 2 <= len(labels) <= MAX_LEVELS:
        found = ", ".join(map(repr, labels[:6])) + (" and more" if len(labels) > 6 else "")
        raise ValueError(
            f"{by} must name from two to {MAX_LEVELS} groups or conditions, but has {found}. Use "
            "another variable, or keep some of its values with study.where."
        )
    return level, labels


def levels_in_words(by: str, labels: pd.Index, units: Units) -> str:
    """Such as 'values "old" (9 participants) and "young" (8 participants) of "age"'."""
    counts = np.bincount(units.level, minlength=len(labels)).tolist()
    parts = [
        f"{history.named(label)} ({history.counted(count, 'participant')})"
        for label, count in zip(labels, counts, strict=True)
    ]
    return f"values {history.listed(parts)} of {history.named(by)}"
