"""Columns of text."""

import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd

FORMULA_START = r"[=+\-@\t\r]"


def as_labels(column: pd.Series) -> np.ndarray:
    """A column as text, "" where it is missing. Whole numbers lose their ".0"."""

    def label(value: object) -> str:
        whole = isinstance(value, float | np.floating) and float(value).is_integer()
        text = f"{value:.0f}" if whole else str(value).strip()
        return re.sub(f"^'(?={FORMULA_START})", "", text)  # undoes write_table's guard

    codes, values = pd.factorize(column)
    labels = [*map(label, values), ""]
    if column.name == "subject":
        labels = [normalize("NFC", name) for name in labels]
        _check_one_spelling(labels)
    return np.array(labels, dtype=object)[codes]


def as_flags(column: pd.Series) -> pd.Series:
    """A column of keywords in lower case. A table saved by pandas or Excel may say 1.0 for 1."""
    codes, labels = pd.factorize(as_labels(column))
    words = np.array([re.sub(r"[.,]0+$", "", label.lower()) for label in labels], dtype=object)
    return pd.Series(words[codes], column.index)


def _check_one_spelling(subjects: Sequence[str]) -> None:
    """One person read as two would predict their own held-out fixations."""
    first: dict[str, str] = {}
    for name in subjects:
        other = first.setdefault(normalize("NFKC", name).casefold().removesuffix("."), name)
        if other and name and other != name:
            raise ValueError(
                f"The subjects {other!r} and {name!r} differ only in spelling. Spell them alike if "
                "they are one person, and rename one if they are two."
            )
