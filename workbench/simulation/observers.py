"""Simulated observers, who draw each fixation independently from a scene's true density."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtr, ndtri

from workbench import schema
from workbench.runtime import chunks
from workbench.simulation import scenes

_CENTER_SHARE, _STRAY_SHARE = 0.1, 0.02
_JITTER = 0.008  # of the height: even a point is fixated with some scatter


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


def _blobs(location: str, size: tuple[int, int]) -> tuple[np.ndarray, ...]:
    """The true density: its Gaussians' shares, centres, spreads, and CDFs at the image's edges."""
    places = np.array(
        [
            (pull, thing.x, thing.y - lift * thing.size, np.hypot(spread * thing.size, _JITTER))
            for thing in scenes.scene_at(location).things
            for lift, spread, pull in scenes.ATTRACTION[thing.kind]
        ]
    )
    places[:, 0] *= (1 - _CENTER_SHARE - _STRAY_SHARE) / places[:, 0].sum()
    places = np.vstack([places, (_CENTER_SHARE, 0.5, 0.5, 0.2), (_STRAY_SHARE, 0.5, 0.5, 10)])
    centre, spread = places[:, 1:3] * size, places[:, 3:] * size[1]
    return places[:, 0], centre, spread, ndtr(-centre / spread), ndtr((size - centre) / spread)


def _profiles(blobs: tuple[np.ndarray, ...], axis: int, positions: np.ndarray) -> np.ndarray:
    """Each Gaussian's density along one axis, cut off at the image's edges."""
    _, centre, spread, low, high = blobs
    z = (positions - centre[:, [axis]]) / spread
    return np.exp(-0.5 * z**2) / (np.sqrt(2 * np.pi) * spread * (high - low)[:, [axis]])


def _observe(location: str, size: tuple[int, int], count: int) -> np.ndarray:
    blobs = share, centre, spread, low, high = _blobs(location, size)
    random = np.random.default_rng(list(location.encode()))
    blob = random.choice(len(share), count, p=share)
    x, y = (centre[blob] + spread[blob] * ndtri(random.uniform(low[blob], high[blob]))).T
    density = share @ (_profiles(blobs, 0, x) * _profiles(blobs, 1, y))
    return np.stack([x, y, np.log2(density * size[0] * size[1])])


def _paint(location: str, size: tuple[int, int], picture: np.ndarray) -> None:
    blobs, pixels = _blobs(location, size), schema.pixel_coords(*size)
    density = (_profiles(blobs, 1, pixels["y"]).T * blobs[0]) @ _profiles(blobs, 0, pixels["x"])
    schema.image_area(picture, *size)[:] = density / density.sum()
