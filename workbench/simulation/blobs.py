"""A scene's true fixation density: a mixture of round Gaussians, each cut off at the image's edges.

    p(x, y) = sum over blobs k of share_k * profile_k(x) * profile_k(y)

A profile is a normal density divided by its mass inside the image.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from workbench.simulation import scenes

_X = 0
_Y = 1
# Spreads are fractions of the picture's height.
_CENTER_SHARE = 0.1
_CENTER_SPREAD = 0.2
_STRAY_SHARE = 0.02
_STRAY_SPREAD = 10  # so wide that it is all but uniform
_JITTER = 0.008  # even a point is fixated with some scatter


class Blobs(NamedTuple):
    """The Gaussians, a row each, in pixels."""

    share: np.ndarray  # summing to 1
    centre: np.ndarray  # (blob, axis)
    spread: np.ndarray  # (blob, 1): the standard deviation
    cdf_at_start: np.ndarray  # (blob, axis): at the image's left and top edges
    cdf_at_end: np.ndarray  # (blob, axis): at its right and bottom edges


def of_scene(location: str, size: tuple[int, int]) -> Blobs:
    """A blob for each place that attracts the eye, one for the centre bias, and one for strays."""
    pulls = []
    centres = []
    spreads = []
    for thing in scenes.scene_at(location).things:
        for spot in scenes.ATTRACTION[thing.kind]:
            pulls.append(spot.pull)
            centres.append((thing.x, thing.y - spot.above_centre * thing.size))
            spreads.append(np.hypot(spot.spread * thing.size, _JITTER))
    share_per_pull = (1 - _CENTER_SHARE - _STRAY_SHARE) / np.sum(pulls)
    share = np.append(np.array(pulls) * share_per_pull, [_CENTER_SHARE, _STRAY_SHARE])

    _, height = size
    middle = (0.5, 0.5)
    centre = np.array([*centres, middle, middle]) * size
    spread = np.array([*spreads, _CENTER_SPREAD, _STRAY_SPREAD])[:, None] * height
    return Blobs(share, centre, spread, ndtr(-centre / spread), ndtr((size - centre) / spread))


def sample(blobs: Blobs, count: int, random: np.random.Generator) -> np.ndarray:
    """Draw independent points, over (point, axis), by inverting the chosen blobs' CDFs."""
    chosen = random.choice(len(blobs.share), count, p=blobs.share)
    cdf = random.uniform(blobs.cdf_at_start[chosen], blobs.cdf_at_end[chosen])
    return blobs.centre[chosen] + blobs.spread[chosen] * ndtri(cdf)


def density_at(blobs: Blobs, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The density per square pixel at each point."""
    return blobs.share @ (_profiles(blobs, _X, x) * _profiles(blobs, _Y, y))


def density_on_grid(blobs: Blobs, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The density per square pixel over (y, x)."""
    return (_profiles(blobs, _Y, y).T * blobs.share) @ _profiles(blobs, _X, x)


def _profiles(blobs: Blobs, axis: int, positions: np.ndarray) -> np.ndarray:
    """Each blob's density along one axis, over (blob, position)."""
    z = (positions - blobs.centre[:, [axis]]) / blobs.spread
    mass_inside = (blobs.cdf_at_end - blobs.cdf_at_start)[:, [axis]]
    return np.exp(-0.5 * z**2) / (np.sqrt(2 * np.pi) * blobs.spread * mass_inside)
