"""Find the first fixations that the procedure put in place, and not the observer.

Each function takes the fixations' `x` and `y` in degrees from their image's centre, their `image`
numbers, and whether each `is_first` in its trial.
"""

import numpy as np

from workbench import stats
from workbench.io import runs

CROSS_RADIUS = 2.0  # degrees within which first fixations typically are, if there was a cross
_RADIUS_PER_IMAGE = 0.15  # degrees; the radius is smaller in a study of few images
_LATER_RATIO = 3  # later fixations are typically at least this many times as far away
_STRAY_RADIUS = 3 * CROSS_RADIUS  # a first fixation beyond this had already left the cross
_FEWEST_TRIALS = 5
_FEWEST_TIES = 3


def forced_starts(
    x: np.ndarray, y: np.ndarray, image: np.ndarray, is_first: np.ndarray
) -> np.ndarray:
    """Whether each fixation is a forced start."""
    if is_first.all() or not is_first.any():
        return np.zeros(len(image), bool)
    return _on_a_cross(x, y, image, is_first) | _at_a_written_start(x, y, image, is_first)


def _on_a_cross(
    x: np.ndarray, y: np.ndarray, image: np.ndarray, is_first: np.ndarray
) -> np.ndarray:
    """On three quarters of the images first fixations are near one place, and later ones are not."""
    across = x - np.median(x[is_first])
    down = y - np.median(y[is_first])
    first = np.hypot(across[is_first], down[is_first])
    by_image = stats.group_medians(first, image[is_first], image.max() + 1)
    first_by_image = by_image[~np.isnan(by_image)]
    spread = np.quantile(first_by_image, 0.75)
    # Among a few images a central face can do the same, so these need a tighter cluster.
    radius = min(CROSS_RADIUS, _RADIUS_PER_IMAGE * (len(first_by_image) + 1))
    is_on_cross = np.zeros(len(image), bool)
    if len(first) >= _FEWEST_TRIALS and spread < radius:
        later = np.median(np.hypot(across[~is_first], down[~is_first]))
        is_on_cross[is_first] = (first < _STRAY_RADIUS) & (spread < later / _LATER_RATIO)
    return is_on_cross


def _at_a_written_start(
    x: np.ndarray, y: np.ndarray, image: np.ndarray, is_first: np.ndarray
) -> np.ndarray:
    """A quarter of an image's trials start at the very same point, which no eye does."""
    place = runs.numbered([image[is_first], x[is_first], y[is_first]])
    ties = np.bincount(place)[place]
    trials = np.bincount(image[is_first])[image[is_first]]
    is_written = np.zeros(len(image), bool)
    is_written[is_first] = (ties >= _FEWEST_TIES) & (ties >= trials / 4)
    return is_written
