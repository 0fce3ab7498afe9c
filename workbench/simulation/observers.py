"""Simulated observers, who draw each fixation independently from a scene's true density."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.runtime import chunks
from workbench.simulation import scenes
from workbench.simulation.blobs import _observe, _paint


def simulate_study(
    images: int = 24,
    subjects: int = 12,
    fixations: int = 10,
    *,
    size: tuple[int, int] = (640, 480),
    seed: int = 0,
) -> xr.Dataset:
    """Simulate a free-viewing study on drawn scenes. The defaults give the demo dataset.

    Parameters
    ----------
    images, subjects
        How many there are. Every subject sees every image.
    fixations
        The number in each trial.
    size
        The pictures' width and height. The longer side is 30 degrees.
    seed
        The same seed gives the same scenes and fixations.

    Returns
    -------
    A study with ``attrs["simulated"]`` set. ``true_log_likelihood`` is each fixation's score under
    the density that it was drawn from, which no estimate can beat in expectation.
    """
    counts = {"images": images, "subjects": subjects, "fixations": fixations, "size": min(size)}
    for name, count in counts.items():
        if not isinstance(count, int | np.integer) or count < 1:
            raise ValueError(f"{name} must be a whole number of at least 1, not {count!r}.")
    if images * subjects * fixations > 5e7:
        raise ValueError("That is over the limit of 50 million fixations. Simulate fewer.")
    locations = [scenes.location(seed, index) for index in range(images)]
    shape = (images, subjects, fixations)
    drawn = np.stack([_observe(place, size, subjects * fixations) for place in locations], axis=1)
    duration = np.random.default_rng(seed).gamma(6, 40, shape).round()
    image, subject, order = np.indices(shape).reshape(3, -1)
    rows = {
        "x": drawn[0].ravel(),
        "y": drawn[1].ravel(),
        "subject": np.array([f"sim{n + 1:02d}" for n in range(subjects)], object)[subject],
        "trial": 1.0,
        "order": order + 1.0,
        "onset": ((duration + 35).cumsum(axis=-1) - duration - 35).ravel(),
        "duration": duration.ravel(),
        "true_log_likelihood": drawn[2].ravel(),
    }
    coords = {
        "image": pd.Index([f"simulated-{n + 1:02d}" for n in range(images)], dtype=object),
        "width": ("image", np.full(images, size[0])),
        "height": ("image", np.full(images, size[1])),
        "px_per_degree": ("image", np.full(images, max(size) / schema.ASSUMED_DEGREES)),
        "stimulus": ("image", np.array(locations, object)),
    }
    study = schema.from_rows(pd.DataFrame(rows), image, coords)
    return schema.finish(study, dataset="simulation", simulated=1, seed=seed)


def true_densities(study: xr.Dataset) -> xr.DataArray:
    """The densities that a simulated study's fixations were drawn from, over (image, y, x)."""
    images = schema.require(study, ("stimulus",), "a simulated study")
    locations = images["stimulus"].values
    if not all(location.startswith(scenes.SCHEME) for location in locations):
        raise ValueError("Only a study from simulate_study, or the demo, has a true density.")
    sizes = schema.image_sizes(images)
    painters = [partial(_paint, *image) for image in zip(locations, sizes, strict=True)]
    stack = chunks.lazy_maps(painters, schema.map_shape(images))
    maps = schema.as_maps(stack, images, "density", kind="density")
    return maps if "image" in study.dims else maps.squeeze("image")
