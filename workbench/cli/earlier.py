"""Recognise what the commands wrote before, in this version or an older one."""

import csv
import json
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.store.manifest import MARK, read_attributes

_METRICS = {"auc", "sauc", "nss", "cc", "sim", "kl", "log_likelihood", "information_gain"}
_IN_BITS = {str(name) for name, (_, units) in schema.MEANINGS.items() if units == schema.BITS}
_FIT = {"log_likelihood", "bandwidth", "pilot_bandwidth", "alpha", "n_fixations", "n_subjects"}
_FIXATIONS = {"x", "y", "onset", "duration", "trial"}
_DETECTED = {"pupil", "trial_duration", "clock_origin"}
_EVENTS = {"trial", "event", *schema.EVENT_MEANINGS} - {"pupil"}
_WEIGHTS = {f"weight_{name}" for name in ("kde", "uniform", "center_bias", "model")}
_OF_IMAGES = {
    "width",
    "height",
    "px_per_degree",
    "video",
    "frame",
    "time",
    "fps",
    "simulated",
    "aligned",
    "screen_side",
}
_LONGEST_HEADER = 100_000_000  # bytes; safetensors allows no more


class Columns(NamedTuple):
    """The columns that a table may have."""

    numbers: set[str]
    others: set[str]


# What a command writes under one option or another, or in an older version.
_COLUMNS = {
    "fit": Columns(
        numbers=_FIT | _WEIGHTS | {"tilt", "log_likelihood_without_model"},
        others={"image", "reason"},
    ),
    "scores": Columns(
        numbers=_METRICS | _IN_BITS | {"explained", "explained_without_model", "n_fixations"},
        others={"image", "model", "subject"},
    ),
    "detection": Columns(
        numbers=_FIXATIONS | _DETECTED | {"order", "fixation", "trial_start"},
        others={"image", "subject", "label", "trial_label"},
    ),
    "events": Columns(
        numbers=(_EVENTS - {"kind"}) | _DETECTED | {"trial_number"},
        others={"kind", "image", "subject", "trial_label"},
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
    if "method" in attributes and names >= _EVENTS - {"event"}:  # a dimension without labels
        return "events"
    if "method" in attributes and names >= _FIXATIONS:
        return "detection"
    return None


def _kind_of_header(columns: set[str]) -> str | None:
    if columns >= _FIT | {"image", "reason"}:
        return "fit"
    if _are_scores(columns):
        return "scores"
    if columns >= _EVENTS and "clock_origin" in columns:
        return "events"
    # A user's own table of fixations has x, y and times too, but not the detector's bookkeeping.
    is_older = {"order", "trial_label", "trial_start", "width", "px_per_degree"} <= columns
    if columns >= _FIXATIONS and ("clock_origin" in columns or is_older):
        return "detection"
    return None


def possible_columns(kind: str, data: xr.Dataset) -> Columns:
    """Every column that the input could give a result, so that others are refused before the work."""
    owner = "trial" if kind in ("detection", "events") else "image"
    names = {str(name) for name, one in data.variables.items() if set(one.dims) <= {owner}}
    if kind == "detection":  # a trial's variable is renamed if a study has its own use for the name
        names |= {f"trial_{name}" for name in names}
    if kind == "events":
        names |= {f"{name}_column" for name in names}
    # A variable that the workbench defines may yet be a result, which only the work will show.
    return Columns(numbers=set(), others=names | set(map(str, schema.MEANINGS)))


def columns_of(table: pd.DataFrame) -> Columns:
    """The columns of the table that this run is about to write."""
    numbers = set(map(str, table.select_dtypes("number")))
    return Columns(numbers, set(map(str, table)) - numbers)


def is_table(path: Path, kind: str, of_this_run: Columns) -> bool:
    """Whether a file is a table of this kind, to which nobody has added a column or a note."""
    usual = _COLUMNS[kind]
    numbers = usual.numbers | of_this_run.numbers
    known = usual.numbers | usual.others | _OF_IMAGES | of_this_run.numbers | of_this_run.others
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
    except ValueError, csv.Error:  # not UTF-8, a row of another length, or words among numbers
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
        except ValueError, KeyError, TypeError:  # not such a file
            return None
    return None
