"""Follow the lines between an ASC file's samples, which describe its trials and fixations."""

import re
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from workbench.io.tables.columns import FIXATION_SPELLINGS

_LATE = 100  # ms into a recording, after which a new picture starts a new trial
_OFFSET = re.compile(r"^-?\d+ ")  # may stand between a message's time and its text
_IMGLOAD = re.compile(r"!V IMGLOAD (?P<anchor>\w+) +(?P<file>.*?\.\w+)(?P<place>( +-?[\d.]+)*)\s*$")
_IMGLOAD_PLACE = ("anchor_x", "anchor_y", "shown_width", "shown_height")


@dataclass
class Trial:
    """A trial, which messages may describe before it starts and after it ends."""

    columns: dict[str, Any] = field(default_factory=dict)  # its row in `Recording.trials`
    first_sample: int = 0
    eyes: list[str] = field(default_factory=list)  # in the order of the samples' columns
    has_started: bool = False


class MessageReader:
    """Collects trials, fixations and the screen's size from lines that it is given in order."""

    def __init__(self, sample_times: np.ndarray, start_message: str | None) -> None:
        self.trials: list[Trial] = []
        self.fixations: list[tuple] = []  # EVENT_COLUMNS
        self.screen: tuple[float, float] | None = None
        self._sample_times = sample_times
        self._start_message = start_message
        self._is_recording = False
        self._trial = Trial()  # the one that messages now describe
        self._samples_before = 0

    def read(self, line: str, samples_before: int) -> None:
        """Take in one line, which follows so many samples."""
        self._samples_before = samples_before
        keyword, *words = line.split()
        if keyword == "START":
            self._start_trial(_eyes(words) or ["left"])
            self._is_recording = True
        elif keyword == "SAMPLES" and self._is_recording:
            if "GAZE" not in words:
                raise ValueError(
                    "The samples are not screen positions. Convert again with edf2asc -sg."
                )
            self._trial.eyes = _eyes(words) or self._trial.eyes
        elif keyword == "END":
            self._is_recording = False
            self._read_resolution(words)
        elif keyword == "EFIX" and len(words) > 5 and self.trials:
            eye = words[0]
            onset, _end, duration, x, y = map(_number, words[1:6])
            self.fixations.append((len(self.trials) - 1, onset, duration, x, y, eye))
        elif keyword == "MSG" and len(words) > 1:
            self._read_message(_OFFSET.sub("", " ".join(words[1:])))

    def _read_resolution(self, words: list[str]) -> None:
        """An END line finishes with RES and the pixels per degree along x and y."""
        if len(words) > 2 and words[-3] == "RES":
            along_x, along_y = map(_number, words[-2:])
            if along_y > 0:
                self._trial.columns["px_per_degree"] = (along_x + along_y) / 2

    def _read_message(self, text: str) -> None:
        words = text.replace("=", " ").split() or [""]
        if words[0] in ("DISPLAY_COORDS", "GAZE_COORDS") and len(words) == 5:
            left, top, right, bottom = map(_number, words[1:])
            self.screen = (_screen_side(left, right), _screen_side(top, bottom))
        elif words[0] == "TRIALID":
            self._read_trial_id(" ".join(words[1:]))
        elif picture := _IMGLOAD.match(text):
            self._read_picture(picture)
        elif words[:2] == ["!V", "TRIAL_VAR"] and len(words) > 3:
            self._read_variable(name=words[2], value=" ".join(words[3:]))
        elif self._start_message and self._start_message in text and self._is_under_way():
            earlier = self._trial
            self._split_trial(keep=list(earlier.columns))
            earlier.columns.pop("image", None)  # the picture appears only now

    def _read_trial_id(self, label: str) -> None:
        if not self._is_recording:
            self._trial = Trial()
        elif "label" in self._trial.columns and self._is_under_way():
            self._split_trial(keep=[])
        self._trial.columns["label"] = label

    def _read_picture(self, picture: re.Match[str]) -> None:
        if self._is_under_way():
            self._split_trial(keep=["label"])
        columns = self._trial.columns
        columns["image"] = PureWindowsPath(picture["file"]).name
        columns["anchor"] = picture["anchor"].upper()
        place = map(_number, picture["place"].split())  # may lack the size, or be empty
        columns.update(zip(_IMGLOAD_PLACE, place, strict=False))

    def _read_variable(self, name: str, value: str) -> None:
        names_picture = FIXATION_SPELLINGS["image"].fullmatch(name.lower().replace("_", ""))
        self._trial.columns.setdefault("image" if names_picture else f"var_{name}", value)

    def _is_under_way(self) -> bool:
        """Whether a trial is being recorded, and has not only just begun."""
        first = self._trial.first_sample
        if not self._is_recording or self._samples_before <= first:
            return False
        return self._sample_times[self._samples_before - 1] - self._sample_times[first] > _LATE

    def _start_trial(self, eyes: list[str]) -> None:
        if self._trial.has_started:
            self._trial = Trial()
        self._trial.has_started = True
        self._trial.first_sample = self._samples_before
        self._trial.eyes = eyes
        self.trials.append(self._trial)

    def _split_trial(self, keep: list[str]) -> None:
        """Start a new trial within a recording, with these columns of the one before."""
        earlier = self._trial
        self._start_trial(earlier.eyes)
        self._trial.columns = {key: earlier.columns[key] for key in keep if key in earlier.columns}


def _eyes(words: list[str]) -> list[str]:
    return [word.lower() for word in words if word in ("LEFT", "RIGHT")]


def _number(word: str) -> float:
    return float(word.replace(",", ".")) if re.fullmatch(r"-?\d+[.,]?\d*", word) else np.nan


def _screen_side(first: float, last: float) -> float:
    """Some scripts write the size in place of the last pixel, so round down to an even number."""
    return (last - first + 1) // 2 * 2
