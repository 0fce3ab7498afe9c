"""What plain widgets cannot do in the browser: styles, downloads, and noticing a new view."""

from collections.abc import Callable
from pathlib import Path

import anywidget

from workbench.dashboards.state.controls import File

_PIECE = 4 * 1024 * 1024  # bytes in one message


class Bridge(anywidget.AnyWidget):
    """Calls `shown(is_dark)` whenever the dashboard appears in a page, or the theme changes."""

    _esm = Path(__file__).with_name("bridge.js").read_text("utf-8")
    _css = Path(__file__).with_name("dashboard.css").read_text("utf-8")

    def __init__(self, shown: Callable[[bool], object]) -> None:
        super().__init__(layout={"display": "none"})
        self.on_msg(lambda _, message, __: shown(bool(message["is_dark"])))

    def download(self, file: File) -> None:
        """Have the browser in which a button was just pressed save this file."""
        for start in range(0, len(file.content), _PIECE):
            self.send({"name": ""}, [file.content[start : start + _PIECE]])
        self.send({"name": file.name})
