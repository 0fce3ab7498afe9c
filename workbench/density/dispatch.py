"""Keep a long fit's finished chunks on disk until it ends, so that it can be interrupted and resumed."""

import io
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from dask.base import tokenize

from workbench.runtime import files, scheduling
from workbench.runtime.cache import cache_folder, read_cached, write_cached

LONG_JOB = 3e8  # pairs of points; about ten seconds' work on two cores


@contextmanager
def checkpoints(pairs: float, *job: Any) -> Iterator[Path | None]:
    """The folder for a long job's chunks, which is removed when the job succeeds."""
    if pairs < LONG_JOB:
        yield None
        return
    folder = cache_folder() / "unfinished" / tokenize(files.__version__, *job)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


def run_all(calls: Sequence[partial], stage: str, folder: Path | None) -> list[Any]:
    """As `scheduling.run_all`, for calls that return arrays, skipping those that an earlier run finished."""
    if folder is None:
        return scheduling.run_all(calls, stage)
    # The folder stands for the job's points, so a call is known by its place and further arguments.
    paths = [
        folder / f"{tokenize(n, len(calls), call.args[0], call.args[2:])}.npz"
        for n, call in enumerate(calls)
    ]
    results = [read_cached(path, _parse) for path in paths]
    waiting = [n for n, result in enumerate(results) if result is None]

    def keep(number: int, arrays: Sequence[np.ndarray]) -> None:
        np.savez(file := io.BytesIO(), *arrays)
        write_cached(paths[waiting[number]], file.getvalue())

    fresh = scheduling.run_all([calls[n] for n in waiting], stage, keep)
    for n, result in zip(waiting, fresh, strict=True):
        results[n] = result
    return results


def _parse(content: bytes) -> list[np.ndarray]:
    with np.load(io.BytesIO(content)) as file:  # a zip file, whose checksums show damage
        return list(file.values())
