"""What every dashboard has: a status line, work in the background, and exports."""

import base64
import html
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import ipywidgets as widgets
import pandas as pd

from workbench.dashboards.common.canvas import Canvas
from workbench.dashboards.common.layout import _STYLE, note
from workbench.io.export import write_table
from workbench.plots import theme
from workbench.runtime import progress

Result = TypeVar("Result")


class _Stopped(Exception):
    pass


class Dashboard(widgets.VBox):
    """The frame around a dashboard's own controls and pictures."""

    def __init__(self, name: str) -> None:
        super().__init__()
        theme.ensure_enabled()
        self.name = name
        self.status = widgets.HTML(layout={"flex": "1 1 0"})
        self.worker: threading.Thread | None = None
        self._lock, self._stopping = threading.RLock(), threading.Event()
        self._bar = widgets.FloatProgress(max=1, layout={"width": "160px"})
        self.busy = widgets.HBox([self._bar, self.button("Stop", self._stopping.set)])
        self.busy.layout.display = "none"
        self._export = widgets.HTML()
        self.style_sheet = widgets.HTML(_STYLE, layout={"display": "none"})

    def figure(self) -> Any:
        """The current view, as a HoloViews object."""
        raise NotImplementedError

    def table(self) -> pd.DataFrame:
        """The numbers behind the current view."""
        raise NotImplementedError

    def code(self) -> list[str]:
        """The lines of Python that reproduce the current view."""
        raise NotImplementedError

    def arrange(self, *parts: widgets.Widget) -> None:
        """Put the dashboard's parts above the status line and the export buttons."""
        exports = [
            self.button("PNG", lambda: self._offer("png"), "Export the figure", "download"),
            self.button("SVG", lambda: self._offer("svg"), "Export the figure", "download"),
            self.button("CSV", lambda: self._offer("csv"), "Export the table", "download"),
            self.button("Code", self._show_code, "Show the code for this view", "code"),
        ]
        foot = widgets.HBox([self.status, self.busy, *exports], layout={"max_width": "1000px"})
        self.children = [self.style_sheet, *parts, foot, self._export]

    def say(self, text: str, *, error: bool = False) -> None:
        """Put plain text on the status line."""
        self.status.value = note(text, "gaze-error" if error else "gaze-note")

    def guard(self, action: Callable[[], object]) -> Callable[..., None]:
        """A callback that runs alone, and shows an error in place instead of losing it in a log."""

        def guarded(*_: object) -> None:
            with self._lock:
                if "gaze-error" in self.status.value:
                    self.say("")
                try:
                    action()
                except Exception as error:
                    self._show_error(error)

        return guarded

    def canvas_with_tap(self, action: Callable[[float, float], object]) -> Canvas:
        """A canvas that passes a click's coordinates to the action."""
        return Canvas(lambda x, y: self.guard(lambda: action(x, y))())

    def button(
        self, text: str, action: Callable[[], object], tooltip: str = "", icon: str = ""
    ) -> widgets.Button:
        """A button that runs the action."""
        button = widgets.Button(description=text, tooltip=tooltip, icon=icon)
        button.layout.width, button.layout.flex = "auto", "0 0 auto"
        button.on_click(self.guard(action))
        return button

    def watch(self, controls: Iterable[widgets.Widget], action: Callable[[], object]) -> None:
        """Run the action when the user changes one of the controls, but not when an action does."""
        guarded = self.guard(action)
        for control in controls:
            control.observe(lambda _: None if self._lock._is_owned() else guarded(), "value")  # type: ignore[attr-defined]

    def in_background(self, work: Callable[[], Result], done: Callable[[Result], object]) -> None:
        """Run long work on a thread, with progress and a Stop button; then pass on its result."""
        if self.worker and self.worker.is_alive() and self.worker is not threading.current_thread():
            raise ValueError("Still working. Wait for that to finish, or press Stop.")

        def report(stage: str, fraction: float) -> None:
            if self._stopping.is_set():
                raise _Stopped
            self.say(f"{stage}…")
            self._bar.value = round(max(fraction, 0), 2)

        def run() -> None:
            try:
                with progress.reporting(report):
                    result = work()
                self.say("")
                self.guard(lambda: done(result))()
            except _Stopped:
                self.say("Stopped.")
            except Exception as error:
                self._show_error(error)
            finally:
                self.busy.layout.display = "none"

        self._stopping.clear()
        self.busy.layout.display = None
        report("Working", 0)
        self.worker = threading.Thread(target=run, daemon=True)
        self.worker.start()

    def _show_error(self, error: Exception) -> None:
        expected = isinstance(error, ValueError | OSError)
        self.say(str(error) if expected else f"{type(error).__name__}: {error}", error=True)

    def _offer(self, suffix: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"{self.name}.{suffix}")
            if suffix == "csv":
                write_table(self.table(), path)
            else:
                theme.export(self.figure(), path)
            content = base64.b64encode(path.read_bytes()).decode()
        self._export.value = (
            f'<a download="{path.name}" href="data:application/octet-stream;base64,{content}" '
            f'style="text-decoration: underline">Download {path.name}</a>'
        )

    def _show_code(self) -> None:
        code = html.escape("\n".join(["import workbench as wb", "", *self.code()]))
        self._export.value = f'<pre class="gaze-code tex2jax_ignore">{code}</pre>'


def show_picture(board: Dashboard, canvas: Canvas, draw: Callable[[Any], Any], study: Any) -> None:
    """Show ``draw(study)``. If the stimulus is out of reach, say so and draw on grey."""
    try:
        canvas.show(draw(study))
    except ValueError as error:
        canvas.show(draw(study.drop_vars("stimulus", errors="ignore")))
        board.say(f"No picture. {error}")


def collect_warnings(work: Callable[[], Result]) -> tuple[Result, str]:
    """The work's result, and what it warned of."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        result = work()
    return result, " ".join(str(w.message) for w in caught if w.category is UserWarning)
