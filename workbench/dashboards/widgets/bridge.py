"""What plain widgets cannot do in the browser: styles, downloads, and noticing a new view."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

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
            send(self, {"name": ""}, [file.content[start : start + _PIECE]])
        send(self, {"name": file.name})


def send(widget: anywidget.AnyWidget, message: dict[str, str], buffers: Any = None) -> None:
    """Send to a widget's script, by way of the widget's layout.

    anywidget drops every message of its own once a busy browser took two seconds to load a script.
    """
    widget.layout.send(message, buffers)
