"""Run a function on each image's pictures, chunk by chunk."""

import uuid
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.system import CPU_COUNT
from dask.task_spec import Task, TaskRef

from workbench.runtime import stopping
from workbench.runtime.scheduling import active_client, compute, on_cluster

MAP_CHUNK_BYTES = 16e6
_BYTES_PER_PIXEL = 4  # float32
_MOST_IMAGES = 64  # in a chunk
_FEWEST_CHUNKS = 4 * CPU_COUNT  # roughly, so that a small study keeps the cores busy too


def lazy_maps(
    painters: Sequence[Callable[..., None]],
    shape: tuple[int, int],
    *inputs: da.Array,
    most: int = _MOST_IMAGES,
) -> da.Array:
    """Stack one picture per image without drawing any yet.

    Each painter is called with a float32 array of `shape` that it must fill entirely, and with its
    image's part of every lazy input. A chunk holds at `most` so many images.
    """
    for maps in inputs:
        most = min(most, int(maps.chunksize[0]))
    chunk_length = _images_that_fit(np.prod(shape), most)
    paint = partial(_paint_chunk, shape)
    return _map_chunks(paint, painters, inputs, chunk_length, shape, np.float32)


def measure_maps[Result](
    measures: Sequence[Callable[..., Result]], *inputs: da.Array, stage: str
) -> list[Result]:
    """Call each image's measure on its part of every lazy input, streaming chunk by chunk."""
    input_lengths = [int(maps.chunksize[0]) for maps in inputs if maps.numblocks[0] > 1]
    pixels = max((np.prod(maps.shape[1:]) for maps in inputs), default=1)
    chunk_length = min(input_lengths, default=_images_per_task(pixels, len(measures)))
    results = _map_chunks(_measure_chunk, measures, inputs, chunk_length, (), object)
    if active_client():
        return list(np.concatenate(on_cluster(results.to_delayed(), stage)))
    return list(compute(results, stage))


def lazy_view(maps: np.ndarray) -> da.Array:
    """Pictures in memory as a lazy stack. Unlike ``da.from_array``, this does not copy them."""
    step = _images_per_task(np.prod(maps.shape[1:]), len(maps))
    parts = np.split(maps, range(step, len(maps), step))
    name = f"view-{uuid.uuid4().hex}"
    graph = {_key(name, number, maps.ndim): part for number, part in enumerate(parts)}
    chunks = (tuple(map(len, parts)), *((size,) for size in maps.shape[1:]))
    return da.Array(graph, name, chunks, maps.dtype)


def _images_per_task(pixels: Any, images: int) -> int:
    return _images_that_fit(pixels, min(_MOST_IMAGES, images // _FEWEST_CHUNKS + 1))


def _images_that_fit(pixels: Any, most: int) -> int:
    """How many images with this many pixels make a chunk."""
    return int(np.clip(MAP_CHUNK_BYTES / (_BYTES_PER_PIXEL * max(pixels, 1)), 1, most))


def _map_chunks(
    on_chunk: Callable[..., np.ndarray],
    functions: Sequence[Callable[..., Any]],
    inputs: Sequence[da.Array],
    chunk_length: int,
    shape: tuple[int, ...],
    dtype: type,
) -> da.Array:
    """Lazily call ``on_chunk(functions, *inputs)`` on each chunk. It gives one `shape` an image.

    The graph is written out, because dask's blockwise costs a millisecond a chunk under the lock.
    """
    inputs = [maps.rechunk((chunk_length, *[-1] * (maps.ndim - 1))) for maps in inputs]
    runs = [functions[n : n + chunk_length] for n in range(0, len(functions), chunk_length)]
    name = f"workbench-{uuid.uuid4().hex}"  # or dask would hash the functions and their data
    tasks: dict[Any, Task] = {}
    for number, run in enumerate(runs):
        key = _key(name, number, 1 + len(shape))
        parts = [TaskRef(_key(maps.name, number, maps.ndim)) for maps in inputs]
        tasks[key] = Task(key, partial(on_chunk, run), *parts)
    graph = HighLevelGraph.from_collections(name, tasks, inputs)
    chunks = (tuple(map(len, runs)), *((size,) for size in shape))
    return da.Array(graph, name, chunks, meta=np.empty((0,) * len(chunks), dtype))


def _key(name: str, number: int, dimensions: int) -> tuple:
    """What dask calls a chunk of an array that is cut along its first axis alone."""
    return (name, number, *[0] * (dimensions - 1))


def _paint_chunk(shape: tuple[int, int], painters: Sequence, *inputs: np.ndarray) -> np.ndarray:
    chunk = np.empty((len(painters), *shape), np.float32)
    with stopping.task():
        for paint, picture, *parts in zip(painters, chunk, *inputs, strict=True):
            stopping.check()
            paint(picture, *parts)
    return chunk


def _measure_chunk(measures: Sequence, *inputs: np.ndarray) -> np.ndarray:
    results = np.empty(len(measures), object)
    with stopping.task():
        for n, (measure, *parts) in enumerate(zip(measures, *inputs, strict=True)):
            stopping.check()
            results[n] = measure(*parts)
    return results
