"""The Dataset of samples. A sample is one person in one picture, and where they look.

``eye`` is over (sample, axis). ``gaze`` is over (sample, annotator, axis), padded with NaN. Both
are (x, y) as shares of the picture's width and height, from its top left corner.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from workbench import schema


def as_samples(
    images: Sequence[str], locations: Sequence[str], eyes: Any, gazes: Sequence[Any], **attrs: Any
) -> xr.Dataset:
    """From each sample's image name, picture location, eye, and any number of gaze points."""
    most_annotators = max(len(points) for points in gazes)
    gaze = np.full((len(images), max(most_annotators, 1), 2), np.nan)
    for padded, points in zip(gaze, gazes, strict=True):
        padded[: len(points)] = np.reshape(points, (-1, 2))
    variables = {
        "eye": (("sample", "axis"), np.array(eyes, float)),
        "gaze": (("sample", "annotator", "axis"), gaze),
    }
    coords = {
        "image": ("sample", np.array(images, object)),
        "stimulus": ("sample", np.array(locations, object)),
        "axis": ["x", "y"],
    }
    return schema.finish(xr.Dataset(variables, coords), **attrs)


def require_samples(samples: object) -> xr.Dataset:
    """Check that these are annotations or heads. A single one gets its dimension back."""
    if not isinstance(samples, xr.Dataset) or "eye" not in samples or not samples["eye"].size:
        raise ValueError("Expected samples from following.read_annotations, heads or simulate.")
    if "sample" in samples.dims:
        return samples
    coords = {name: ("sample", samples[name].values[None]) for name in ("image", "stimulus")}
    return samples.expand_dims("sample").assign_coords(coords)
