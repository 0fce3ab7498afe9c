"""Run a function on each image's pictures, chunk by chunk."""

import uuid
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from workbench.runtime.scheduling import Result, active_client, compute, on_cluster

MAP_CHUNK_BYTES = 16e6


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
        np.concatenate(on_cluster(lazy.to_delayed(), stage))
        if active_client()
        else compute(lazy, stage)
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
