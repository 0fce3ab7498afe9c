"""The grid of figures, tables and texts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import holoviews as hv
import ipywidgets as widgets
import pandas as pd

from workbench.dashboards.state.screen import Headline, Panel, Screen
from workbench.dashboards.state.state import STOPPED
from workbench.dashboards.widgets import markup
from workbench.dashboards.widgets.canvas import Canvas

Point = Callable[[str, str, float, float], object]


class PanelBox(widgets.VBox):
    """One panel: its words, which for a figure are the title, and the figure below them."""

    def __init__(self, key: str, point: Point) -> None:
        self.words = widgets.HTML()
        self.canvas = Canvas(partial(point, key))
        super().__init__([self.words, self.canvas], layout={"grid_area": key})
        self.add_class("gaze-panel")
        self.add_class(f"gaze-panel-{key}")

    def show(self, panel: Panel, problem: str, is_dark: bool) -> None:
        """Show the panel. While it waits, the style sheet hides what was there before."""
        content = panel.content
        is_figure = isinstance(content, hv.Overlay)
        if is_figure:
            self.canvas.show(content, tuple(panel.pointer), is_dark)
            self.words.value = markup.text(self.canvas.title, "gaze-title")
        elif not panel.is_waiting:
            self.words.value = markup.text(problem, "gaze-error") or _as_html(content)
        switch(self, "gaze-waiting", panel.is_waiting)
        if not panel.is_waiting:
            switch(self, "gaze-without-figure", not is_figure)


class Panels(widgets.GridBox):
    """A box for each of a screen's panels. Boxes are kept, so that their figures change in place."""

    children: Any

    def __init__(self, point: Point) -> None:
        super().__init__()
        self.add_class("gaze-panels")
        self.boxes: dict[str, PanelBox] = {}
        self._point = point

    def show(self, screen: Screen, is_dark: bool) -> None:
        """Show the screen's panels, and each problem only in the first that has it."""
        said = {screen.problem, STOPPED}  # the header says that
        for key in screen.panels:
            if key not in self.boxes:
                self.boxes[key] = PanelBox(key, self._point)
                self.children = list(self.boxes.values())
        for key, box in self.boxes.items():
            panel = screen.panels.get(key)
            switch(box, "gaze-absent", panel is None)
            if panel is not None:
                box.show(panel, "" if panel.problem in said else panel.problem, is_dark)
                said.add(panel.problem)
        if screen.grid.areas:
            across = len(screen.grid.areas[0].split())
            self.layout.grid_template_areas = " ".join(f'"{row}"' for row in screen.grid.areas)
            self.layout.grid_template_rows = _sizes(screen.grid.rows, len(screen.grid.areas))
            self.layout.grid_template_columns = _sizes(screen.grid.columns, across)

    def refresh(self) -> None:
        """Prepare for a new view, which would show each figure as it was first built."""
        for box in self.boxes.values():
            box.canvas.refresh()


def switch(widget: widgets.DOMWidget, style: str, is_on: bool) -> None:
    """Give a widget one of the style sheet's classes, or take it away."""
    (widget.add_class if is_on else widget.remove_class)(style)


def _as_html(content: Any) -> str:
    if isinstance(content, pd.DataFrame):
        return markup.table(content)
    return markup.text(
        content or "", "gaze-headline" if isinstance(content, Headline) else "gaze-text"
    )


def _sizes(sizes: str, count: int) -> str:
    """CSS sizes under which a share of the room never grows with its content."""
    parts = sizes.split() or ["1fr"] * count
    return " ".join(f"minmax(0, {part})" if part.endswith("fr") else part for part in parts)
