"""A dashboard's one state. Every action changes it, and then the page is drawn anew."""

import threading
import traceback
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

from workbench.dashboards.state.controls import Control
from workbench.dashboards.state.screen import Screen
from workbench.dashboards.state.steps import Step, in_words
from workbench.dashboards.state.view import View, Waiting
from workbench.dashboards.state.wording import reword
from workbench.dashboards.state.worker import Worker
from workbench.dashboards.state.workspace import Workspace
from workbench.runtime import progress

STOPPED = "Stopped."
_REMEMBERED = 24  # slow results that are kept after they have left the screen


class Page(NamedTuple):
    """A function that describes the screen, and the words above that."""

    draw: Callable[[View], None]
    heading: str
    first_step: str
    tab: str = ""  # a page without one is reached by a button


class State:
    """The workspace, the page and the user's wishes. `screen` is always what follows from those.

    `presets` tell pages what a notebook asked for, such as the studies to start with.
    """

    def __init__(
        self,
        pages: Mapping[str, Page],
        workspace: Workspace,
        presets: Mapping[str, Any] | None = None,
    ) -> None:
        self.pages = pages
        self.workspace = workspace
        self.page = next(iter(pages))
        self.memories: dict[str, dict[str, Any]] = defaultdict(dict)
        self.on_draw: Callable[[], object] = lambda: None
        self.on_progress: progress.Listener = lambda stage, fraction: None
        self.lock = threading.Condition()
        self.presets = presets or {}
        self._wishes: dict[Hashable, Any] = {}
        self._complaint = ""  # about the last action
        self._recent: deque[Step] = deque(maxlen=_REMEMBERED)
        self._worker = Worker(self.lock, self._step_ended, self._report)
        with self.lock:
            self._draw()

    @property
    def running(self) -> Step | None:
        """The slow step that is under way."""
        return self._worker.wanted

    @property
    def can_restart(self) -> bool:
        """Whether the screen lacks something because slow work was stopped or has failed."""
        return any(step.doing and step.problem for step in self.screen.steps)

    def act(self, action: Callable[[], object]) -> Any:
        """Run an action and draw the page. Gives what the action returns, or None on an error."""
        with self.lock:
            self._complaint = ""
            outcome = None
            try:
                with progress.reporting(self._report):
                    outcome = action()
            except Exception as error:
                self._complaint = in_words(error)
            self._draw()
            return outcome

    def set(self, **values: Any) -> None:
        """Set controls by their keys, one after another, as a user would."""
        for key, value in values.items():
            with self.lock:
                control = self._control(key)
                if control.granted(value) is None:
                    raise ValueError(f"{value!r} is not among the choices for {key}.")
                self.change(key, value)

    def change(self, key: str, value: Any) -> None:
        """Take a widget's new value."""
        self.act(lambda: self.wish(key, value))

    def press(self, text: str) -> Any:
        """Press a button."""
        with self.lock:
            if text not in self.screen.buttons:
                raise ValueError(f"There is no button {text!r} on the screen.")
            return self.act(self.screen.buttons[text].action)

    def point(self, panel: str, event: str, x: float, y: float) -> None:
        """Pass on what the pointer does in a figure."""
        with self.lock:
            shown = self.screen.panels.get(panel)
            if shown and (action := shown.pointer.get(event)):
                self.act(lambda: action(x, y))

    def wait(self) -> None:
        """Return once the screen has all that it needs, or cannot get it."""
        with self.lock:
            self.lock.wait_for(lambda: not self.screen.waiting)

    # What follows is for actions, and draws nothing.

    def wish(self, key: str, value: Any) -> None:
        """Set a control on the screen. None brings its default back."""
        control = self._control(key)
        if control.on_change:
            control.on_change(value)
        else:
            self.wish_for(self.screen.page, control, value)

    def wish_for(self, page: str, control: Control, value: Any) -> None:
        """Set a control that may not be on the screen yet."""
        self._wishes[_address(page, control)] = value

    def wished(self, page: str, control: Control) -> Any:
        """The value that the user gave a control, or None."""
        return self._wishes.get(_address(page, control))

    def go(self, page: str) -> None:
        """Change the page."""
        self.page = page

    def stop(self) -> None:
        """Give up all slow work, until `restart`."""
        for step in [*self.screen.waiting, self.running]:
            if step and not step.is_done:
                step.problem = STOPPED

    def restart(self) -> None:
        """Try again the screen's steps that were stopped or have failed."""
        for step in self.screen.steps:
            step.problem = ""

    def _control(self, key: str) -> Control:
        controls = self.screen.controls
        if key not in controls:
            raise ValueError(f"There is no control {key!r} now, only {', '.join(controls)}.")
        return controls[key]

    def _draw(self) -> None:
        page = self.pages[self.page]
        screen = Screen(self.page, page.heading, page.first_step)
        try:
            page.draw(View(self, screen))
        except Waiting:
            pass
        except Exception as error:
            screen.problem = in_words(error)
        screen.problem = self._complaint or screen.problem
        reword(screen)
        self.screen = screen
        self._worker.want(self._next_step())
        self.lock.notify_all()
        self.on_draw()

    def _next_step(self) -> Step | None:
        """The newest request replaces a running one. Work for the workspace outlasts its page."""
        running = self.running
        if running in self.screen.waiting:
            return running
        if self.screen.waiting:
            return self.screen.waiting[0]
        if running and not (running.is_done or running.problem) and self.workspace.holds(running):
            return running
        return None

    def _step_ended(self, step: Step) -> None:
        with self.lock:
            self._recent.append(step)
            try:
                self._draw()
            except Exception:  # of the widgets, which must not end the work that others wait for
                traceback.print_exc()

    def _report(self, stage: str, fraction: float) -> None:
        self.on_progress(stage, fraction)


def _address(page: str, control: Control) -> Hashable:
    return "" if control.is_shared else page, control.key, control.scope
