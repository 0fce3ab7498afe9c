"""The frame that every page is shown in, and what a notebook can ask of it."""

import threading
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets
import pandas as pd

from workbench.dashboards.state import exports
from workbench.dashboards.state.controls import Control, File
from workbench.dashboards.state.screen import Screen
from workbench.dashboards.state.state import STOPPED, State
from workbench.dashboards.widgets import markup
from workbench.dashboards.widgets.bridge import Bridge
from workbench.dashboards.widgets.fields import FIELDS, Field, new_button
from workbench.dashboards.widgets.header import Header
from workbench.dashboards.widgets.panels import Panels, switch
from workbench.plots import theme


class Dashboard(widgets.VBox):
    """A view of one `State`. A notebook shows it when it ends a cell.

    `result`, `results`, `figure`, `table` and `code` wait for work that is under way, and give
    what is then on the screen.
    """

    def __init__(self, state: State) -> None:
        theme.ensure_enabled()
        self.state = state
        self.fields: dict[tuple[str, str, type], Field] = {}
        self.panels: dict[str, Panels] = defaultdict(partial(Panels, state.point))
        self.bridge = Bridge(self._appear)
        self.header = Header(state, self._export, self._toggle_code)
        self._is_dark = False
        self._is_code_shown = False
        self._drawing_thread: threading.Thread | None = None
        self._page = ""

        self._columns = [widgets.VBox().add_class("gaze-column") for _ in range(2)]
        self._notes = widgets.HTML().add_class("gaze-notes")
        self._code = widgets.HTML()
        save_code = new_button("Download the code", "As a script", partial(self._export, "py"))
        self._listing = widgets.VBox([self._code, save_code]).add_class("gaze-listing")
        self._results = widgets.VBox().add_class("gaze-results")
        body = widgets.HBox([*self._columns, self._results]).add_class("gaze-body")
        super().__init__([self.bridge, *self.header.parts, body])
        self.add_class("gaze-board")
        with state.lock:
            state.on_draw = self._draw
            state.on_progress = self.header.show_progress
            self._draw()

    @property
    def settings(self) -> dict[str, Any]:
        """Each control's value, by the name that `set` takes."""
        return self._finished_screen().settings

    @property
    def results(self) -> dict[str, Any]:
        """The data and results behind the screen, by name."""
        steps = self._finished_screen().results
        return {name: exports.result_of(step) for name, step in steps.items() if not step.problem}

    @property
    def result(self) -> Any:
        """The main one of the `results`."""
        screen = self._finished_screen()
        if not screen.results:
            raise ValueError(f"There is no result for these settings. {screen.problem}".strip())
        return exports.result_of(next(iter(screen.results.values())))

    def set(self, **settings: Any) -> None:
        """Move controls from code, as in ``board.set(image="cat.jpg", bandwidth=12)``."""
        for key, value in settings.items():
            if key not in self.state.screen.controls:  # it may come with the data
                self.state.wait()
            self.state.set(**{key: value})

    def press(self, button: str) -> None:
        """Press a button by its text, as in ``board.press("Fit")``."""
        self.state.press(button)

    def figure(self) -> Any:
        """The figures, as one HoloViews object."""
        return exports.figure(self._finished_screen())

    def table(self) -> pd.DataFrame:
        """The numbers that the CSV holds."""
        return exports.table(self._finished_screen())

    def code(self) -> str:
        """A script that gives the same results, table and figure."""
        return exports.code(self._finished_screen())

    def _finished_screen(self) -> Screen:
        self.state.wait()
        return self.state.screen

    def changed(self, field: Field, value: Callable[[], Any]) -> None:
        """Pass on a change of a field's input, unless drawing made it."""
        if self._drawing_thread is not threading.current_thread():
            with self.state.lock:
                field.is_edited = True
                key = field.control.key
                if self.state.screen.controls.get(key) is field.control:  # or it has just gone
                    self.state.change(key, value())

    def pressed(self, button: str) -> None:
        """Pass on the press of one of the page's buttons, unless that has just gone."""
        with self.state.lock:
            if button in self.state.screen.buttons:
                self._deliver(self.state.press(button))

    def _export(self, suffix: str) -> None:
        def make() -> File:
            self.header.show_progress(f"Making the {suffix.upper()} file", 0)
            return exports.download(self.state.screen, suffix)

        self._deliver(self.state.act(make))

    def _deliver(self, outcome: object) -> None:
        if isinstance(outcome, File):
            self.bridge.download(outcome)

    def _toggle_code(self) -> None:
        with self.state.lock:
            self._is_code_shown = not self._is_code_shown
            self._draw()

    def _appear(self, is_dark: bool) -> None:
        with self.state.lock:
            self._is_dark = is_dark
            self.panels[self._page].refresh()
            self._draw()

    def _draw(self) -> None:
        """Make every widget agree with the screen. The state's lock is held."""
        screen = self.state.screen
        self._drawing_thread = threading.current_thread()
        try:
            self._draw_results(screen)  # first, since a slider's user is watching these
            for number, column in enumerate(self._columns):
                controls = screen.columns[number] if number < len(screen.columns) else []
                column.children = [self._field(screen.page, control) for control in controls]
                switch(column, "gaze-absent", not controls)
            self.header.show(self._is_code_shown)
        finally:
            self._drawing_thread = None

    def _draw_results(self, screen: Screen) -> None:
        panels = self.panels[screen.page]
        if screen.page != self._page:
            panels.refresh()
            self._page = screen.page
        panels.show(screen, self._is_dark)
        problem = "" if screen.problem == STOPPED else markup.text(screen.problem, "gaze-error")
        self._notes.value = problem + markup.text(" ".join(screen.notes), "gaze-note")
        switch(panels, "gaze-absent", not screen.panels)
        is_listed = self._is_code_shown and screen.table is not None
        self._code.value = markup.text(exports.code(screen), "gaze-code") if is_listed else ""
        switch(self._listing, "gaze-absent", not is_listed)
        self._results.children = [panels, self._notes, self._listing]

    def _field(self, page: str, control: Control) -> Field:
        address = page, control.key, type(control)
        if address not in self.fields:
            self.fields[address] = FIELDS[type(control)](control, self)
        self.fields[address].show(control)
        return self.fields[address]
