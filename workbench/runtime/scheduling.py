"""How work reaches dask: on this machine's threads, or on a cluster if a client is active."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import pairwise
from typing import Any

import dask
import dask.threaded
import numpy as np
from dask.base import get_scheduler
from dask.callbacks import Callback, normalize_callback
from dask.system import CPU_COUNT
from dask.task_spec import Task
from numba.core import event
from threadpoolctl import threadpool_limits

from workbench.runtime import progress, stopping

_MOST_ANALYSES = 6  # side by side, since each takes its own memory
_RUNS_PER_CORE = 4  # so that a core that finishes early finds more to do
_LONGEST_RUN = 20  # times the least cost, so that progress moves and an interruption loses little


class _CompileNotice(event.Listener):
    """Explains the wait. numba calls it in the compiling thread, so only that work hears of it."""

    def on_start(self, _: event.Event) -> None:
        progress.report("Compiling, on first use only", progress.UNKNOWN)

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def _followed(stage: str) -> Iterator[list]:
    """One stage of the progress, and the callbacks with which dask reports on it.

    They are passed with a call, since ``with Callback(...)`` would apply to every thread's work.
    """
    with stopping.job(stage) as report, event.install_listener("numba:compile", _CompileNotice()):

        def after_task(key: Any, result: Any, graph: Any, state: dict, worker: Any) -> None:
            done = len(state["finished"])
            left = len(state["ready"]) + len(state["waiting"]) + len(state["running"])
            report(stage, done / (done + left))

        yield [normalize_callback(Callback(posttask=after_task))]


def compute(work: Any, stage: str) -> Any:
    """Compute lazy work on dask's current scheduler, as one stage of the progress."""
    with _followed(stage) as callbacks:
        (result,) = dask.compute(work, callbacks=callbacks)
    return result


def active_client() -> Any:
    """The dask.distributed client that dask would compute on, or None."""
    if "distributed" not in sys.modules:  # it is slow to import, and without it there is no client
        return None
    from distributed import Client, get_client

    configured = dask.config.get("scheduler", None)
    if isinstance(configured, Client):
        return configured
    try:
        client = get_client()
    except ValueError:
        return None
    # dask.config.set(scheduler=...) can choose another scheduler while a client is open.
    return client if get_scheduler() == client.get else None


def local() -> dict[str, str]:
    """Options that keep a computation in this process, where its data already is."""
    return {"scheduler": "threads"} if active_client() else {}


def on_cluster(
    tasks: Sequence[Any], stage: str, keep: Callable[[int, Any], None] | None = None
) -> list[Any]:
    """Send the tasks one by one: no graph is large, and a lost worker's share can be run again."""
    from distributed import as_completed

    client = active_client()
    futures = [client.compute(task) for task in tasks]
    numbers = {future.key: number for number, future in enumerate(futures)}
    results = {}
    try:
        with progress.reporting() as report:
            for future, result in as_completed(futures, with_results=True):
                number = numbers[future.key]
                results[number] = result
                if keep:
                    keep(number, result)
                report(stage, len(results) / len(tasks))
    finally:
        client.cancel(futures)
    return [results[number] for number in range(len(tasks))]


def split_evenly(costs: np.ndarray, least: float) -> list[slice]:
    """Cut a sequence into runs of like cost: enough to keep the cores busy, few below `least`."""
    running_cost = np.cumsum(costs, dtype=float)
    whole_cost = running_cost[-1]
    wanted = max(_RUNS_PER_CORE * CPU_COUNT, whole_cost / (_LONGEST_RUN * least))
    count = int(np.clip(whole_cost / least, 1, wanted))
    cuts = np.searchsorted(running_cost, whole_cost * np.arange(1, count) / count) + 1
    edges = np.unique([0, *cuts, len(costs)]).tolist()
    return [slice(start, stop) for start, stop in pairwise(edges)]


def run_all[Result](
    calls: Sequence[Callable[[], Result]],
    stage: str,
    keep: Callable[[int, Result], None] | None = None,
    *,
    here: bool = False,
    at_once: int | None = None,
) -> list[Result]:
    """Run each call as a dask task, and return the results in order.

    ``keep(number, result)`` gets each result as it comes. With `here`, a cluster is not used.
    On this machine, `at_once` replaces dask's number of threads.
    """

    def call_and_keep(number: int) -> Result:
        with stopping.task():
            result = calls[number]()
        if keep:  # not before the task has ended, since one that was cut short returns nonsense
            keep(number, result)
        return result

    if active_client() and not here:
        return on_cluster([dask.delayed(call, traverse=False)() for call in calls], stage, keep)
    # A bare graph, because building and merging delayed objects would keep the cores waiting.
    keys = [("call", number) for number in range(len(calls))]
    graph = {key: Task(key, call_and_keep, number) for number, key in enumerate(keys)}
    get = get_scheduler(**local()) or dask.threaded.get
    with _followed(stage) as callbacks:
        results = get(graph, keys, callbacks=callbacks, num_workers=at_once)
    return list(results)


def run_products[Result](calls: Sequence[Callable[[], Result]], stage: str) -> list[Result]:
    """As `run_all` on this machine, for tasks that multiply matrices.

    BLAS would start threads of its own in each task, which doubles the time.
    """
    with threadpool_limits(1, "blas") if len(calls) > 1 else nullcontext():
        return run_all(calls, stage, here=True)


def run_analyses[Result](calls: Sequence[Callable[[], Result]], stage: str) -> list[Result]:
    """Run whole analyses side by side, so that one's serial steps overlap the others' parallel ones.

    Each counts as one step of the progress.
    """

    def quietly(call: Callable[[], Result]) -> Result:
        with progress.reporting(lambda *_: None):
            return call()

    threads = dask.config.get("num_workers", None) or CPU_COUNT
    quiet_calls = [partial(quietly, call) for call in calls]
    with threadpool_limits(1, "blas"):
        return run_all(quiet_calls, stage, here=True, at_once=min(threads, _MOST_ANALYSES))


def run_now[Result](call: Callable[[], Result], stage: str) -> Result:
    """Run one call in this thread, for work that is shorter than dask's own overhead."""
    with progress.reporting() as report, event.install_listener("numba:compile", _CompileNotice()):
        result = call()
        stopping.check()
        report(stage, 1)
    return result
