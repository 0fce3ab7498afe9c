"""The Dataset of samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from workbench import schema


def _samples(
    images: Sequence[str], places: Sequence[str], eyes: Any, gazes: Sequence[Any], **attrs: Any
) -> xr.Dataset:
    gaze = np.full((len(images), max(1, *map(len, gazes)), 2), np.nan)
    for own, points in zip(gaze, gazes, strict=True):
        own[: len(points)] = np.reshape(points, (-1, 2))
    variables = {
        "eye": (("sample", "axis"), np.array(eyes, float)),
        "gaze": (("sample", "annotator", "axis"), gaze),
    }
    coords = {
        "image": ("sample", np.array(images, object)),
        "stimulus": ("sample", np.array(places, object)),
        "axis": ["x", "y"],
    }
    return schema.finish(xr.Dataset(variables, coords), **attrs)


def require_samples(samples: object) -> xr.Dataset:
    """Check that these are annotations or heads."""
    if not isinstance(samples, xr.Dataset) or "eye" not in samples or not samples["eye"].size:
        raise ValueError("Expected samples from following.read_annotations, heads or simulate.")
    return (
        samples
        if "sample" in samples.dims
        else samples.expand_dims("sample").assign_coords(
            {name: ("sample", samples[name].values[None]) for name in ("image", "stimulus")}
        )
    )
