"""A control for choosing an image."""

from collections.abc import Callable, Sequence

import ipywidgets as widgets

from workbench.dashboards.widgets.dashboard import Dashboard
from workbench.dashboards.widgets.markup import CONTROL


class ImagePicker(widgets.HBox):
    """A list of the images, with buttons to step through them."""

    def __init__(self, board: Dashboard, chosen: Callable[[], object]) -> None:
        self.list = widgets.Dropdown(description="Image", style=CONTROL["style"])
        self.list.layout.width = "253px"
        self._chosen = chosen
        steps = [
            board.button("←", lambda: self.step(-1), "Previous image"),
            board.button("→", lambda: self.step(1), "Next image"),
        ]
        for button in steps:
            button.layout.width = "32px"
            button.layout.padding = "0"
        super().__init__([self.list, *steps])
        board.watch([self.list], chosen)

    @property
    def value(self) -> str:
        """The chosen image's label."""
        return self.list.value

    def offer(self, labels: Sequence[str]) -> None:
        """Replace the list, and choose its first image."""
        self.list.options = list(labels)
        self.list.index = 0

    def step(self, by: int) -> None:
        """Move through the list, wrapping around."""
        self.list.index = (self.list.index + by) % len(self.list.options)
        self._chosen()
