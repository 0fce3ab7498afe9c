"""Checksums that tie a fit to the fixations that made it. Knows no xarray.

Each image has its own, so that images can be selected and joined. They ignore the order of the
fixations and the names of images and subjects, which have no bearing on a fit. Stores hold them,
so their definition must never change.
"""

import numpy as np
import pandas as pd


def mix(*columns: np.ndarray) -> np.ndarray:
    """One 64-bit hash for each row of these columns of floats or hashes (SplitMix64's finaliser)."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        if column.dtype != np.uint64:
            # NaN and zero each have several bit patterns.
            column = (np.where(np.isnan(column), -1.0, column.astype(float)) + 0.0).view(np.uint64)
        state = state + column + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ state >> 30) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ state >> 27) * np.uint64(0x94D049BB133111EB)
        state ^= state >> 31
    return state


def add_up(hashes: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    """One hash for each group, whatever the order within it."""
    sums = np.zeros(groups, np.uint64)
    np.add.at(sums, group, hashes)
    return sums


def as_number(hashes: np.ndarray) -> np.ndarray:
    """Hashes as floats, which ``.where`` and joins keep exact."""
    return (hashes >> 12).astype(float)


def of_fixations(
    image: np.ndarray, subject: np.ndarray, position: np.ndarray, geometry: np.ndarray
) -> np.ndarray:
    """Each image's checksum of where people looked, and of which fixations were one person's.

    `image` and `subject` are each fixation's codes. `geometry` has a row of numbers an image.
    """
    subjects = subject.max(initial=0) + 1
    viewer, viewers = pd.factorize(image * subjects + subject)
    by_viewer = add_up(mix(*position.T), viewer, len(viewers))
    by_image = add_up(mix(by_viewer), viewers // subjects, len(geometry))
    return as_number(mix(by_image, *geometry.T))
