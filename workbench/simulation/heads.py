"""Drawn tabletops on which two heads each look at one of several things."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from workbench.simulation.scenes import random_for

SCHEME = "simulated://heads/"
SIDE = 224  # pixels
_HEADS = 2
_THINGS = 5
_LEAST_DISTANCE = 0.2  # between any two of them, in sides
_AIM_ERROR = np.radians(6)  # a head turns only roughly towards its target
_SKINS = ("#f6d2b5", "#e0ac84", "#b57b52")
_HAIR = "#3b2a20"
_EYE_ANGLE = 0.6  # radians to either side of the nose


class Layout(NamedTuple):
    """Places as rows of x and y, in fractions of the side."""

    heads: np.ndarray
    things: np.ndarray
    targets: np.ndarray  # the place of the thing that each head looks at
    random: np.random.Generator  # for the rest of this scene


def layout(location: str) -> Layout:
    """Lay out the scene that a location names."""
    random = random_for(location.removeprefix(SCHEME))
    places = np.empty((0, 2))
    while len(places) < _HEADS + _THINGS:
        place = random.uniform(0.09, 0.91, 2)
        dx, dy = (places - place).T
        if (np.hypot(dx, dy) > _LEAST_DISTANCE).all():
            places = np.vstack([places, place])
    heads, things = np.split(places, [_HEADS])
    targets = things[random.integers(_THINGS, size=_HEADS)]
    return Layout(heads, things, targets, random)


def draw(location: str) -> Image.Image:
    """Paint a scene from above."""
    heads, things, targets, random = layout(location)
    picture = Image.new("RGB", (SIDE, SIDE), _random_colour(random, 195, 240))
    canvas = ImageDraw.Draw(picture)
    for x, y in things * SIDE:
        radius = random.uniform(8, 13)
        colour = _random_colour(random, 20, 200)
        corners = int(random.integers(3, 7))
        rotation = random.uniform(0, 360)
        canvas.regular_polygon((x, y, radius), corners, rotation, colour)
    for head, (dx, dy) in zip(heads, targets - heads, strict=True):
        facing = np.arctan2(dy, dx) + random.normal(0, _AIM_ERROR)
        skin = _SKINS[random.integers(len(_SKINS))]
        _draw_head(canvas, head * SIDE, facing, skin)
    return picture


def _random_colour(random: np.random.Generator, low: int, high: int) -> tuple[int, ...]:
    return tuple(random.integers(low, high, 3).tolist())


def _draw_head(canvas: ImageDraw.ImageDraw, centre: np.ndarray, facing: float, skin: str) -> None:
    def disc(colour: str, distance: float, radius: float, angle: float = 0) -> None:
        direction = np.array([np.cos(facing + angle), np.sin(facing + angle)])
        canvas.circle((centre + distance * direction).tolist(), radius, colour)

    disc(_HAIR, distance=-3, radius=15)
    disc(skin, distance=3, radius=13)  # face
    disc(skin, distance=17, radius=4)  # nose
    for angle in (-_EYE_ANGLE, _EYE_ANGLE):
        disc("white", distance=10, radius=4, angle=angle)
        disc("black", distance=12, radius=2, angle=angle)
