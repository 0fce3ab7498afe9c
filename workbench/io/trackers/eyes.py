"""One gaze position a sample, from the eyes that a tracker recorded.

An eye is an array with a row a sample, and the columns x, y and pupil.
"""

import numpy as np
import pandas as pd

from workbench.io.trackers.recording import ReadOptions

EYE_COLUMNS = ["x", "y", "pupil"]
EYES_AVERAGED = "The samples of the two eyes were averaged."
_DISPARITY_SAMPLES = 25


def one_eye(eyes: dict[str, np.ndarray], options: ReadOptions) -> np.ndarray:
    """The chosen eye, or else the tracker's own "both", or else the mean of "left" and "right".

    In the arrays that are passed, a sample that lacks x or y loses the rest too.
    """
    for values in eyes.values():
        x, y, pupil = values.T
        values[~np.isfinite(x + y)] = np.nan
        pupil[pupil <= 0] = np.nan
    tracked = {name: values for name, values in eyes.items() if not _is_lost(values).all()} or eyes
    if options.eye is not None:
        if options.eye not in tracked:
            raise ValueError(f"The file has no samples of the {options.eye} eye. Leave out eye=.")
        options.notes.state(f"Only the {options.eye} eye was used.")
        return tracked[options.eye]
    if "both" in tracked:
        return tracked["both"]
    if len(tracked) == 1:
        return next(iter(tracked.values()))
    options.notes.state(EYES_AVERAGED)
    return _mean_of_eyes(tracked["left"], tracked["right"])


def eye_letters(column: pd.Series) -> np.ndarray:
    """The letter L or R from cells such as "LEFT" or "Fixation R". Any other stays what it is."""
    codes, cells = pd.factorize(column)
    words = pd.Series([*cells, ""], dtype=object).astype(str).str.strip().str.upper()
    letters = words.str.extract(r"(?:^|[ _])([LR])(?:EFT|IGHT)?(?:[ _]?EYE)?$", expand=False)
    return letters.fillna(words).to_numpy(object)[codes]  # a missing cell has the code -1


def of_one_eye(
    eye: np.ndarray | pd.Categorical, viewing: np.ndarray, options: ReadOptions
) -> np.ndarray:
    """Which fixations to keep, as both eyes' would count each look twice.

    By default those of the left eye, in each viewing that has any. One without an eye is kept.
    """
    is_unknown = eye == ""
    if is_unknown.all() and len(eye):
        return is_unknown
    if options.eye is not None:
        is_kept = (eye == options.eye[0].upper()) | is_unknown
        if not is_kept.any():
            raise ValueError(f"There are no fixations of the {options.eye} eye. Leave out eye=.")
    else:
        rank, _ = pd.factorize(np.where(eye == "L", "", eye), sort=True)
        rank = pd.Series(rank).mask(is_unknown)
        is_kept = (rank == rank.groupby(viewing).transform("min")).to_numpy() | is_unknown
    sentence = f"Of two eyes the {options.eye or 'left'} was used, without the other's {{}}."
    options.notes.count(sentence, (~is_kept).sum(), "fixation")
    return is_kept


def _is_lost(values: np.ndarray) -> np.ndarray:
    return np.isnan(values[:, 0])


def _mean_of_eyes(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Where one eye is lost, the other is shifted by their recent disparity, or the mean would jump.

    With ``half = (right - left) / 2``, the mean is ``left + half``, and also ``right - half``.
    """
    mean = (left + right) / 2
    one_is_lost = _is_lost(left) != _is_lost(right)
    if one_is_lost.any():
        recent = pd.DataFrame((right - left) / 2).rolling(_DISPARITY_SAMPLES, min_periods=1).mean()
        half = recent.ffill().bfill().fillna(0).to_numpy()
        from_either = np.fmax(left + half, right - half)  # the one that is not NaN
        mean[one_is_lost] = from_either[one_is_lost]
    return mean
