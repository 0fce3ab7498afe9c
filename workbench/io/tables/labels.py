"""Columns of text: labels, subjects and flags. Each distinct value is converted only once."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from workbench.io.tables import cells
from workbench.schema.padding import categorical

# A spreadsheet takes a cell that starts like this for a formula.
FORMULA_START = r"[=+\-@\t\r]"
_GUARD = re.compile(f"^'(?={FORMULA_START})")  # which write_table puts before such a cell
_BLANKS = pd.CategoricalDtype(pd.Index([""], dtype=object))


def as_labels(column: pd.Series) -> np.ndarray:
    """A column as text, "" where it is missing.

    Whole numbers lose their ".0", and accents have one encoding, whichever computer wrote them.
    """
    codes, labels = _converted(column, _label)
    return labels[codes]


def coded_labels(column: pd.Series) -> pd.Categorical:
    """As `as_labels`, for long columns: a small number a cell, and each label once."""
    return categorical(*_converted(column, _label))


def as_subjects(column: pd.Series) -> np.ndarray:
    """As `as_labels`, but one person read as two would predict their own held-out fixations."""
    return np.asarray(coded_subjects(column))


def coded_subjects(column: pd.Series) -> pd.Categorical:
    """As `as_subjects`, for long columns."""
    subjects = coded_labels(column)
    if twins := two_spellings(subjects.categories):
        raise ValueError(
            f"The subjects {twins} differ only in spelling. Spell them alike if they are one "
            "person, and rename one if they are two."
        )
    return subjects


def as_flags(column: pd.Series) -> pd.Series:
    """A column of keywords, plainly spelled. A table saved by pandas or Excel may say 1.0 for 1."""
    return pd.Series(np.asarray(coded_flags(column)), column.index)


def coded_flags(column: pd.Series) -> pd.Categorical:
    """As `as_flags`, for long columns."""
    return categorical(*_converted(column, as_flag))


def as_flag(cell: object) -> str:
    """One of the `as_flags`."""
    return re.sub(r"[.,]0+$", "", _plainly(_label(cell)))


def no_labels(rows: int) -> pd.Categorical:
    """A column of blanks, as `coded_labels` gives them."""
    return pd.Categorical.from_codes(np.zeros(rows, np.int8), dtype=_BLANKS, validate=False)


def is_among(column: pd.Series, keywords: Sequence[str]) -> np.ndarray:
    """Whether each cell is one of these keywords, which are in lower case."""
    codes, words = _converted(column, as_flag)
    return np.array([word in keywords for word in words])[codes]


def _converted(column: pd.Series, convert: Callable[[Any], str]) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's position among the distinct converted values, and those. One is always ""."""
    codes, values = cells.factorize(column)
    texts = np.array([*map(convert, values), ""], object)  # a missing cell has the code -1
    merged, labels = pd.factorize(texts)
    smallest = np.min_scalar_type(-len(labels) - 2)  # the type that pandas would convert them to
    return merged.astype(smallest).take(codes), labels


def _label(value: object) -> str:
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return f"{value:.0f}" if is_whole else _tidied(str(value))


@lru_cache(maxsize=2**14)  # the files of a folder have much the same labels
def _tidied(text: str) -> str:
    return _GUARD.sub("", normalize("NFC", text.strip()))


def _plainly(label: str) -> str:
    """In lower case, with ordinary spaces and letters, and without a period after its last word."""
    return re.sub(r"(?<=\w)\.$", "", normalize("NFKC", label).casefold())


def two_spellings(labels: Iterable[str]) -> str:
    """Such as "'old' and 'Old'", if two labels differ only in case, width or a final period."""
    first_spellings: dict[str, str] = {}
    for label in filter(None, labels):
        other = first_spellings.setdefault(_plainly(label), label)
        if other != label:
            return f"{other!r} and {label!r}"
    return ""
