"""Mask pictures."""

from pathlib import Path

import numpy as np

from workbench.io.stimuli import open_picture


def read_mask(path: Path) -> np.ndarray:
    """A mask picture as booleans: set where it is brighter than half its brightest pixel."""
    with open_picture(path) as picture:
        colours = np.asarray(picture.convert("RGBA"))
    brightness = colours[..., :3].max(axis=2)
    opacity = colours[..., 3]
    values = np.minimum(brightness, opacity)  # what is transparent counts as dark
    return values > values.max() / 2
