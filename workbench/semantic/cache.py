"""The stages' cache."""

import io
import json
import uuid
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from dask.base import tokenize
from PIL import Image

from workbench.io.pixels import read_pixels
from workbench.runtime import files as resources
from workbench.runtime import progress
from workbench.runtime.cache import cache_folder, read_cached, scratch_folder, write_cached

BATCH = 6  # images described together


def _entry(function: Callable, suffix: str, *inputs: Any) -> Path:
    key = getattr(function, "cache_key", None) or uuid.uuid4().hex
    return cache_folder() / "semantic" / f"{tokenize(key, *inputs)}{suffix}"


def _parse_answers(content: bytes) -> list[str] | None:
    answers = json.loads(content)
    is_text = isinstance(answers, list) and all(isinstance(text, str) for text in answers)
    return answers if is_text else None


def _parse_segments(content: bytes) -> list[tuple[str, np.ndarray]]:
    with np.load(io.BytesIO(content)) as file:
        return list(zip(file["names"].tolist(), file["masks"], strict=True))


def _segment(
    segmenter: Callable, image: np.ndarray, wanted: list[str]
) -> list[tuple[str, np.ndarray]]:
    """Each object that is found, as its name and its mask."""
    entry = _entry(segmenter, ".npz", image, wanted)
    if (kept := read_cached(entry, _parse_segments)) is not None:
        return kept
    found = list(segmenter(image, wanted))
    np.savez_compressed(
        file := io.BytesIO(),
        names=np.array([name for name, _ in found], str),
        masks=np.array([mask for _, mask in found], bool),
    )
    if hasattr(segmenter, "cache_key"):
        write_cached(entry, file.getvalue())
    return _parse_segments(file.getvalue())


def _with_checksum(jpeg: bytes) -> bytes:
    """A damaged JPEG often still decodes. Decoders ignore what follows the picture's end."""
    return jpeg + zlib.crc32(jpeg).to_bytes(4)


def _is_whole(content: bytes) -> bool:
    return len(content) > 4 and content == _with_checksum(content[:-4])


def _inpaint(inpainter: Callable, image: np.ndarray, mask: np.ndarray) -> Path:
    """The file with the picture that lacks this object."""
    entry = _entry(inpainter, ".jpg", image, mask)
    if read_cached(entry, _is_whole):
        return entry
    picture = Image.fromarray(inpainter(image, mask))
    picture.save(file := io.BytesIO(), "JPEG", quality=97, subsampling=0)
    content = _with_checksum(file.getvalue())
    if not write_cached(entry, content):
        entry = scratch_folder() / entry.name
        resources.write_whole(entry, content)
    return entry


def _ask(
    describer: Callable, pictures: Sequence[tuple], prompt: str, count: int, stage: str
) -> list[list[str]]:
    """Each picture's answers. `pictures` are arguments of `read_pixels`."""
    answers: dict[int, list[str]] = {}
    waiting = []
    for n, picture in enumerate(pictures):
        progress.report(stage, len(answers) / len(pictures))
        pixels = read_pixels(*picture)
        entry = _entry(describer, ".json", pixels, prompt, count)
        if (kept := read_cached(entry, _parse_answers)) is not None:
            answers[n] = kept
        else:
            waiting.append((n, entry, pixels))
        if len(waiting) == BATCH or (waiting and n + 1 == len(pictures)):
            numbers, entries, images = zip(*waiting, strict=True)
            for number, entry, texts in zip(
                numbers, entries, describer(images, prompt, count), strict=True
            ):
                answers[number] = list(texts)
                if hasattr(describer, "cache_key"):
                    write_cached(entry, json.dumps(answers[number]).encode())
            waiting = []
    return [answers[n] for n in range(len(pictures))]
