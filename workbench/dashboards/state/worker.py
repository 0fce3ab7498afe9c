"""The thread on which slow steps run, one at a time."""

import threading
from collections.abc import Callable
from functools import partial

from workbench.dashboards.state.steps import Interrupted, Step
from workbench.runtime import progress


class Worker:
    """Runs the step that is wanted. One that no longer is ends at its next report of progress."""

    def __init__(
        self, lock: threading.Condition, ended: Callable[[Step], None], report: progress.Listener
    ) -> None:
        self.wanted: Step | None = None
        self._lock = lock
        self._ended = ended
        self._report = report
        self._is_running = False

    def want(self, step: Step | None) -> None:
        """Run this step instead of any other. Call it while holding the lock."""
        self.wanted = step
        if step is not None and not self._is_running:
            self._is_running = True
            threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while step := self._next():
            try:
                with progress.reporting(partial(self._pass_on, step)):
                    step.run()
            except Interrupted:
                continue
            self._ended(step)

    def _next(self) -> Step | None:
        with self._lock:
            self._is_running = self.wanted is not None
            return self.wanted

    def _pass_on(self, step: Step, stage: str, fraction: float) -> None:
        if step is not self.wanted:
            raise Interrupted
        self._report(stage, fraction)
