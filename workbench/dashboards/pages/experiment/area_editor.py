"""Drawing, naming, removing and saving areas of interest."""

import math
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

import workbench as wb
from workbench.dashboards.pages import choices
from workbench.dashboards.pages.pictures import with_layers
from workbench.dashboards.state import exports
from workbench.dashboards.state.controls import Button, Choice, File, Option, Text
from workbench.dashboards.state.screen import PointerAction
from workbench.dashboards.state.view import View
from workbench.dashboards.state.workspace import Item
from workbench.plots import theme

Point = tuple[int, int]
_NEAR = 0.025  # of the picture's longer side: how close a tap must be to close a polygon
_DRAW_ON = {"this": Option("this picture"), "every": Option("every picture")}


@dataclass
class _Sketch:
    """The shape that is being drawn on one picture."""

    corners: list[Point] = field(default_factory=list)
    pressed: Point | None = None


class AreaEditor:
    """Shows the editing controls. Each edit makes a new step for the study's chosen areas.

    Remove takes the `area`. An `image` of "" is a picture that stands for all.
    """

    def __init__(
        self,
        view: View,
        study: Item,
        areas: Item | None,
        area: str | None,
        image: str,
        size: tuple[int, int],
    ) -> None:
        self._view = view
        self._study = study
        self._areas = areas
        self._size = size
        self._sketch = view.memory.setdefault(f"sketch on {study.name} {image}", _Sketch())
        self._earlier: list[Item] = view.memory.setdefault(f"areas of {study.name}", [])
        self._name = view.add(Text("new_area", "New area", "its name", is_setting=False))
        is_for_all = view.add(Choice("draw_on", "Draw on", _DRAW_ON, is_setting=False)) == "every"
        self._image = "" if is_for_all else image
        view.buttons(
            Button("Undo", self._undo, "Take back the last change"),
            Button("Remove", lambda: self._remove(area), "Delete the area from every picture"),
            Button("Save areas", self._save, "Download the areas as a table"),
        )

    @property
    def pointer(self) -> dict[str, PointerAction]:
        """A drag draws a box, and taps a polygon."""
        return {
            "tap": self._tap,
            "press": self._press,
            "drag": self._drag,
            "release": self._release,
        }

    def with_sketch(self, figure: hv.Overlay) -> hv.Overlay:
        """The picture under the shape that is being drawn."""
        points = np.reshape(self._sketch.corners or [(np.nan, np.nan)], (-1, 2)).astype(float)
        path = theme.lines(hv.Path([points], label="sketch"), theme.YELLOW, 1.5, dashed=True)
        corners = theme.dots(hv.Points(points, label="corners"), theme.YELLOW, 6, edge=theme.INK)
        return with_layers(figure, path * corners)

    def _press(self, x: float, y: float) -> None:
        self._sketch.pressed = self._on_picture(x, y)

    def _drag(self, x: float, y: float) -> None:
        if self._sketch.pressed is not None:
            left, top = self._sketch.pressed
            right, bottom = self._on_picture(x, y)
            corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
            self._sketch.corners = [*corners, corners[0]]

    def _release(self, x: float, y: float) -> None:
        if self._sketch.pressed is None:
            return
        xs, ys = zip(self._sketch.pressed, self._on_picture(x, y), strict=True)
        self._sketch.pressed = None
        self._sketch.corners = []
        if min(xs) < max(xs) and min(ys) < max(ys):
            self._add((min(xs), min(ys), max(xs), max(ys)))

    def _tap(self, x: float, y: float) -> None:
        """Add a corner to the polygon, or close it."""
        point = self._on_picture(x, y)
        corners = self._sketch.corners
        closes = len(corners) > 2 and math.dist(point, corners[0]) < _NEAR * max(self._size)
        self._sketch.corners = [] if closes else [*corners, point]
        if closes:
            self._add(corners)

    def _on_picture(self, x: float, y: float) -> Point:
        width, height = self._size
        return round(min(max(x, 0), width)), round(min(max(y, 0), height))

    def _table(self) -> pd.DataFrame:
        return exports.result_of(self._areas.step) if self._areas else pd.DataFrame({"area": []})

    def _add(self, shape: Any) -> None:
        taken = set(self._table()["area"])
        name = self._name or next(name for n in count(1) if (name := f"area {n}") not in taken)
        wb.read_areas({name: shape})  # which refuses a shape without any inside
        source, removed, drawn = self._edits()
        self._replace(source, removed, [*drawn, (self._image, name, shape)])
        self._view.state.wish_for("experiment", Choice("area", scope=self._study.name), name)

    def _remove(self, area: str | None) -> None:
        if area not in set(self._table()["area"]):
            raise ValueError("Only an area that was drawn or opened can be removed.")
        source, removed, drawn = self._edits()
        self._replace(source, [*removed, area], [shape for shape in drawn if shape[1] != area])

    def _edits(self) -> tuple[Any, ...]:
        """The arguments of `edited` that give the present areas."""
        step = self._areas.step if self._areas else None
        return step.args if step and step.function is edited else (step, [], [])

    def _replace(self, *edits: Any) -> None:
        """Keep the change as the user's own areas. Built-in ones stay as they are."""
        step = self._view.step("areas", edited, *edits)
        workspace = self._view.workspace
        if self._areas and not self._areas.is_built_in:
            before = self._areas
        else:
            unchanged = self._view.step("areas", edited, *self._edits())
            before = workspace.add(Item("areas", "drawn areas", unchanged, self._study.name))
        self._earlier.append(before)
        self._choose(before._replace(step=step))

    def _choose(self, areas: Item) -> None:
        self._view.workspace.put(areas)
        choices.select(self._view, areas)

    def _undo(self) -> None:
        if self._sketch.corners:
            self._sketch.corners = self._sketch.corners[:-1]
        elif self._earlier:
            self._choose(self._earlier.pop())

    def _save(self) -> File:
        table = self._table()
        if table.empty:
            raise ValueError("There are no areas to save. Draw one first.")
        if not all(isinstance(mask, str) for mask in table["mask"]):
            raise ValueError("A table cannot hold a mask's pixels. Give masks as picture files.")
        return exports.as_csv("areas.csv", table)


def edited(areas: pd.DataFrame | None, removed: list[str], drawn: list[tuple]) -> pd.DataFrame:
    """The areas without those names, and with shapes given as (image, name, shape)."""
    kept = [] if areas is None else [areas[~areas["area"].isin(removed)]]
    added = [wb.read_areas({image: {name: shape}}) for image, name, shape in drawn]
    return pd.concat(kept + added or [pd.DataFrame({"area": []})], ignore_index=True)
