"""The JSON files of COCO-Search18 and COCO-Freeview."""

from pathlib import Path

import numpy as np
import pandas as pd

from workbench.io.files import read_json

SIZE = (1680, 1050)  # the screen, to which their pictures are padded


def read_rows(path: Path, encoding: str) -> pd.DataFrame:
    """One row a fixation. Each of the file's records is a trial."""
    records = read_json(path, encoding)
    try:
        return _as_rows(pd.DataFrame(records))
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(
            f"{path.name} is not a list of trials with name, subject, X and Y, as COCO-Search18's "
            f"files are ({type(error).__name__}: {error}). Check the file."
        ) from error


def _as_rows(trials: pd.DataFrame) -> pd.DataFrame:
    lengths = trials["X"].map(len).to_numpy()
    per_fixation = {"x": trials.pop("X"), "y": trials.pop("Y")}
    if "T" in trials:
        per_fixation["duration"] = trials.pop("T")
    trials = trials.drop(columns=["bbox", "length"], errors="ignore").map(_as_one_cell)
    trials["image"] = trials.pop("name")
    trials["trial"] = trials.index + 1
    rows = trials.loc[trials.index.repeat(lengths)].reset_index(drop=True)
    for name, lists in per_fixation.items():
        rows[name] = np.concatenate(list(map(_with_length, lists, lengths)))
    return rows


def _as_one_cell(value: object) -> object:
    return str(value) if isinstance(value, list | dict) else value


def _with_length(values: list[float], length: int) -> np.ndarray:
    """Cut short, or filled up with NaN. Some trials list fewer durations than positions."""
    missing = [np.nan] * (length - len(values))
    return np.array([*values[:length], *missing], float)
