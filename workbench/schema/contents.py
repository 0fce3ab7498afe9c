"""How much data holds, and whether that is still what its history last said."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from workbench.schema import history
from workbench.schema.checks import over_images
from workbench.schema.padding import to_rows
from workbench.schema.positions import joining_sentence
from workbench.schema.ragged import count_filled
from workbench.schema.variables import FIXATION_DIMS

# What `history.study_contents` and `history.gaze_contents` write.
_PHRASE = re.compile(
    r"([\d,]+) (fixation|sample)s? of ([\d,]+) participants? (?:on|in) ([\d,]+) (?:image|trial)"
)
_KEPT = re.compile(r"A selection then kept ([\d,]+) ")


class Contents(NamedTuple):
    """The size of a study or of gaze."""

    noun: str  # "fixation" or "sample"
    points: int
    subjects: int
    showings: int  # a study's images, or the trials of gaze

    def __str__(self) -> str:
        words = history.gaze_contents if self.noun == "sample" else history.study_contents
        return words(self.points, self.subjects, self.showings)


def contents_of(data: xr.Dataset | xr.DataArray) -> Contents | None:
    """What a study, a fit or gaze holds. A result without fixations or samples gives None."""
    if not isinstance(data, xr.Dataset) or not {"image", "subject"} <= set(data.variables):
        return None
    if "time" in data and "sample" in data["time"].dims:
        return _of_gaze(over_images(data, "trial"))
    if "x" not in data.data_vars or "fixation" not in data.dims:
        return None
    if "trial" in data.coords and "fixation" not in data["subject"].dims:  # on no known picture
        return _of_trials(over_images(data, "trial"))
    study = over_images(data) if not data["image"].dims else data
    if set(study["x"].dims) != set(FIXATION_DIMS):
        return None
    if not study["x"].size:
        return Contents("fixation", 0, 0, 0)
    image, _, columns = to_rows(study, ["subject"])
    return Contents("fixation", len(image), _distinct(columns["subject"]), _distinct(image))


def _of_gaze(gaze: xr.Dataset) -> Contents:
    samples = count_filled(gaze.variables["time"])
    on_picture = gaze.variables["image"].values != ""
    if on_picture.any():
        samples = np.where(on_picture, samples, 0)
    subjects = gaze.variables["subject"].values[samples > 0]
    return Contents("sample", int(samples.sum()), _distinct(subjects), len(subjects))


def _of_trials(detected: xr.Dataset) -> Contents:
    fixations = count_filled(detected.variables["x"])
    subjects = _distinct(detected["subject"].values[fixations > 0])
    images = _distinct(detected["image"].values[fixations > 0])
    return Contents("fixation", int(fixations.sum()), subjects, images)


def _distinct(labels: np.ndarray) -> int:
    return len(pd.unique(labels))


def last_stated(text: str) -> Contents | None:
    """The contents that a history mentions last, less any images or trials left out since."""
    phrases = list(_PHRASE.finditer(text))
    if not phrases:
        return None
    points, noun, subjects, showings = (part.replace(",", "") for part in phrases[-1].groups())
    for kept in _KEPT.findall(text, phrases[-1].end()):
        showings = kept.replace(",", "")
    return Contents(noun, int(points), int(subjects), int(showings))


def selection_sentence(text: str, data: xr.Dataset | xr.DataArray, held: Contents | None) -> str:
    """What the user's selection holds, or "" if the history `text` has it right.

    `held` is `contents_of(data)`.
    """
    return f"{joining_sentence(data)} {_counts_sentence(text, data, held)}".strip()


def _counts_sentence(text: str, data: xr.Dataset | xr.DataArray, held: Contents | None) -> str:
    stated = last_stated(text)
    if stated is None:
        return ""
    if held is not None:
        # Images and trials without data may have been counted, so their number proves no change.
        is_changed = held.noun == stated.noun and held.points != stated.points
        is_changed |= held.noun == stated.noun and held.subjects != stated.subjects
        return f"The data were then selected or edited, which left {held}." if is_changed else ""

    dim = "trial" if stated.noun == "sample" else "image"
    if dim not in data.coords or data[dim].dims not in ((), (dim,)):
        return ""
    count = data[dim].size
    if isinstance(data, xr.Dataset) and "n_fixations" in data and dim in data["n_fixations"].dims:
        count = data["n_fixations"].dropna(dim, how="all").sizes[dim]  # .where leaves blanks
    sentence = f"A selection then kept {history.counted(count, dim)}."
    return sentence if count < stated.showings else ""
