"""How Ctrl-C, an error or a listener that raises stops the tasks that are already running.

Python cannot interrupt a thread, so the tasks of one `job` share a flag. A long loop in Python calls
`check`. A compiled loop is given `flag()` and returns early, and its result is thrown away.
dask's threads see the job because they inherit the caller's context variables.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context

import numpy as np
from numba.core import event

from workbench.runtime import progress

BEAT_SECONDS = 0.1  # how often the listener is asked again while no task ends
GRACE_SECONDS = 0.5  # the longest wait for a task that cannot stop, such as a user's model


class Stopped(BaseException):
    """Ends a task of a stopped job. Like KeyboardInterrupt, it passes ``except Exception``."""


class _CompilerCheck(event.Listener):
    """Ends a task between two of the compiler's passes, which together take many seconds."""

    def on_start(self, _: event.Event) -> None:
        check()

    def on_end(self, _: event.Event) -> None:
        pass


class _Job:
    """What the tasks of one computation share."""

    def __init__(self, listener: progress.Listener, stage: str, outer: _Job | None) -> None:
        self.listener = listener
        self.news = stage, 0.0
        self.outer = outer  # the job, if any, in whose task this one runs
        self.flag = np.zeros(1, bool)
        self.cause: BaseException | None = None  # what the listener raised
        self.running = 0
        self.task_ended = threading.Condition()
        self.telling = threading.RLock()  # a listener need not be safe on several threads

    def check(self) -> None:
        if self.outer:
            self.outer.check()
        if self.flag[0]:
            raise Stopped

    def report(self, stage: str, fraction: float) -> None:
        with self.telling:
            self.check()
            self.news = stage, fraction
            try:
                self.listener(stage, fraction)
            except BaseException as error:
                self.cause = error
                self.flag[0] = True
                raise Stopped from None

    def beat(self, ended: threading.Event) -> None:
        """Repeat the latest news, so that a bar appears and a listener can stop one long task."""
        try:
            while not ended.wait(BEAT_SECONDS):
                with self.telling:
                    self.report(*self.news)
        except Stopped:
            self.flag[0] = True

    def stop(self) -> None:
        self.flag[0] = True
        with self.task_ended:
            self.task_ended.wait_for(lambda: not self.running, GRACE_SECONDS)


_job: ContextVar[_Job | None] = ContextVar("job", default=None)


@contextmanager
def job(stage: str) -> Iterator[progress.Listener]:
    """As `progress.reporting`. Whatever ends the work inside early ends its running tasks too."""
    with progress.reporting() as listener:
        own = _Job(listener, stage, _job.get())
        ended = threading.Event()
        heart = threading.Thread(target=copy_context().run, args=(own.beat, ended), daemon=True)
        token = _job.set(own)
        try:
            heart.start()
            with progress.reporting(own.report):
                yield own.report
        except BaseException:
            own.stop()
            if own.cause is None:
                raise
        finally:
            _job.reset(token)
            ended.set()
        heart.join()
        if own.cause is not None:
            raise own.cause


@contextmanager
def task() -> Iterator[None]:
    """Mark work that its job waits for. If the job was stopped, the work has no result."""
    own = _job.get()
    if own is None:  # on a cluster, or in a user's own ``.compute()``
        yield
        return
    with own.task_ended:
        own.running += 1
    try:
        own.check()
        with event.install_listener("numba:run_pass", _CompilerCheck()):
            yield
        own.check()
    finally:
        with own.task_ended:
            own.running -= 1
            own.task_ended.notify_all()


def check() -> None:
    """End this task if its job was stopped."""
    if own := _job.get():
        own.check()


def flag() -> np.ndarray:
    """One boolean that turns true when this task's job is stopped, for compiled code to read."""
    own = _job.get()
    return own.flag if own else np.zeros(1, bool)
