"""Follow the lines between an ASC file's samples: its blocks, events and messages."""

import re
from dataclasses import dataclass, field

import numpy as np

from workbench.io.trackers.recording import SACCADE_MEASURES, Message

# "MSG time offset text" tells of what happened at time - offset.
_MESSAGE = re.compile(r"(?P<time>\S+) (?:(?P<offset>-?\d+) )?(?P<text>.+)")
_NUMBER = re.compile(r"-?\d+[.,]?\d*")


@dataclass
class Block:
    """What was recorded from a START to its END."""

    start: float
    first_sample: int
    eyes: list[str]  # in the order of the samples' columns
    end: float = np.nan
    px_per_degree: float = np.nan


@dataclass
class Lines:
    """What the lines so far have said."""

    blocks: list[Block] = field(default_factory=list)
    fixations: list[tuple] = field(default_factory=list)  # EVENT_COLUMNS, and the pupil's size
    movements: list[tuple] = field(default_factory=list)  # MOVEMENT_COLUMNS
    messages: list[Message] = field(default_factory=list)
    screen: tuple[float, float] | None = None
    is_simulated: bool = False
    _is_recording: bool = False

    def read(self, line: str, samples_before: int) -> None:
        """Take in one line, which follows so many samples."""
        keyword, *words = line.split()
        if keyword == "START" and words:
            self.blocks.append(Block(_number(words[0]), samples_before, _eyes(words) or ["left"]))
            self._is_recording = True
        elif keyword == "SAMPLES" and self._is_recording:
            if "GAZE" not in words:
                raise ValueError(
                    "The samples are not screen positions. Convert again with edf2asc -sg."
                )
            self.blocks[-1].eyes = _eyes(words) or self.blocks[-1].eyes
        elif keyword == "END" and self._is_recording and words:
            self._end_block(words)
        elif keyword == "EFIX" and len(words) > 5 and self.blocks:
            onset, _end, duration, x, y = map(_number, words[1:6])
            pupil = _number(words[6]) if len(words) > 6 else np.nan
            self.fixations.append((len(self.blocks) - 1, onset, duration, x, y, words[0], pupil))
        elif keyword == "ESACC" and len(words) > 9 and self.blocks:
            self._add_movement("saccade", words, [_number(word) for word in words[4:10]])
        elif keyword == "EBLINK" and len(words) > 3 and self.blocks:
            self._add_movement("blink", words, [np.nan] * len(SACCADE_MEASURES))
        elif keyword == "MSG" and (match := _MESSAGE.fullmatch(" ".join(words))):
            self._read_message(_number(match["time"]) - int(match["offset"] or 0), match["text"])
        elif keyword == "**" and words and words[0].startswith("SIMULATED"):
            self.is_simulated = True

    def _add_movement(self, kind: str, words: list[str], measures: list[float]) -> None:
        onset, _end, duration = map(_number, words[1:4])
        self.movements.append((len(self.blocks) - 1, kind, words[0], onset, duration, *measures))

    def _end_block(self, words: list[str]) -> None:
        """An END line finishes with RES and the pixels per degree along x and y."""
        self._is_recording = False
        self.blocks[-1].end = _number(words[0])
        if len(words) > 2 and words[-3] == "RES":
            along_x, along_y = map(_number, words[-2:])
            if along_y > 0:
                self.blocks[-1].px_per_degree = (along_x + along_y) / 2

    def _read_message(self, time: float, text: str) -> None:
        words = text.replace("=", " ").split()
        if len(words) == 5 and words[0] in ("DISPLAY_COORDS", "GAZE_COORDS"):
            left, top, right, bottom = map(_number, words[1:])
            if right > left and bottom > top:
                self.screen = (_screen_side(left, right), _screen_side(top, bottom))
        elif not np.isnan(time):
            # An offset can date a message back into a block that has ended.
            is_late = bool(self.blocks) and self.blocks[-1].start <= time < self.blocks[-1].end
            is_inside = self._is_recording or is_late
            self.messages.append(Message(time, text, len(self.blocks) - 1, is_inside))


def _eyes(words: list[str]) -> list[str]:
    return [word.lower() for word in words if word in ("LEFT", "RIGHT")]


def _number(word: str) -> float:
    return float(word.replace(",", ".")) if _NUMBER.fullmatch(word) else np.nan


def _screen_side(first: float, last: float) -> float:
    """Some scripts write the size in place of the last pixel, so round down to an even number."""
    return (last - first + 1) // 2 * 2
