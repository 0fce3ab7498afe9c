"""Forced starts."""

import numpy as np
import pandas as pd

FORCED_START_DEGREES = 2.0


def _forced_starts(degrees: np.ndarray, image: np.ndarray, is_first: np.ndarray) -> np.ndarray:
    """Mark first fixations that the procedure put in place, given degrees from the image centre."""
    forced = np.zeros(len(image), bool)
    if is_first.all() or not is_first.any():
        return forced

    # A fixation cross: on most images first fixations are near one place, and later ones are not.
    distance = np.hypot(*(degrees - np.median(degrees[is_first], axis=0)).T)
    first = pd.Series(distance[is_first]).groupby(image[is_first]).median()
    later = np.median(distance[~is_first])
    # Among a few images a central face can do the same, so these need a tighter cluster.
    limit = min(FORCED_START_DEGREES, 0.15 * (len(first) + 1), later / 3)
    if is_first.sum() >= 5 and first.quantile(0.75) < limit:
        forced = is_first & (distance < 3 * FORCED_START_DEGREES)

    # A start point written into the data, which may differ between images.
    places = pd.DataFrame({"image": image, "x": degrees[:, 0], "y": degrees[:, 1]})[is_first]
    ties = places.groupby(["image", "x", "y"])["x"].transform("size").to_numpy()
    trials = np.bincount(image[is_first])[image[is_first]]
    forced[is_first] |= (ties >= 3) & (ties >= trials / 4)
    return forced
