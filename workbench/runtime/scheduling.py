"""How work reaches dask."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import dask
import numpy as np
from dask.base import get_scheduler
from dask.system import CPU_COUNT
from numba.core import event

from workbench.runtime.progress import Listener, reporting

Result = TypeVar("Result")


class _CompileNotice(event.Listener):
    def __init__(self, report: Listener) -> None:
        self.report = report

    def on_start(self, _: event.Event) -> None:
        self.report("Compiling, on first use only", -1)

    def on_end(self, _: event.Event) -> None:
        pass


def compute(work: Any, stage: str, **options: Any) -> Any:
    """Compute lazy work on dask's current scheduler, as one stage of the progress."""
    with reporting() as report, event.install_listener("numba:compile", _CompileNotice(report)):

        def after_task(key: Any, result: Any, graph: Any, state: dict, worker: Any) -> None:
            left = sum(len(state[queue]) for queue in ("ready", "waiting", "running"))
            report(stage, len(state["finished"]) / (len(state["finished"]) + left))

        # Passed with the call, since dask's registered callbacks are shared between threads.
        return dask.compute(work, callbacks=[(None, None, None, after_task, None)], **options)[0]


def active_client() -> Any:
    """The active dask.distributed client, if there is one."""
    owner = getattr(get_scheduler(), "__self__", None)
    return owner if hasattr(owner, "gather") else None


def local() -> dict[str, str]:
    """Options that keep a computation in this process, where its data already is."""
    return {"scheduler": "threads"} if active_client() else {}


def on_cluster(
    tasks: Sequence[Any], stage: str, keep: Callable[[int, Any], None] | None = None
) -> list[Any]:
    """Send the tasks one by one: no graph is large, and a lost worker's share can be run again."""
    from distributed import as_completed

    futures, results = [active_client().compute(task) for task in tasks], {}
    try:
        with reporting() as report:
            numbers = {future.key: n for n, future in enumerate(futures)}
            for future, result in as_completed(futures, with_results=True):
                results[numbers[future.key]] = result
                if keep:
                    keep(numbers[future.key], result)
                report(stage, len(results) / len(tasks))
    finally:
        active_client().cancel(futures)
    return [results[n] for n in range(len(tasks))]


def split_evenly(costs: np.ndarray, least: float) -> list[slice]:
    """Cut a sequence into runs of like cost: enough to keep the cores busy, few below `least`."""
    running = np.cumsum(costs, dtype=float)
    count = int(np.clip(running[-1] / least, 1, max(4 * CPU_COUNT, running[-1] / (20 * least))))
    cuts = np.searchsorted(running, running[-1] * np.arange(1, count) / count) + 1
    edges = np.unique([0, *cuts, len(costs)]).tolist()
    return list(map(slice, edges[:-1], edges[1:]))


def run_all(
    calls: Sequence[Callable[[], Result]],
    stage: str,
    keep: Callable[[int, Result], None] | None = None,
    *,
    here: bool = False,
) -> list[Result]:
    """Run each call as a dask task, on the cluster unless `here`. `keep` gets each result as it comes."""

    def kept(number: int) -> Result:
        result = calls[number]()
        if keep:
            keep(number, result)
        return result

    if active_client() and not here:
        return on_cluster([dask.delayed(call, traverse=False)() for call in calls], stage, keep)
    tasks = [dask.delayed(partial(kept, n), traverse=False)() for n in range(len(calls))]
    return compute(tasks, stage, optimize_graph=False, **local())
