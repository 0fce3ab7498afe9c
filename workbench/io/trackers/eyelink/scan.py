"""Parse an ASC file's samples, which are nearly all of its lines, in one compiled pass."""

import codecs
from pathlib import Path
from typing import NamedTuple

import numpy as np

from workbench.io.files import read_bytes
from workbench.runtime.compiling import compiled

_FIELDS = 7  # time, then x, y and pupil of up to two eyes
_TAB, _LINE_FEED, _RETURN, _SPACE = b"\t\n\r "
_ZERO, _NINE, _POINT, _COMMA, _MINUS = b"09.,-"
_KEYWORD_INITIALS = tuple(b"EMS*")  # of events' ends, END, MSG, SAMPLES, START and the header


class Scan(NamedTuple):
    """An ASC file's lines, of two kinds."""

    time: np.ndarray
    eyes: tuple[np.ndarray, np.ndarray]  # x, y and pupil of the first and second eye on each line
    other_lines: list[tuple[str, int]]  # each one's text, and the number of samples before it


def scan(path: Path) -> Scan:
    """A file's samples as numbers, and the other lines that can matter as text."""
    content = read_bytes(path).removeprefix(codecs.BOM_UTF8) + b"\n"
    text = np.frombuffer(content, np.uint8)
    lines = _count_lines(text)
    # Each line reserves 80 bytes, so a file of empty lines could exhaust the memory.
    if lines > 2**20 + len(content) // 8:
        raise ValueError(f"{path.name} is nearly all line breaks. Convert the EDF file again.")
    samples = np.empty((lines, _FIELDS))
    places = np.empty((lines, 3), np.int64)
    sample_count, other_count = _scan_lines(text, samples, places)
    samples = samples[:sample_count]
    other_lines = [
        (content[start:end].decode(errors="replace"), samples_before)
        for start, end, samples_before in places[:other_count].tolist()
    ]
    return Scan(samples[:, 0], (samples[:, 1:4], samples[:, 4:7]), other_lines)


@compiled
def _count_lines(text: np.ndarray) -> int:
    """A line ends in a line feed, a return, or both. The last ends in a line feed."""
    count = 1
    for at in range(len(text) - 1):
        count += (text[at] == _LINE_FEED) | ((text[at] == _RETURN) & (text[at + 1] != _LINE_FEED))
    return count


@compiled
def _scan_lines(text: np.ndarray, samples: np.ndarray, places: np.ndarray) -> tuple[int, int]:
    """Fill `samples`, and `places` with each other line's start, end and the samples before it.

    `text` must end in a line break, at which every inner loop stops. Returns the rows filled.
    """
    at = 0
    sample_count = 0
    other_count = 0
    while at < len(text):
        start = at
        is_sample = _ZERO <= text[at] <= _NINE
        if is_sample:
            for field in range(_FIELDS):
                samples[sample_count, field], at = _next_number(text, at)
        while text[at] != _LINE_FEED and text[at] != _RETURN:
            at += 1
        if is_sample and not np.isnan(samples[sample_count, 0]):
            sample_count += 1
        elif text[start] in _KEYWORD_INITIALS:
            places[other_count] = (start, at, sample_count)
            other_count += 1
        at += 1
    return sample_count, other_count


@compiled
def _next_number(text: np.ndarray, at: int) -> tuple[float, int]:
    """The next word on the line as a number (NaN if it is not one), and where the word ends."""
    while text[at] == _SPACE or text[at] == _TAB:
        at += 1
    sign = 1.0
    digits = 0.0  # as one whole number: 12.5 is 125 / 10
    divisor = 1.0
    has_digits = False
    has_point = False
    while text[at] > _SPACE:
        character = text[at]
        if _ZERO <= character <= _NINE:
            digits = digits * 10 + (character - _ZERO)
            has_digits = True
            if has_point:
                divisor *= 10
        elif character in (_POINT, _COMMA):
            has_point = True
        elif character == _MINUS and not has_digits:
            sign = -1.0
        else:
            sign = np.nan
        at += 1
    return (sign * digits / divisor if has_digits else np.nan), at
