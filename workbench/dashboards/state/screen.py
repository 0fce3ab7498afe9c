"""What a dashboard shows at one moment, as plain data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from workbench.dashboards.state.controls import Button, Control
from workbench.dashboards.state.steps import Step

PointerAction = Callable[[float, float], object]


class Headline(str):
    """Text that states a page's conclusion."""


@dataclass
class Panel:
    """A place for a figure, a table (a DataFrame) or text.

    Its `content` is None while it is waiting for slow work, or if there is a `problem`.
    """

    content: Any = None
    is_waiting: bool = False
    problem: str = ""
    figure: Step | None = None  # which gives the same figure for an export
    # By event: "tap", "press", "drag" and "release" get x and y, and "pan" the new range of x.
    pointer: Mapping[str, PointerAction] = field(default_factory=dict)


class Grid(NamedTuple):
    """How panels are arranged, in the terms of a CSS grid."""

    areas: tuple[str, ...] = ()  # for each row, its cells' panels
    rows: str = ""
    columns: str = ""


@dataclass
class Screen:
    """One page under the present settings."""

    page: str
    heading: str
    first_step: str
    columns: list[list[Control]] = field(default_factory=lambda: [[]])
    grid: Grid = field(default_factory=Grid)
    panels: dict[str, Panel] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problem: str = ""  # with the whole page, or with the last action
    advice: dict[str, str] = field(default_factory=dict)  # a message's Python, in this page's terms
    table: Step | None = None
    results: dict[str, Step] = field(default_factory=dict)
    steps: dict[Step, None] = field(default_factory=dict)  # all that drawing asked for
    waiting: list[Step] = field(default_factory=list)  # the slow ones that can run now

    @property
    def controls(self) -> dict[str, Control]:
        """The controls by their keys."""
        return {control.key: control for column in self.columns for control in column}

    @property
    def buttons(self) -> dict[str, Button]:
        """The buttons by their text, and also by that after their control's key: "image →"."""
        buttons = {}
        for key, control in self.controls.items():
            for button in control.buttons:
                buttons[button.text] = buttons[f"{key} {button.text}"] = button
        return buttons

    @property
    def settings(self) -> dict[str, Any]:
        """The values of the controls that bear on what is shown."""
        return {
            key: control.value
            for key, control in self.controls.items()
            if control.is_setting and control.label
        }
