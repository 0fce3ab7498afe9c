"""A scene's true fixation density."""

import numpy as np
from scipy.special import ndtr, ndtri

from workbench import schema
from workbench.simulation import scenes

_CENTER_SHARE, _STRAY_SHARE = 0.1, 0.02
_JITTER = 0.008  # of the height: even a point is fixated with some scatter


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
