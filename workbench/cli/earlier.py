"""Recognise what the commands wrote before, in this version or an older one."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from workbench import schema
from workbench.io.store.manifest import MARK, read_attributes

_METRICS = {"auc", "sauc", "nss", "cc", "sim", "kl", "log_likelihood", "information_gain"}
_IN_BITS = {str(name) for name, (_, units) in schema.MEANINGS.items() if units == schema.BITS}
_FIT = {"log_likelihood", "bandwidth", "pilot_bandwidth", "alpha", "n_fixations", "n_subjects"}
_FIXATIONS = {"x", "y", "onset", "duration", "trial"}
_WEIGHTS = {f"weight_{name}" for name in ("kde", "uniform", "center_bias", "model")}
_OF_IMAGES = {"width", "height", "px_per_degree", "video", "frame", "time", "fps", "simulated"}
_LONGEST_HEADER = 100_000_000  # bytes; safetensors allows no more


class _Columns(NamedTuple):
    """The columns that a kind of table may have."""

    numbers: set[str]
    others: set[str]


_COLUMNS = {
    "fit": _Columns(
        numbers=_FIT | _WEIGHTS | {"tilt", "log_likelihood_without_model"},
        others={"image", "reason"},
    ),
    "scores": _Columns(
        numbers=_METRICS | _IN_BITS | {"explained", "explained_without_model", "n_fixations"},
        others={"image", "model"},
    ),
    "detection": _Columns(
        numbers=_FIXATIONS | {"order", "fixation", "trial_start", "clock_origin"},
        others={"image", "subject", "label", "trial_label"},
    ),
}


def _are_scores(names: set[str]) -> bool:
    return {"model", "image", "n_fixations"} <= names and bool(names & _METRICS)


def kind_of_store(path: Path) -> str | None:
    """Which command's result a store holds. A damaged one is recognised too."""
    attributes = read_attributes(path)
    names = set(attributes[MARK]["variables"])
    if {"bandwidth", "component", "x", "y"} <= names:
        return "fit"
    if _are_scores(names):
        return "scores"
    if "method" in attributes and names >= _FIXATIONS:
        return "detection"
    return None


def _kind_of_header(columns: set[str]) -> str | None:
    if columns >= _FIT | {"image", "reason"}:
        return "fit"
    if _are_scores(columns):
        return "scores"
    # A user's own table of fixations has x, y and times too, but not the detector's bookkeeping.
    with_pictures = {"order", "trial_label", "trial_start"} <= columns
    without_pictures = {"fixation", "label", "clock_origin"} <= columns
    has_fixations = columns >= _FIXATIONS | {"width", "height", "px_per_degree"}
    if has_fixations and (with_pictures or without_pictures):
        return "detection"
    return None


def is_table(path: Path, kind: str, carried: Iterable[str]) -> bool:
    """Whether a file is a table of this kind, to which nobody has added a column or a note.

    `carried` names the input's own variables, which become columns of the result.
    """
    numbers, others = _COLUMNS[kind]
    known = numbers | others | _OF_IMAGES | set(carried)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = csv.reader(file)
            # write_table puts ' before a name that a spreadsheet would take for a formula.
            header = [name.removeprefix("'") for name in next(rows, [])]
            if _kind_of_header(set(header)) != kind or not set(header) <= known:
                return False
            for row in filter(None, rows):
                for name, cell in zip(header, row, strict=True):
                    if cell and name in numbers:
                        float(cell)  # raises for a note
    except (ValueError, csv.Error):  # not UTF-8, a row of another length, or words among numbers
        return False
    return True


def kind_of_weights(path: Path) -> str | None:
    """Which command wrote a .safetensors file, which starts with the length of its JSON header."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        try:
            header = json.loads(file.read(min(length, _LONGEST_HEADER)))
            notes = header["__metadata__"]
            if "unseen" in notes and "backbone" in notes:
                return "readout"
            if "gammas" in json.loads(notes["about"]):
                return "gaze-following model"
        except (ValueError, KeyError, TypeError):  # not such a file
            return None
    return None
