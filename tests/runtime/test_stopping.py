import threading
import time

import dask
import numba
import pytest

from workbench.runtime import progress, scheduling, stopping

PATIENCE = 60  # seconds, after which a test that waits for another thread fails


class Endless:
    """A task that runs until its flag is set, as a compiled loop does."""

    def __init__(self):
        self.began = threading.Event()
        self.was_stopped = threading.Event()

    def __call__(self):
        stopped = stopping.flag()
        self.began.set()
        deadline = time.monotonic() + PATIENCE
        while not stopped[0] and time.monotonic() < deadline:
            time.sleep(0.001)
        if stopped[0]:
            self.was_stopped.set()
        return "nonsense"

    def press_stop(self, stage, fraction):
        if self.began.is_set():
            raise InterruptedError("Stop was pressed")


@pytest.mark.parametrize("scheduler", ["threads", "synchronous"])
def test_a_listener_stops_a_running_task_whose_result_is_not_kept(scheduler):
    task = Endless()
    kept = {}
    with (
        dask.config.set(scheduler=scheduler),
        pytest.raises(InterruptedError, match="pressed"),
        progress.reporting(task.press_stop),
    ):
        scheduling.run_all([task], "Waiting", kept.__setitem__)
    assert task.was_stopped.wait(PATIENCE)
    assert not kept
    assert scheduling.run_all([int], "Going on") == [0]


@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
def test_an_interruption_or_error_stops_the_other_tasks(error):
    task = Endless()

    def fail():
        task.began.wait(PATIENCE)
        raise error

    with pytest.raises(error):
        scheduling.run_all([task, fail], "Waiting", at_once=2)
    assert task.was_stopped.wait(PATIENCE)


def test_stopping_reaches_the_tasks_of_an_analysis_within():
    task = Endless()
    with pytest.raises(InterruptedError), progress.reporting(task.press_stop):
        scheduling.run_analyses([lambda: scheduling.run_all([task], "Inner")], "Outer")
    assert task.was_stopped.wait(PATIENCE)


def test_a_stopped_task_does_not_finish_compiling():
    task = Endless()
    function = numba.njit(lambda: 1)
    ended = threading.Event()

    def compile_when_stopped():
        task()
        try:
            function()
        finally:
            ended.set()

    with pytest.raises(InterruptedError), progress.reporting(task.press_stop):
        scheduling.run_all([compile_when_stopped], "Waiting")
    assert ended.wait(PATIENCE)
    assert not function.signatures
    assert function() == 1
