"""What stands above every page: its tabs, its heading, the progress, and the exports."""

from collections.abc import Callable
from functools import partial

import ipywidgets as widgets

from workbench.dashboards.state.state import STOPPED, State
from workbench.dashboards.state.steps import Step
from workbench.dashboards.widgets import markup
from workbench.dashboards.widgets.fields import new_button
from workbench.dashboards.widgets.panels import switch

_EXPORTS = {"png": "the figure", "svg": "the figure", "csv": "the numbers, with the settings"}


class Header:
    """Its `parts` are rows of widgets."""

    def __init__(
        self, state: State, export: Callable[[str], object], toggle_code: Callable[[], object]
    ) -> None:
        self._state = state
        self._running: Step | None = None
        self.tabs = {
            key: new_button(page.tab, page.heading, partial(state.act, partial(state.go, key)))
            for key, page in state.pages.items()
            if page.tab
        }
        self.heading = widgets.HTML()
        self.first_step = widgets.HTML()
        self.stage = widgets.HTML()
        self.bar = widgets.FloatProgress(max=1)
        self.stop = new_button("Stop", "Give up this work", partial(state.act, state.stop))
        self.restart = new_button("Start again", "", partial(state.act, state.restart))
        self.exports = {
            suffix: new_button(suffix.upper(), f"Download {what}", partial(export, suffix))
            for suffix, what in _EXPORTS.items()
        }
        self.code = new_button("Code", "Show or hide the Python for this screen", toggle_code)

        work = [self.stage, self.bar, self.stop, self.restart]
        line = widgets.HBox([self.heading, *work, *self.exports.values(), self.code])
        self.parts = [line.add_class("gaze-header"), self.first_step]
        if len(self.tabs) > 1:
            self.parts.insert(0, widgets.HBox(list(self.tabs.values())).add_class("gaze-tabs"))

    def show(self, is_code_shown: bool) -> None:
        """Follow the state."""
        screen = self._state.screen
        for key, tab in self.tabs.items():
            switch(tab, "gaze-current", key == screen.page)
        self.heading.value = markup.text(screen.heading, "gaze-heading")
        self.first_step.value = markup.text(screen.first_step, "gaze-first-step")
        for button in (*self.exports.values(), self.code):
            button.disabled = screen.table is None
        self.code.button_style = "primary" if is_code_shown else ""

        running = self._state.running
        if running is None:
            is_stopped = any(step.problem == STOPPED for step in screen.steps)
            self.stage.value = markup.text(STOPPED if is_stopped else "", "gaze-help")
        elif running is not self._running:
            self.show_progress("", 0)
        self._running = running
        switch(self.bar, "gaze-absent", running is None)
        switch(self.stop, "gaze-absent", running is None)
        switch(self.restart, "gaze-absent", running is not None or not self._state.can_restart)

    def show_progress(self, stage: str, fraction: float) -> None:
        """Say what is being done, and how far that is."""
        running = self._state.running
        words = ": ".join(filter(None, [running.doing if running else "", stage]))
        self.stage.value = markup.text(f"{words}…", "gaze-help")
        self.bar.value = round(max(fraction, 0), 2)
        switch(self.bar, "gaze-absent", False)
