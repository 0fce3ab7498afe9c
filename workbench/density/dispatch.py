"""Run a compiled loop over a Batch: in chunks, on dask, and resuming after an interruption."""

import io
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from dask.base import tokenize

from workbench.density.compiled import loops
from workbench.density.compiled.batch import Batch, point_starts, take
from workbench.runtime import files, scheduling
from workbench.runtime.cache import cache_folder, read_cached, write_cached

# Costs are in pairs of points.
LONG_JOB = 3e8  # about ten seconds' work on two cores
_LEAST_TASK = 4e5
_OVERHEAD_POINTS = 50  # an image costs as much as if it had this many more

Arrays = dict[str, np.ndarray]
Runner = Callable[[Any, Batch, str], SimpleNamespace]


@contextmanager
def runner(batch: Batch) -> Iterator[Runner]:
    """Give `run` for one fit. A long fit keeps its finished chunks on disk until it succeeds."""
    if _costs(batch).sum() < LONG_JOB:
        yield run
        return
    folder = cache_folder() / "unfinished" / tokenize(files.__version__, batch)
    yield partial(run, checkpoints=folder)
    shutil.rmtree(folder, ignore_errors=True)


def run(loop: Any, batch: Batch, stage: str, checkpoints: Path | None = None) -> SimpleNamespace:
    """Run one of `loops` on every chunk of the batch, and join each of its named results."""
    if checkpoints is None and _costs(batch).sum() < _LEAST_TASK:  # as for a slider's one image
        return SimpleNamespace(**scheduling.run_now(partial(_call, loop.__name__, batch), stage))
    parts = [take(batch, images) for images in image_chunks(batch)]
    if checkpoints is None:
        results = scheduling.run_all([partial(_call, loop.__name__, p) for p in parts], stage)
    else:
        results = _resume(loop.__name__, parts, stage, checkpoints)
    return SimpleNamespace(
        **{name: np.concatenate([result[name] for result in results]) for name in results[0]}
    )


def image_chunks(batch: Batch) -> list[slice]:
    """Cut the images into runs of like cost. Those that share their parameters stay together."""
    edges = np.flatnonzero(np.diff(batch.group, prepend=-1, append=-1))
    group_costs = np.add.reduceat(_costs(batch), edges[:-1])
    runs = scheduling.split_evenly(group_costs, _LEAST_TASK)
    return [slice(edges[groups.start], edges[groups.stop]) for groups in runs]


def _costs(batch: Batch) -> np.ndarray:
    return (np.diff(point_starts(batch)) + float(_OVERHEAD_POINTS)) ** 2


def _call(loop: str, batch: Batch) -> Arrays:
    """By name, so that a cluster's workers use their cached code and compile none that is sent."""
    return getattr(loops, loop)(batch)._asdict()


def _resume(loop: str, parts: list[Batch], stage: str, folder: Path) -> list[Arrays]:
    """Run only those chunks that no earlier run has left in the folder."""
    paths = [folder / f"{tokenize(loop, part)}.npz" for part in parts]
    results: list[Any] = [read_cached(path, _parse) for path in paths]
    waiting = [n for n, result in enumerate(results) if result is None]

    def keep(number: int, arrays: Arrays) -> None:
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **arrays)
        write_cached(paths[waiting[number]], file.getvalue())

    calls = [partial(_call, loop, parts[n]) for n in waiting]
    for n, arrays in zip(waiting, scheduling.run_all(calls, stage, keep), strict=True):
        results[n] = arrays
    return results


def _parse(content: bytes) -> Arrays:
    with np.load(io.BytesIO(content)) as file:  # a zip file, whose checksums show damage
        return dict(file)
