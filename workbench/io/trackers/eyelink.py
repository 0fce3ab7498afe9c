"""EyeLink's ASC files."""

import re
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from workbench.io.files import read_bytes
from workbench.io.tables.columns import FIXATION_SPELLINGS
from workbench.io.trackers.clocks import spread_repeats
from workbench.io.trackers.eyes import one_eye
from workbench.io.trackers.recording import EVENT_COLUMNS, Recording
from workbench.runtime.compiling import compiled

_FIELDS = 7  # time, then x, y and pupil of up to two eyes
_LATE = 100  # ms into a recording, after which a new picture starts a new trial
_IMGLOAD = re.compile(r"!V IMGLOAD (\w+) +(.*?\.\w+)((?: +-?[\d.]+)*)\s*$")


@compiled
def _scan(text: np.ndarray, samples: np.ndarray, others: np.ndarray) -> tuple[int, int]:
    """Parse the sample lines, and note each other line's start, end and the samples before it."""
    at = count = notes = 0
    while at < len(text):
        start = at
        is_sample = 48 <= text[at] <= 57
        for field in range(_FIELDS * is_sample):
            while text[at] == 32 or text[at] == 9:
                at += 1
            sign, value, scale, digits, point = 1.0, 0.0, 1.0, 0, False
            while text[at] > 32:
                if 48 <= text[at] <= 57:
                    value, digits = value * 10 + (text[at] - 48), digits + 1
                    scale *= 10 if point else 1
                elif text[at] == 46 or text[at] == 44:
                    point = True
                else:
                    sign = -1.0 if text[at] == 45 and not digits else np.nan
                at += 1
            samples[count, field] = sign * value / scale if digits else np.nan
        while text[at] != 10 and text[at] != 13:
            at += 1
        if is_sample and not np.isnan(samples[count, 0]):
            count += 1
        elif text[start] == 69 or text[start] == 77 or text[start] == 83:  # E, M or S
            others[notes, 0], others[notes, 1], others[notes, 2] = start, at, count
            notes += 1
        at += 1
    return count, notes


def _number(word: str) -> float:
    return float(word.replace(",", ".")) if re.fullmatch(r"-?\d+[.,]?\d*", word) else np.nan


def read_asc(path: Path, eye: str | None, start_message: str | None) -> Recording:
    """Each START begins a trial, as does a later TRIALID, picture or `start_message` within it."""
    content = read_bytes(path).removeprefix(b"\xef\xbb\xbf") + b"\n"
    lines = content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n")
    if lines > 2**20 + len(content) // 8:
        raise ValueError(f"{path.name} is nearly all line breaks. Convert the EDF file again.")
    raw, others = np.empty((lines, _FIELDS)), np.empty((lines, 3), np.int64)
    count, notes = _scan(np.frombuffer(content, np.uint8), raw, others)
    reader = _Messages(raw[:count, 0], start_message)
    for start, end, before in others[:notes].tolist():
        reader.read(content[start:end].decode(errors="replace"), before)
    if not reader.trials:
        raise ValueError(f"{path.name} has no START line. Convert the EDF file with edf2asc.")

    trials = pd.DataFrame(reader.trials)
    edges = np.append(trials.pop("first"), count)
    if eye is not None and not any(eye in names for names in trials["eyes"]):
        raise ValueError(f"{path.name} has no samples of the {eye} eye. Leave out eye=.")
    values = np.full((count, 3), np.nan)
    for names, first, end in zip(trials.pop("eyes"), edges, edges[1:], strict=False):
        eyes = {
            name: raw[first:end, 1 + 3 * n : 4 + 3 * n]
            for n, name in enumerate(names[:2])
            if eye in (None, name)
        }
        values[first:end] = one_eye(eyes, None) if eyes else np.nan
    samples = pd.DataFrame(values[edges[0] :], columns=["x", "y", "pupil"])
    samples["trial"] = np.repeat(np.arange(len(trials)), np.diff(edges))
    samples["time"] = spread_repeats(raw[edges[0] : count, 0])
    fixations = pd.DataFrame(reader.fixations, columns=EVENT_COLUMNS)
    return Recording("EyeLink ASC", trials, samples, fixations, reader.screen)


class _Messages:
    """Follows the lines between the samples."""

    def __init__(self, times: np.ndarray, start_message: str | None) -> None:
        self.trials: list[dict[str, Any]] = []
        self.fixations: list[tuple] = []
        self.screen: tuple[float, float] | None = None
        self._times, self._start_message = times, start_message
        self._recording = False
        self._about: dict[
            str, Any
        ] = {}  # the trial that messages now describe; it may be yet to start

    def _begin(self, first: int, eyes: list[str]) -> None:
        if "first" in self._about:
            self._about = {}
        self._about.update(first=first, eyes=eyes)
        self.trials.append(self._about)

    def _split(self, first: int, keeps: tuple[str, ...]) -> None:
        """Start a new trial here, unless the current one has only just begun."""
        if self._recording and first > self._about["first"]:
            old = self._about
            if self._times[first - 1] - self._times[old["first"]] > _LATE:
                self._begin(first, old["eyes"])
                self._about.update({key: old[key] for key in keeps if key in old})

    def read(self, line: str, before: int) -> None:
        kind, *words = line.split()
        eyes = [word.lower() for word in words if word in ("LEFT", "RIGHT")]
        if kind == "START":
            self._begin(before, eyes or ["left"])
            self._recording = True
        elif kind == "SAMPLES" and self._recording:
            if "GAZE" not in words:
                raise ValueError(
                    "The samples are not screen positions. Convert again with edf2asc -sg."
                )
            self._about["eyes"] = eyes or self._about["eyes"]
        elif kind == "END":
            self._recording = False
            if len(words) > 2 and words[-3] == "RES" and _number(words[-1]) > 0:
                self._about["px_per_degree"] = (_number(words[-2]) + _number(words[-1])) / 2
        elif kind == "EFIX" and len(words) > 5 and self.trials:
            onset, _, duration, x, y = map(_number, words[1:6])
            self.fixations.append((len(self.trials) - 1, onset, duration, x, y, words[0]))
        elif kind == "MSG" and len(words) > 1:
            self._message(re.sub(r"^-?\d+ ", "", " ".join(words[1:])), before)

    def _message(self, text: str, before: int) -> None:
        words = text.replace("=", " ").split() or [""]
        if words[0] in ("DISPLAY_COORDS", "GAZE_COORDS") and len(words) == 5:
            left, top, right, bottom = map(_number, words[1:])
            # The last pixel is named, although some scripts write the size instead.
            self.screen = (right - left + 1) // 2 * 2, (bottom - top + 1) // 2 * 2
        elif words[0] == "TRIALID":
            if not self._recording:
                self._about = {}
            elif "label" in self._about:
                self._split(before, ())
            self._about["label"] = " ".join(words[1:])
        elif picture := _IMGLOAD.match(text):
            self._split(before, ("label",))
            place = list(map(_number, picture[3].split()))
            self._about |= {"image": PureWindowsPath(picture[2]).name, "anchor": picture[1].upper()}
            self._about |= zip(
                ("anchor_x", "anchor_y", "shown_width", "shown_height"), place, strict=False
            )
        elif words[:2] == ["!V", "TRIAL_VAR"] and len(words) > 3:
            is_image = FIXATION_SPELLINGS["image"].fullmatch(words[2].lower().replace("_", ""))
            self._about.setdefault("image" if is_image else f"var_{words[2]}", " ".join(words[3:]))
        elif self._start_message and self._start_message in text:
            earlier = self._about
            self._split(before, tuple(key for key in earlier if key not in ("first", "eyes")))
            if earlier is not self._about:
                earlier.pop("image", None)
