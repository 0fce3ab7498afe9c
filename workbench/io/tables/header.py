"""Finding the header."""

from collections.abc import Callable, Sequence

MAX_TITLE_ROWS = 200
# How much a row looks like the header, and whether it is a tracker's, whose rows may be ragged.
HeaderScore = Callable[[Sequence[str]], tuple[int, bool]]
