"""Drawn tabletops on which two heads each look at one of several things."""

import numpy as np
from PIL import Image, ImageDraw

SCHEME = "simulated://heads/"
SIDE = 224
_HEADS, _THINGS, _APART = 2, 5, 0.2
_AIM = np.radians(6)  # a head turns only roughly towards its target


def layout(location: str) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.random.Generator]:
    """The heads' and things' places, each head's target, and the scene's further randomness."""
    random = np.random.default_rng(list(map(int, location.removeprefix(SCHEME).split("/"))))
    places = np.empty((0, 2))
    while len(places) < _HEADS + _THINGS:
        place = random.uniform(0.09, 0.91, 2)
        if (np.hypot(*(places - place).T) > _APART).all():
            places = np.vstack([places, place])
    return (
        places[:_HEADS],
        places[_HEADS:],
        places[_HEADS + random.integers(_THINGS, size=_HEADS)],
        random,
    )


def draw(location: str) -> Image.Image:
    """Paint a scene from above."""
    heads, things, targets, random = layout(location)
    picture = Image.new("RGB", (SIDE, SIDE), tuple(random.integers(195, 240, 3).tolist()))
    canvas = ImageDraw.Draw(picture)
    for thing in things:
        circle, colour = (
            (*thing * SIDE, random.uniform(8, 13)),
            tuple(random.integers(20, 200, 3).tolist()),
        )
        canvas.regular_polygon(circle, int(random.integers(3, 7)), random.uniform(0, 360), colour)
    for head, (dx, dy) in zip(heads, targets - heads, strict=True):
        facing = np.arctan2(dy, dx) + random.normal(0, _AIM)
        skin = ("#f6d2b5", "#e0ac84", "#b57b52")[random.integers(3)]
        parts: list[tuple] = [(0, -3, 15, "#3b2a20"), (0, 3, 13, skin), (0, 17, 4, skin)]
        parts += [
            (turn, reach, radius, c)
            for turn in (-0.6, 0.6)
            for reach, radius, c in ((10, 4, "white"), (12, 2, "black"))
        ]
        for turn, reach, radius, paint in parts:
            canvas.circle(
                (
                    head * SIDE + reach * np.array([np.cos(facing + turn), np.sin(facing + turn)])
                ).tolist(),
                radius,
                paint,
            )
    return picture
