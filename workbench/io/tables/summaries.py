"""Rows of totals and means, which would pass for one more subject or image."""

import re

import pandas as pd

SUMMARY_WORDS = frozenset(
    """
    total|grand total|subtotal|sum|count|n|mean|m|average|avg|median|mdn|mode|min|minimum|max|maximum
    |range|iqr|sd|s.d.|std|stdev|std dev|std. dev.|standard deviation|variance|se|sem|standard error
    |gesamt|summe|mittelwert|moyenne
""".replace("\n    ", "")
    .strip()
    .split("|")
)
_MAX_SUMMARY_ROWS = 20
_LONGEST_CODE = 2  # letters
_LETTER = re.compile(r"[^\W\d]")


def without_summary_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The table without the summaries under its data. ``attrs["summary_rows"]`` counts them."""
    last_rows = table.iloc[-_MAX_SUMMARY_ROWS:]
    words = {}
    for row, cells in zip(last_rows.index, last_rows.iloc[:, :2].to_numpy(), strict=True):
        # The word heads its row, though a running number may stand before it.
        place = next((n for n, cell in enumerate(cells) if _LETTER.search(cell)), None)
        if place is None or not is_summary_word(cells[place]):
            continue
        # A word that comes more than once is a real label.
        if (table.iloc[:, place] == cells[place]).sum() == 1:
            words[row] = cells[place]
    if len(words) == 1:
        words = {row: word for row, word in words.items() if not _is_data(last_rows, row, word)}
    if words:
        table = table.drop(list(words))
    table.attrs["summary_rows"] = len(words)
    return table


def _is_data(rows: pd.DataFrame, row: int, word: str) -> bool:
    """A lone "M" or "SD" in a row that is as full as the others is a sex, or initials."""
    filled = (rows != "").sum(axis=1)
    return len(word.strip()) <= _LONGEST_CODE and filled[row] >= filled[filled > 0].median()


def is_summary_word(label: str) -> bool:
    """Whether this is a word such as "Total" or "SD"."""
    return label.strip(" :").lower() in SUMMARY_WORDS
