"""What a tracker recorded of its own accuracy, in degrees."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.io.runs import first_rows
from workbench.io.tables.units import unit_of, without_unit
from workbench.io.trackers.recording import Message, ReadOptions

COLUMNS = ("validation_error", "validation_max_error", "calibration_error", "drift_check_error")

# A procedure that was aborted, or a drift check that had to be repeated, names no eye and no error.
_EYE = r"[LR]+ (?P<eye>LEFT|RIGHT)\b"
_DEGREES = r"\d+(?:[.,]\d+)?"
_CALIBRATION = re.compile(rf"!CAL CALIBRATION \S+ {_EYE}(?! ABORTED)")
_VALIDATION = re.compile(
    rf"!CAL VALIDATION \S+ {_EYE} \w+ ERROR (?P<mean>{_DEGREES}) avg\. (?P<max>{_DEGREES}) max"
)
_DRIFT_CHECK = re.compile(rf"DRIFTCORRECT {_EYE} at \S+ ?\S* OFFSET (?P<error>{_DEGREES}) deg")
_TRIAL_END = "TRIAL_RESULT"

_OF_PRO_LAB = {
    "average validation accuracy": "validation_error",
    "average calibration accuracy": "calibration_error",
}


def from_messages(
    messages: Sequence[Message], eyes: Sequence[Sequence[str]], options: ReadOptions
) -> pd.DataFrame:
    """The validation and the drift check in force at the start of each of an EyeLink's blocks.

    `eyes` are those that each block recorded. A validation holds until the next calibration, and a
    drift check for one trial. A measure that no block has gets no column.
    """
    ahead: list[list[str]] = [[] for _ in range(len(eyes) + 1)]
    for message in messages:
        ahead[message.block + 1].append(message.text)
    blocks_are_trials = not any(message.text.startswith(_TRIAL_END) for message in messages)

    means: dict[str, float] = {}  # by eye, as are the next two
    maxima: dict[str, float] = {}
    drifts: dict[str, float] = {}
    rows = []
    for texts, recorded in zip(ahead[:-1], eyes, strict=True):
        if blocks_are_trials:
            drifts.clear()
        for text in texts:
            if text.startswith(_TRIAL_END):
                drifts.clear()
            elif match := _CALIBRATION.match(text):
                for errors in (means, maxima, drifts):
                    errors.pop(match["eye"], None)
            elif match := _VALIDATION.match(text):
                means[match["eye"]] = _number(match["mean"])
                maxima[match["eye"]] = _number(match["max"])
            elif match := _DRIFT_CHECK.match(text):
                drifts[match["eye"]] = _number(match["error"])
        read = _eyes_read(recorded, options)
        rows.append(
            {
                "validation_error": _mean([means[eye] for eye in read if eye in means]),
                "validation_max_error": max(
                    (maxima[eye] for eye in read if eye in maxima), default=np.nan
                ),
                "drift_check_error": _mean([drifts[eye] for eye in read if eye in drifts]),
            }
        )
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def _eyes_read(recorded: Sequence[str], options: ReadOptions) -> list[str]:
    """Of two eyes, samples are the mean, and the tracker's fixations are the left one's."""
    read = sorted(eye.upper() for eye in recorded if options.eye in (None, eye))
    return read if options.uses_samples else read[:1]


def _mean(errors: list[float]) -> float:
    # The file has two decimals. Without rounding, a mean that equals a limit could exceed it.
    return round(sum(errors) / len(errors), 3) if errors else np.nan


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def from_columns(table: pd.DataFrame, block: pd.Series) -> pd.DataFrame:
    """Tobii Pro Lab's accuracy for each block, from its first row. `block` is indexed by row."""
    firsts = block.iloc[first_rows(block.to_numpy())]
    found = pd.DataFrame(index=firsts.to_numpy())
    for name in table:
        role = _OF_PRO_LAB.get(without_unit(name).lower())
        if role and unit_of(name) == "degrees":
            # No error reaches 1,000 degrees, so a comma is the decimal mark.
            cells = table[name].loc[firsts.index].astype(str).str.replace(",", ".")
            found[role] = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    return found.dropna(axis=1, how="all")
