"""What every dashboard has: a status line, work in the background, and exports."""

import base64
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import ipywidgets as widgets
import pandas as pd

import workbench as wb
from workbench.dashboards.widgets.canvas import Canvas, PointerAction
from workbench.dashboards.widgets.markup import STYLE_SHEET, code_block, note
from workbench.plots import theme
from workbench.runtime import progress

Result = TypeVar("Result")


class _Stopped(Exception):
    """Raised inside background work, at its next report of progress after it was stopped."""


@dataclass
class _Job:
    """One request for work in the background."""

    opens_data: bool = False
    is_stopped: bool = False
    has_ended: bool = False


class Dashboard(widgets.VBox):
    """The frame around a dashboard's own controls and pictures.

    A subclass makes its widgets, connects them to actions with `watch`, `button` and `new_canvas`,
    and passes them to `arrange`. It supplies `figure`, `table` and `code` for the exports. Actions
    run one at a time, and their errors appear on the status line.
    """

    def __init__(self, name: str) -> None:
        super().__init__()
        theme.ensure_enabled()
        self.name = name
        self.style_sheet = widgets.HTML(STYLE_SHEET, layout={"display": "none"})
        self.status = widgets.HTML(layout={"flex": "1 1 0"})

        self._lock = threading.RLock()
        self._acting_thread: threading.Thread | None = None

        self.worker: threading.Thread | None = None
        self._job = _Job(has_ended=True)
        self._bar = widgets.FloatProgress(max=1, layout={"width": "160px"})
        self.stop_button = self.button("Stop", self._stop)
        self.busy = widgets.HBox([self._bar, self.stop_button], layout={"display": "none"})

        self.export_buttons: dict[str, widgets.Button] = {}
        self._export = widgets.HTML()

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
        buttons = [
            self.button("PNG", partial(self._offer, "png"), "Export the figure", "download"),
            self.button("SVG", partial(self._offer, "svg"), "Export the figure", "download"),
            self.button("CSV", partial(self._offer, "csv"), "Export the table", "download"),
            self.button("Code", self._show_code, "Show the code for this view", "code"),
        ]
        self.export_buttons = {button.description: button for button in buttons}
        foot = widgets.HBox([self.status, self.busy, *buttons], layout={"max_width": "1000px"})
        self.children = [self.style_sheet, *parts, foot, self._export]

    def say(self, text: str, *, error: bool = False) -> None:
        """Put plain text on the status line."""
        self.status.value = note(text, "gaze-error" if error else "gaze-note")

    def guard(self, action: Callable[..., object]) -> Callable[..., None]:
        """The action, made to run alone and to show an error in place instead of in a log."""

        def guarded(*arguments: object) -> None:
            with self._lock:
                enclosing = self._acting_thread  # None, unless an action calls another
                self._acting_thread = threading.current_thread()
                try:
                    self._export.value = ""  # the action may outdate the link or code on show
                    if "gaze-error" in self.status.value:
                        self.say("")
                    action(*arguments)
                except Exception as error:
                    self._show_error(error)
                finally:
                    self._acting_thread = enclosing

        return guarded

    def new_canvas(self, **actions: PointerAction) -> Canvas:
        """A canvas that runs these actions, such as ``on_tap``, on the pointer's coordinates."""
        canvas = Canvas()
        for name, action in actions.items():
            setattr(canvas, name, self.guard(action))
        return canvas

    def button(
        self, text: str, action: Callable[[], object], tooltip: str = "", icon: str = ""
    ) -> widgets.Button:
        """A button that runs the action."""
        layout = {"width": "auto", "flex": "0 0 auto"}
        button = widgets.Button(description=text, tooltip=tooltip, icon=icon, layout=layout)
        button.on_click(lambda _: self.guard(action)())
        return button

    def watch(self, controls: Iterable[widgets.Widget], action: Callable[[], object]) -> None:
        """Run the action when the user changes one of the controls, but not when an action does."""

        def on_change(_: object) -> None:
            if self._acting_thread is not threading.current_thread():
                self.guard(action)()

        for control in controls:
            control.observe(on_change, "value")

    def in_background(
        self,
        work: Callable[[], Result],
        done: Callable[[Result], object],
        *,
        opens_data: bool = False,
    ) -> None:
        """Run long work on a thread, with progress and a Stop button; then pass on its result.

        It replaces work that is still running. Work that `opens_data` gives way only to its own
        kind, since anything else would go on with the data that it was about to replace.
        """
        with self._lock:
            is_running = not (self._job.has_ended or self._job.is_stopped)
            if is_running and self._job.opens_data and not opens_data:
                raise ValueError("The data are still being opened. Wait for that, or press Stop.")
            self._job.is_stopped = True
            self._job = _Job(opens_data)
            self.busy.layout.display = None
            self._show_progress(self._job, "Working", 0)
            arguments = self._job, self.worker, work, done
            self.worker = threading.Thread(target=self._work, args=arguments, daemon=True)
            self.worker.start()

    def drop_work(self) -> None:
        """Give up any running work, for a newer request that needs none."""
        self._job.is_stopped = True
        self._job = _Job(has_ended=True)
        self.busy.layout.display = "none"

    def _stop(self) -> None:
        self._job.is_stopped = True

    def _work(
        self,
        job: _Job,
        replaced: threading.Thread | None,
        work: Callable[[], Result],
        done: Callable[[Result], object],
    ) -> None:
        ending: Callable[[], object]
        if replaced is not None:
            replaced.join()  # so that two jobs never change the dashboard's data at once
        try:
            with progress.reporting(partial(self._show_progress, job)) as report:
                report("Working", 0)
                ending = partial(done, work())
        except _Stopped:
            ending = partial(self.say, "Stopped.")
        except Exception as error:
            ending = partial(self._show_error, error)
        self.guard(self._end)(job, ending)

    def _end(self, job: _Job, ending: Callable[[], object]) -> None:
        if job is not self._job:
            return
        job.has_ended = True
        self.say("")
        try:
            ending()
        finally:
            if job is self._job:  # or else the ending has started more work
                self.busy.layout.display = "none"

    def _show_progress(self, job: _Job, stage: str, fraction: float) -> None:
        if job.is_stopped:
            raise _Stopped
        self.say(f"{stage}…")
        self._bar.value = round(max(fraction, 0), 2)

    def _show_error(self, error: Exception) -> None:
        expected = isinstance(error, ValueError | OSError)
        self.say(str(error) if expected else f"{type(error).__name__}: {error}", error=True)

    def _offer(self, suffix: str) -> None:
        """Show a link that holds the figure or the table as a file."""
        if suffix == "csv":
            self.offer(f"{self.name}.csv", partial(wb.write_table, self.table()))
        else:
            self.offer(f"{self.name}.{suffix}", partial(wb.plots.export, self.figure()))

    def offer(self, name: str, write: Callable[[Path], object]) -> None:
        """Show a link that holds what `write` puts into a file of this name."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            write(path)
            content = base64.b64encode(path.read_bytes()).decode()
        self._export.value = (
            f'<a download="{name}" href="data:application/octet-stream;base64,{content}" '
            f'style="text-decoration: underline">Download {name}</a>'
        )

    def _show_code(self) -> None:
        self._export.value = code_block("\n".join(["import workbench as wb", "", *self.code()]))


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
    messages = [str(warning.message) for warning in caught if warning.category is UserWarning]
    return result, " ".join(messages)
