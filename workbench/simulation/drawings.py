"""How each kind of thing in a scene is drawn."""

from collections.abc import Callable
from typing import NamedTuple

from PIL import ImageDraw, ImageFont

_SKINS = ("#f6d2b5", "#e0ac84", "#b57b52", "#7c4f32")
_HAIRS = ("#3b2a20", "#a8652c", "#d9d4cc")
_WOOD = "#6b4a2f"
_WORDS = ("CAFE", "LAKE", "FARM", "INN", "ZOO", "PARK")


class Pen(NamedTuple):
    """Draws around a thing's centre in units of its size, with y upwards.

    Ovals and boxes take their centre, then half their width and half their height.
    """

    canvas: ImageDraw.ImageDraw
    x: float
    y: float
    size: float

    def at(self, x: float, y: float) -> tuple[float, float]:
        return self.x + x * self.size, self.y - y * self.size

    def oval(self, colour: str, x: float, y: float, rx: float, ry: float) -> None:
        self.canvas.ellipse([self.at(x - rx, y + ry), self.at(x + rx, y - ry)], colour)

    def box(self, colour: str, x: float, y: float, rx: float, ry: float) -> None:
        self.canvas.rectangle([self.at(x - rx, y + ry), self.at(x + rx, y - ry)], colour)

    def shape(self, colour: str, *corners: tuple[float, float]) -> None:
        self.canvas.polygon([self.at(*corner) for corner in corners], colour)


def _person(pen: Pen, paint: str, style: int) -> None:
    skin = _SKINS[style // 7 % len(_SKINS)]
    hair = _HAIRS[style // 5 % len(_HAIRS)]
    pen.oval("#62904f", 0, -0.5, 0.2, 0.035)  # shadow
    for side in (-1, 1):  # leg, arm and hand
        pen.box("#33415c", side * 0.055, -0.32, 0.04, 0.18)
        pen.shape(paint, (side * 0.1, 0.2), (side * 0.23, -0.08), (side * 0.17, -0.11), (0, 0.15))
        pen.oval(skin, side * 0.21, -0.11, 0.035, 0.035)
    pen.shape(paint, (-0.1, 0.2), (0.1, 0.2), (0.13, -0.17), (-0.13, -0.17))  # body
    pen.oval(hair, 0, 0.37, 0.135, 0.13)
    pen.oval(skin, 0, 0.32, 0.115, 0.12)  # face
    pen.oval("#8c2f39", 0, 0.275, 0.045, 0.03)  # mouth
    pen.oval(skin, 0, 0.292, 0.055, 0.028)  # covers its top, which leaves a smile
    for side in (-1, 1):  # eye
        pen.oval("#20202a", side * 0.045, 0.345, 0.015, 0.02)


def _sign(pen: Pen, paint: str, style: int) -> None:
    pen.box(_WOOD, 0, -0.15, 0.035, 0.35)
    pen.box(paint, 0, 0.25, 0.42, 0.2)
    pen.box("#fffaf0", 0, 0.25, 0.385, 0.165)
    font = ImageFont.load_default(max(1, 0.24 * pen.size))
    pen.canvas.text(pen.at(0, 0.25), _WORDS[style // 7 % len(_WORDS)], "#20202a", font, "mm")


def _house(pen: Pen, paint: str, style: int) -> None:
    pen.box("#7a5c4d", 0.24, 0.33, 0.05, 0.13)  # chimney
    pen.box("#f3e9d7", 0, -0.2, 0.4, 0.3)  # wall
    pen.shape(paint, (-0.5, 0.08), (0, 0.5), (0.5, 0.08))  # roof
    pen.box(_WOOD, 0, -0.34, 0.08, 0.16)  # door
    for side in (-1, 1):  # window
        pen.box("#5d87a8", side * 0.24, -0.16, 0.08, 0.09)
        pen.box("#f3e9d7", side * 0.24, -0.16, 0.008, 0.09)


def _tree(pen: Pen, paint: str, style: int) -> None:
    pen.box(_WOOD, 0, -0.28, 0.04, 0.22)
    pen.oval("#2f6b45", -0.14, 0.03, 0.19, 0.18)
    pen.oval("#37794d", 0.14, 0.04, 0.19, 0.19)
    pen.oval("#418a56", 0, 0.25, 0.22, 0.23)


def _balloon(pen: Pen, paint: str, style: int) -> None:
    pen.shape(paint, (-0.27, -0.06), (0.27, -0.06), (0.06, -0.34), (-0.06, -0.34))
    for colour, radius in ((paint, 0.34), ("#fffaf0", 0.22), (paint, 0.09)):
        pen.oval(colour, 0, 0.15, radius, 0.35)
    for side in (-1, 1):  # rope
        pen.box(_WOOD, side * 0.05, -0.38, 0.005, 0.05)
    pen.box(_WOOD, 0, -0.46, 0.065, 0.045)  # basket


def _cloud(pen: Pen, paint: str, style: int) -> None:
    for x, y, rx, ry in ((0, -0.08, 0.75, 0.16), (-0.25, 0.05, 0.3, 0.2), (0.17, 0.1, 0.33, 0.26)):
        pen.oval("#fbfdff", x, y, rx, ry)


# Each takes a pen, its main colour, and a number that picks its other details.
DRAWINGS: dict[str, Callable[[Pen, str, int], None]] = {
    "person": _person,
    "sign": _sign,
    "house": _house,
    "tree": _tree,
    "balloon": _balloon,
    "cloud": _cloud,
}
