"""Controls for drawing, naming, loading and saving areas of interest."""

import math
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import ipywidgets as widgets
import pandas as pd

import workbench as wb
from workbench.dashboards.pages.experiment.analysis import has_arrays
from workbench.dashboards.pages.study_picker import read_upload, typed_path
from workbench.dashboards.widgets.dashboard import Dashboard

Point = tuple[float, float]
HINT = "Drag for a box. For a polygon, tap its corners and then the first again."
_NEAR = 0.025  # of the picture's longer side: how close a tap must be to close a polygon


class AreaEditor(widgets.VBox):
    """Keeps the table of areas, and the sketch of the one that is being drawn."""

    def __init__(
        self,
        board: Dashboard,
        changed: Callable[[], object],
        sketched: Callable[[], object],
        style: dict[str, Any],
    ) -> None:
        self.areas: pd.DataFrame | None = None
        self.sketch: list[Point] = []
        self._earlier: list[pd.DataFrame | None] = []
        self._pressed: Point | None = None
        self._image = ""
        self._size = (1, 1)
        self._board = board
        self._changed = changed
        self._sketched = sketched

        self.name = widgets.Text(description="New area", placeholder="its name", **style)
        self.scope = widgets.Dropdown(
            description="Draw on", options=["this picture", "every picture"], **style
        )
        self.path = widgets.Text(description="Areas' file", placeholder="a table or .ias", **style)
        self.upload = widgets.FileUpload(description="Upload", layout={"width": "98px"})
        self.undo_button = board.button("Undo", self._undo, "Take back the last change")
        self.load_button = board.button("Load", self._load, "Replace the areas by the file's")
        self.save_button = board.button("Save", self._save, "Download the areas as a table")
        buttons = widgets.HBox([self.load_button, self.upload, self.save_button, self.undo_button])
        super().__init__([self.name, self.scope, self.path, buttons])
        board.watch([self.upload], self._load_upload)

    def start_with(self, areas: pd.DataFrame | None) -> None:
        """Begin anew, as for another study. Undo brings the former areas back."""
        if self.areas is not None:
            self._earlier.append(self.areas)
        self.areas = areas

    def move_to(self, image: str, size: tuple[int, int]) -> None:
        """Draw on this image from now on. "" is a picture that stands for all."""
        if image != self._image:
            self.sketch = []
        self._image = image
        self._size = size

    def press(self, x: float, y: float) -> None:
        """Begin a box."""
        self._pressed = self._on_picture(x, y)

    def drag(self, x: float, y: float) -> None:
        """Sketch the box so far."""
        if self._pressed is not None:
            left, top = self._pressed
            right, bottom = self._on_picture(x, y)
            self.sketch = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
            self._sketched()

    def release(self, x: float, y: float) -> None:
        """End the box."""
        if self._pressed is None:
            return
        xs, ys = zip(self._pressed, self._on_picture(x, y), strict=True)
        self._pressed = None
        self.sketch = []
        self._sketched()
        if min(xs) < max(xs) and min(ys) < max(ys):
            self._add((min(xs), min(ys), max(xs), max(ys)))

    def tap(self, x: float, y: float) -> None:
        """Add a corner to the polygon, or close it."""
        point = self._on_picture(x, y)
        corners = self.sketch
        closes = len(corners) > 2 and math.dist(point, corners[0]) < _NEAR * max(self._size)
        self.sketch = [] if closes else [*corners, point]
        self._sketched()
        if closes:
            self._add(corners)

    def remove(self, name: str) -> None:
        """Delete every shape of an area."""
        if self.areas is None or name not in set(self.areas["area"]):
            raise ValueError("Only an area that was drawn or loaded can be removed.")
        others = self.areas[self.areas["area"] != name]
        self._replace(others if len(others) else None)

    def _on_picture(self, x: float, y: float) -> Point:
        width, height = self._size
        return round(min(max(x, 0), width)), round(min(max(y, 0), height))

    def _add(self, shape: Any) -> None:
        taken = set() if self.areas is None else set(self.areas["area"])
        unnamed = next(name for n in count(1) if (name := f"area {n}") not in taken)
        image = self._image if self.scope.value == "this picture" else ""
        row = wb.read_areas({image: {self.name.value.strip() or unnamed: shape}})
        self._replace(pd.concat([self.areas, row], ignore_index=True))

    def _replace(self, areas: pd.DataFrame | None) -> None:
        self._earlier.append(self.areas)
        self.areas = areas
        self._changed()

    def _undo(self) -> None:
        if self.sketch:
            self.sketch = self.sketch[:-1]
            self._sketched()
        elif self._earlier:
            self.areas = self._earlier.pop()
            self._changed()

    def _load(self) -> None:
        if not typed_path(self.path):
            raise ValueError("Type the path of a table of areas, or of .ias files, or upload one.")
        self._replace(wb.read_areas(typed_path(self.path)))

    def _load_upload(self) -> None:
        uploaded = self.upload.value[0]
        self._replace(read_upload(wb.read_areas, uploaded.name, uploaded.content))

    def _save(self) -> None:
        if self.areas is None:
            raise ValueError(f"There are no areas to save. {HINT}")
        if has_arrays(self.areas):
            raise ValueError("A table cannot hold a mask's pixels. Give masks as picture files.")
        self._board.offer("areas.csv", partial(wb.write_table, self.areas))
