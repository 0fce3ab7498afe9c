"""Columns that say yes or no, however they spell it."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from workbench.io.tables.labels import coded_flags
from workbench.io.tables.numbers import MISSING

# The last in each list are how Excel writes its truth values in other languages.
YES = ("1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar")
NO = ("0", "false", "f", "no", "n", "falsch", "faux", "falso", "onwaar")


def as_booleans(
    column: pd.Series,
    *,
    yes: Collection[str] = (),
    no: Collection[str] = (),
    blank: Collection[str] = (),
) -> np.ndarray:
    """A column as 1 for yes, 0 for no and NaN where it is blank. Any other word is an error.

    `yes`, `no` and `blank` are further words in lower case, which override the usual ones.
    """
    meanings = dict.fromkeys(YES, 1.0) | dict.fromkeys(NO, 0.0) | dict.fromkeys(MISSING, np.nan)
    meanings |= dict.fromkeys(yes, 1.0) | dict.fromkeys(no, 0.0) | dict.fromkeys(blank, np.nan)
    words = coded_flags(column)
    is_unknown = ~words.categories.isin(meanings)[words.codes]
    if is_unknown.any():
        first = is_unknown.argmax()
        cell = str(column.iloc[first]).strip()
        raise ValueError(
            f"{cell[:40]!r} in row {column.index[first]} of the column {column.name!r} is neither "
            "yes nor no. Write 1 or 0, or leave the cell empty."
        )
    return np.array([meanings[word] for word in words.categories])[words.codes]
