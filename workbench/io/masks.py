"""Mask pictures."""

from pathlib import Path

import numpy as np

from workbench.io.stimuli import open_picture


def read_mask(path: Path) -> np.ndarray:
    """A mask picture as booleans: set where it is brighter than half its brightest pixel."""
    with open_picture(path) as picture:
        colours = np.asarray(picture.convert("RGBA"))
    values = np.minimum(colours[..., :3].max(axis=2), colours[..., 3])
    return values > values.max() / 2
