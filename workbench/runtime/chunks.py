"""Run a function on each image's pictures, chunk by chunk."""

import uuid
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from workbench.runtime.scheduling import Result, active_client, compute, on_cluster

MAP_CHUNK_BYTES = 16e6
_BYTES_PER_PIXEL = 4  # float32
_MOST_IMAGES = 64  # in a chunk
_FEWEST_CHUNKS = 8  # roughly, so that a small study keeps several cores busy too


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


def measure_maps(
    measures: Sequence[Callable[..., Result]], *inputs: da.Array, stage: str
) -> list[Result]:
    """Call each image's measure on its part of every lazy input, streaming chunk by chunk."""
    input_lengths = [int(maps.chunksize[0]) for maps in inputs if maps.numblocks[0] > 1]
    if input_lengths:
        chunk_length = min(input_lengths)
    else:
        pixels = max((np.prod(maps.shape[1:]) for maps in inputs), default=1)
        most = min(_MOST_IMAGES, len(measures) // _FEWEST_CHUNKS + 1)
        chunk_length = _images_that_fit(pixels, most)
    results = _map_chunks(_measure_chunk, measures, inputs, chunk_length, (), object)
    if active_client():
        return list(np.concatenate(on_cluster(results.to_delayed(), stage)))
    return list(compute(results, stage))


def _images_that_fit(pixels: Any, most: int) -> int:
    """How many images with this many pixels make a chunk."""
    return int(np.clip(MAP_CHUNK_BYTES / (_BYTES_PER_PIXEL * pixels), 1, most))


def _map_chunks(
    on_chunk: Callable[..., np.ndarray],
    functions: Sequence[Callable[..., Any]],
    inputs: Sequence[da.Array],
    chunk_length: int,
    shape: tuple[int, ...],
    dtype: type,
) -> da.Array:
    """Lazily call ``on_chunk(functions, *inputs)`` on each chunk. It gives one `shape` an image."""
    # blockwise takes each array followed by the names of its axes. They share only "image".
    function_array = np.fromiter(functions, dtype=object, count=len(functions))
    operands: list[Any] = [
        da.from_array(function_array, chunks=chunk_length, name=False),
        ("image",),
    ]
    for number, maps in enumerate(inputs):
        other_axes = [f"input {number}, axis {axis}" for axis in range(1, maps.ndim)]
        whole_images = maps.rechunk((chunk_length, *[-1 for _ in other_axes]))
        operands += [whole_images, ("image", *other_axes)]
    new_axes = {f"result, axis {axis}": size for axis, size in enumerate(shape)}
    return da.blockwise(
        on_chunk,
        ("image", *new_axes),
        *operands,
        new_axes=new_axes,
        concatenate=True,
        meta=np.empty((0,) * (len(shape) + 1), dtype),
        name=f"workbench-{uuid.uuid4().hex}",  # or dask would hash the functions and their data
    )


def _paint_chunk(shape: tuple[int, int], painters: np.ndarray, *inputs: np.ndarray) -> np.ndarray:
    chunk = np.empty((len(painters), *shape), np.float32)
    for paint, picture, *parts in zip(painters, chunk, *inputs, strict=True):
        paint(picture, *parts)
    return chunk


def _measure_chunk(measures: np.ndarray, *inputs: np.ndarray) -> np.ndarray:
    results = (measure(*parts) for measure, *parts in zip(measures, *inputs, strict=True))
    return np.fromiter(results, dtype=object, count=len(measures))
