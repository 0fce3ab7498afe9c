"""The JSON files of COCO-Search18 and COCO-Freeview."""

from pathlib import Path

import numpy as np
import pandas as pd

from workbench.io.files import read_json

# The screen, to which their pictures are padded, and the size to which scanpath models scale it.
_FRAMES = ((1680, 1050), (512, 320))
_NEAR_CENTRE = 0.05  # of the frame's sides
_MOST_STRAYS = 0.01  # the share of trials that may start at the other frame's centre by chance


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


def size_of(rows: pd.DataFrame) -> tuple[int, int]:
    """The frame that the coordinates refer to. The files do not say, but trials start at its centre.

    `rows` are those of `read_rows`, of one file or of several.
    """
    trials = rows[["image", "subject", "trial"]].astype(str)
    is_first = (trials != trials.shift()).any(axis=1).to_numpy()
    starts = rows.loc[is_first, ["x", "y"]].dropna()
    usual_start = starts.median().to_numpy()

    def is_central(position: np.ndarray, frame: tuple[int, int]) -> np.ndarray:
        return (np.abs(position / frame - 0.5) <= _NEAR_CENTRE).all(axis=-1)

    for frame, other in (_FRAMES, _FRAMES[::-1]):
        if not is_central(usual_start, frame):
            continue
        if is_central(starts.to_numpy(), other).mean() > _MOST_STRAYS:
            raise ValueError(
                "Some trials start at the centre of 1680x1050 pixels, and others at that of "
                "512x320. Read each kind apart or, if they do have one size, pass size=."
            )
        return frame
    x, y = usual_start
    raise ValueError(
        f"The trials start near ({x:.0f}, {y:.0f}), which is the centre of neither COCO-Search18's "
        "1680x1050 pixels nor the rescaled 512x320. Pass size=(width, height)."
    )


def _as_rows(trials: pd.DataFrame) -> pd.DataFrame:
    lengths = trials["X"].map(len).to_numpy()
    is_uneven = trials["Y"].map(len) != lengths
    if is_uneven.any():
        raise ValueError(f"X and Y differ in length in trial {is_uneven.argmax() + 1}")
    per_fixation = {"x": trials.pop("X"), "y": trials.pop("Y")}
    if "T" in trials:
        per_fixation["duration"] = trials.pop("T")
    trials = trials.drop(columns=["bbox", "length"], errors="ignore").map(_as_one_cell)
    trials["image"] = trials.pop("name")
    trials["trial"] = trials.index + 1
    rows = trials.loc[trials.index.repeat(lengths)].reset_index(drop=True)
    for name, lists in per_fixation.items():
        rows[name] = np.concatenate(list(map(_with_length, lists, lengths, strict=True)))
    return rows


def _as_one_cell(value: object) -> object:
    return str(value) if isinstance(value, list | dict) else value


def _with_length(values: list[float], length: int) -> np.ndarray:
    """Cut short, or filled up with NaN. Some trials list fewer durations than positions."""
    missing = [np.nan] * (length - len(values))
    return np.array([*values[:length], *missing], float)
