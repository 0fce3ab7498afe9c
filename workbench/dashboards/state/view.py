"""What a page function is given: it asks for settings and results, and describes the screen."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from workbench.dashboards.state.controls import Button, Control
from workbench.dashboards.state.screen import Grid, Panel, PointerAction, Screen
from workbench.dashboards.state.steps import Interrupted, Step
from workbench.runtime import progress

if TYPE_CHECKING:
    from workbench.dashboards.state.state import State

_PATIENCE = 0.3  # seconds, after which a step that reports progress moves to the background


class Waiting(Exception):
    """A result needs slow work that is not done yet."""


class Failed(ValueError):
    """A result cannot be had, for the reason in the message."""


class View:
    """Lasts for one drawing of one page. Its actions may use it later, through `state`."""

    def __init__(self, state: State, screen: Screen) -> None:
        self.state = state
        self.screen = screen
        self.workspace = state.workspace
        self.memory = state.memories[screen.page]  # for what no control holds, such as a sketch
        self.step = state.workspace.steps.quick
        self.job = state.workspace.steps.slow

    def add(self, control: Control) -> Any:
        """Show a control, and give its value: what the user wished if that can be, or its default."""
        wish = self.state.wished(self.screen.page, control)
        if wish is not None and (granted := control.granted(wish)) is not None:
            control.value = granted
        self.screen.columns[-1].append(control)
        return control.value

    def buttons(self, *buttons: Button) -> Control:
        """Show a row of buttons."""
        row = Control(buttons[0].text, buttons=buttons)
        self.add(row)
        return row

    def remark(self, key: str, text: str) -> None:
        """Show a line of text among the controls."""
        self.add(Control(key, help=text))

    def next_column(self) -> None:
        """Put the controls that follow into a column of their own."""
        self.screen.columns.append([])

    def value(self, step: Step) -> Any:
        """A step's result. Raises Waiting or Failed without one, which ends the page or panel."""
        self.screen.steps[step] = None
        if not step.is_done:
            self._require_inputs(step)
            if not step.problem and not step.doing:
                _run_unless_slow(step)
            if step.problem:
                raise Failed(step.problem)
        if not step.is_done:
            self.screen.waiting.append(step)
            raise Waiting
        return step.value

    def peek(self, step: Step) -> Any:
        """A step's result, or None while there is none. The work for it starts all the same."""
        try:
            return self.value(step)
        except Waiting:
            return None
        except Failed as failure:
            self.screen.problem = str(failure)
            return None

    def _require_inputs(self, step: Step) -> None:
        is_waiting = False
        for source in step.inputs:
            try:
                self.value(source)
            except Waiting:  # go on, so that the work on the others is known to be wanted
                is_waiting = True
        if is_waiting:
            raise Waiting

    def arrange(self, *areas: str, rows: str = "", columns: str = "") -> None:
        """Name each row's panels. `rows` and `columns` are CSS sizes, by default all equal."""
        self.screen.grid = Grid(areas, rows, columns)

    @contextmanager
    def panel(self, key: str) -> Iterator[Panel]:
        """A panel for the block to fill. If a result is missing, only the block ends."""
        panel = self.screen.panels[key] = Panel()
        try:
            yield panel
        except Waiting:
            panel.is_waiting = True
        except ValueError as failure:
            panel.problem = str(failure)

    def figure(
        self, key: str, figure: Step, pointer: Mapping[str, PointerAction] | None = None
    ) -> None:
        """Show a figure in a panel."""
        with self.panel(key) as panel:
            panel.content = self.value(figure)
            panel.figure = figure
            panel.pointer = pointer or {}

    def note(self, text: str) -> None:
        """Add a sentence to those below the panels."""
        if text and text not in self.screen.notes:
            self.screen.notes.append(text)

    def offer(self, table: Step | None, **results: Step) -> None:
        """Say what the CSV holds, and what a notebook gets as results: the main one first."""
        self.screen.table = table
        self.screen.results = results


def _run_unless_slow(step: Step) -> None:
    began = time.monotonic()

    def watch(_: str, fraction: float) -> None:
        if fraction < 0 or time.monotonic() - began > _PATIENCE:
            raise Interrupted

    try:
        with progress.reporting(watch):
            step.run()
    except Interrupted:
        step.doing = "Working"
