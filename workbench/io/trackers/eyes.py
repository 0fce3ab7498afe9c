"""Eyes."""

import numpy as np
import pandas as pd


def one_eye(eyes: dict[str, np.ndarray], eye: str | None) -> np.ndarray:
    """One (sample, 3) array of x, y and pupil from those of "left", "right" and the tracker's "both"."""
    for values in eyes.values():
        x, y = values[:, 0], values[:, 1]
        # Trackers write a lost sample as (0, 0), (-1, -1), or minus the screen's size.
        suspect = np.flatnonzero((x <= 0) & (y <= 0))
        at = values[suspect, :2]
        coded = (
            (at == 0).all(axis=1)
            | (at == -1).all(axis=1)
            | ((at < -100) & (at % 1 == 0)).all(axis=1)
        )
        values[suspect[coded]] = np.nan
        values[~np.isfinite(x + y)] = np.nan
        values[values[:, 2] <= 0, 2] = np.nan
    seen = {
        name: values for name, values in eyes.items() if not np.isnan(values[:, 0]).all()
    } or eyes
    if eye is not None:
        if eye not in seen:
            raise ValueError(f"The file has no samples of the {eye} eye. Leave out eye=.")
        return seen[eye]
    if "both" in seen or len(seen) == 1:
        return seen.get("both", next(iter(seen.values())))
    # Where one eye is lost, the other is shifted by their recent disparity, or the mean would jump.
    left, right = seen["left"], seen["right"]
    mean = (left + right) / 2
    if (single := np.isnan(left[:, 0]) != np.isnan(right[:, 0])).any():
        half = (
            pd.DataFrame((right - left) / 2)
            .rolling(25, 1)
            .mean()
            .ffill()
            .bfill()
            .fillna(0)
            .to_numpy()
        )
        mean[single] = np.fmax(left + half, right - half)[single]
    return mean
