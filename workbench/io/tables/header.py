"""How a table's header is told from the title rows above it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

MAX_TITLE_ROWS = 200


class HeaderScore(NamedTuple):
    """How much a row looks like the header. Scores compare as tuples, and the highest wins."""

    matches: int  # how many of its cells are names that the reader knows
    allows_ragged_rows: bool = False  # trackers write messages of any width between their rows


# From a row's cells to the fields of a HeaderScore.
ScoreHeader = Callable[[Sequence[str]], tuple[int, bool]]
