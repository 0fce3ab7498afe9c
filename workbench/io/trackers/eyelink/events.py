"""An ASC file's EFIX, ESACC and EBLINK lines as tables."""

import numpy as np
import pandas as pd

from workbench.io.trackers.eyelink.lines import Lines
from workbench.io.trackers.recording import EVENT_COLUMNS, MOVEMENT_COLUMNS

_TYPES = {"trial": int, "kind": object, "eye": object}  # the other columns are floats


def fixations_of(lines: Lines) -> pd.DataFrame:
    """The fixations, with their mean pupil size."""
    fixations = _as_columns(lines.fixations, [*EVENT_COLUMNS, "pupil"])
    fixations["pupil"][fixations["pupil"] <= 0] = np.nan
    return pd.DataFrame(fixations)


def movements_of(lines: Lines) -> pd.DataFrame:
    """The saccades and blinks. EyeLink wraps each blink in a saccade, which is left out."""
    columns = _as_columns(lines.movements, MOVEMENT_COLUMNS)
    movements = pd.DataFrame(columns)[np.isfinite(columns["onset"] + columns["duration"])]
    if "blink" not in columns["kind"]:
        return movements
    # An event is written when it ends, so a wrapper is its eye's next line after the blink.
    previous = movements.groupby(["trial", "eye"])[["kind", "onset", "duration"]].shift()
    overlaps = previous["onset"] + previous["duration"] > movements["onset"]
    is_wrapper = (movements["kind"] == "saccade") & (previous["kind"] == "blink") & overlaps
    return movements[~is_wrapper]


def _as_columns(rows: list[tuple], columns: list[str]) -> dict[str, np.ndarray]:
    cells = np.array(rows, object).reshape(-1, len(columns))
    typed = zip(columns, cells.T, strict=True)
    return {name: own.astype(_TYPES.get(name, float)) for name, own in typed}
