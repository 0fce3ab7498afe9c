"""How work reaches dask, and how its progress is shown."""

import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np
from dask.base import get_scheduler
from dask.system import CPU_COUNT
from numba.core import event
from tqdm.auto import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")
Listener = Callable[[str, float], None]

MAP_CHUNK_BYTES = 16e6
QUIET_SECONDS = 1.0

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def progress(listener: Listener | None = None) -> Iterator[Listener]:
    """Send the progress of the work inside to ``listener(stage, fraction)``.

    The fraction is negative while it is unknown. The default is the enclosing listener, or else one
    bar that appears when the work takes long.
    """
    began = time.monotonic()
    bars: list[tqdm] = []

    def show_bar(stage: str, fraction: float) -> None:
        if not bars and (fraction < 0 or time.monotonic() - began > QUIET_SECONDS):
            layout = "{l_bar}{bar}| {elapsed}"
            bars.append(tqdm(desc=stage, total=1.0, leave=False, disable=None, bar_format=layout))
        for bar in bars:
            bar.set_description_str(stage, refresh=fraction < 0)
            bar.update(max(fraction, 0) - bar.n)

    report = listener or _listener.get() or show_bar
    token = _listener.set(report)
    try:
        yield report
    finally:
        _listener.reset(token)
        for bar in bars:
            bar.close()


def report(stage: str, fraction: float) -> None:
    """Tell the enclosing `progress` how far the work is."""
    if listener := _listener.get():
        listener(stage, fraction)


def in_steps(function: Callable[[Item], Result], items: Mapping[str, Item]) -> list[Result]:
    """Apply a function to one item after another, each a named, equal part of the progress."""
    results: list[Result] = []

    def report_part(name: str, stage: str, fraction: float) -> None:
        overall = fraction if fraction < 0 else (len(results) + fraction) / len(items)
        report(f"{name}: {stage}", overall)

    with progress() as report:
        for name, item in items.items():
            report(name, len(results) / len(items))
            with progress(partial(report_part, name)):
                results.append(function(item))
    return results


class _CompileNotice(event.Listener):
    def __init__(self, report: Listener) -> None:
        self.report = report

    def on_start(self, _: event.Event) -> None:
        self.report("Compiling, on first use only", -1)

    def on_end(self, _: event.Event) -> None:
        pass


def compute(work: Any, stage: str, **options: Any) -> Any:
    """Compute lazy work on dask's current scheduler, as one stage of the progress."""
    with progress() as report, event.install_listener("numba:compile", _CompileNotice(report)):

        def after_task(key: Any, result: Any, graph: Any, state: dict, worker: Any) -> None:
            left = sum(len(state[queue]) for queue in ("ready", "waiting", "running"))
            report(stage, len(state["finished"]) / (len(state["finished"]) + left))

        # Passed with the call, since dask's registered callbacks are shared between threads.
        return dask.compute(work, callbacks=[(None, None, None, after_task, None)], **options)[0]


def _client() -> Any:
    """The active dask.distributed client, if there is one."""
    owner = getattr(get_scheduler(), "__self__", None)
    return owner if hasattr(owner, "gather") else None


def local() -> dict[str, str]:
    """Options that keep a computation in this process, where its data already is."""
    return {"scheduler": "threads"} if _client() else {}


def _on_cluster(
    tasks: Sequence[Any], stage: str, keep: Callable[[int, Any], None] | None = None
) -> list[Any]:
    """Send the tasks one by one: no graph is large, and a lost worker's share can be run again."""
    from distributed import as_completed

    futures, results = [_client().compute(task) for task in tasks], {}
    try:
        with progress() as report:
            numbers = {future.key: n for n, future in enumerate(futures)}
            for future, result in as_completed(futures, with_results=True):
                results[numbers[future.key]] = result
                if keep:
                    keep(numbers[future.key], result)
                report(stage, len(results) / len(tasks))
    finally:
        _client().cancel(futures)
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

    if _client() and not here:
        return _on_cluster([dask.delayed(call, traverse=False)() for call in calls], stage, keep)
    tasks = [dask.delayed(partial(kept, n), traverse=False)() for n in range(len(calls))]
    return compute(tasks, stage, optimize_graph=False, **local())


def lazy_maps(
    painters: Sequence[Callable[..., None]],
    shape: tuple[int, int],
    *inputs: da.Array,
    most: int = 64,
) -> da.Array:
    """Stack one picture per image without drawing any yet.

    Each painter is called with a float32 array of `shape` that it must fill entirely, and with its
    image's part of every lazy input. A chunk holds at `most` so many images.
    """
    most = int(min([most, *(maps.chunksize[0] for maps in inputs)]))
    step = int(np.clip(MAP_CHUNK_BYTES / (4 * np.prod(shape)), 1, most))
    return _per_image(partial(_paint_chunk, shape), painters, inputs, step, shape, np.float32)


def measure_maps(
    measures: Sequence[Callable[..., Result]], *inputs: da.Array, stage: str
) -> list[Result]:
    """Call each image's measure on its part of every lazy input, streaming chunk by chunk."""
    largest = max((np.prod(maps.shape[1:]) for maps in inputs), default=1)
    step = int(np.clip(MAP_CHUNK_BYTES / (4 * largest), 1, min(64, len(measures) // 8 + 1)))
    step = int(min([maps.chunksize[0] for maps in inputs if maps.numblocks[0] > 1] or [step]))
    lazy = _per_image(_measure_chunk, measures, inputs, step, (), object)
    return list(
        np.concatenate(_on_cluster(lazy.to_delayed(), stage)) if _client() else compute(lazy, stage)
    )


def _per_image(
    on_chunk: Callable[..., np.ndarray],
    functions: Sequence[Callable[..., Any]],
    inputs: Sequence[da.Array],
    step: int,
    shape: tuple[int, ...],
    dtype: type,
) -> da.Array:
    work = np.fromiter(functions, dtype=object, count=len(functions))
    operands: list[Any] = [da.from_array(work, chunks=step, name=False), "i"]
    for position, maps in enumerate(inputs):
        whole = maps.rechunk((step,) + (-1,) * (maps.ndim - 1))
        operands += [whole, ("i", *(f"in{position}-{axis}" for axis in range(1, maps.ndim)))]
    axes = {f"out{axis}": size for axis, size in enumerate(shape)}
    return da.blockwise(
        on_chunk,
        ("i", *axes),
        *operands,
        new_axes=axes,
        concatenate=True,
        meta=np.empty((0,) * (len(shape) + 1), dtype),
        name=f"workbench-{uuid.uuid4().hex}",
    )


def _paint_chunk(shape: tuple[int, int], painters: np.ndarray, *inputs: np.ndarray) -> np.ndarray:
    chunk = np.empty((len(painters), *shape), np.float32)
    for paint, picture, *parts in zip(painters, chunk, *inputs, strict=True):
        paint(picture, *parts)
    return chunk


def _measure_chunk(measures: np.ndarray, *inputs: np.ndarray) -> np.ndarray:
    results = (measure(*parts) for measure, *parts in zip(measures, *inputs, strict=True))
    return np.fromiter(results, dtype=object, count=len(measures))
