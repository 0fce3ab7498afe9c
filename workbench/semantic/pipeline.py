"""AUTO-SUM, stage by stage. Each stage takes the Dataset that the one before it returned.

A stage's function that has a ``cache_key`` has its results kept in the cache folder, under a hash
of that key and its inputs. So a second run is quick, and an interrupted one resumes. An entry that
is damaged, or could not be written, is made again.
"""

import io
import json
import uuid
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from dask.base import tokenize
from PIL import Image

from workbench import schema
from workbench.io.masks import read_mask
from workbench.io.objects import OBJECT_DIMS, as_objects, padded_text, with_descriptions
from workbench.io.pixels import read_pixels
from workbench.io.stimuli import PICTURE_SUFFIXES, list_files, match_files
from workbench.io.tables import loading
from workbench.runtime import chunks, progress
from workbench.runtime import files as resources
from workbench.runtime.cache import cache_folder, read_cached, scratch_folder, write_cached
from workbench.semantic import local, stages
from workbench.semantic.objects import _originals, _own_names, _pictures, own_masks, require_objects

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


def find_objects(
    study: xr.Dataset,
    *,
    names: Mapping[str, Sequence[str]] | None = None,
    describer: Callable | None = None,
    segmenter: Callable | None = None,
    cleaner: Callable = stages.clean_masks,
) -> xr.Dataset:
    """Stages 1 to 3: list each image's objects, segment them, and clean the masks up.

    `names` replaces the lists, which otherwise merge three of the `describer`'s answers. Returns
    ``name`` over (image, object) and a lazy ``mask``.
    """
    study = schema.require(study, ("stimulus",), "a study with pictures")
    segmenter = segmenter or local.Segmenter()
    masks: list[dict[str, Callable]] = []
    with progress.reporting():
        if names is None:
            answers = _ask(
                describer or local.Describer(),
                _originals(study),
                stages.LIST_PROMPT,
                3,
                "Listing objects",
            )
            names = dict(zip(study.indexes["image"], map(stages.merge_lists, answers), strict=True))
        for n, image in _pictures(study, "Segmenting"):
            label = study.indexes["image"][n]
            wanted = list(names.get(label, ()))
            cleaned = cleaner(_segment(segmenter, image, wanted))
            seen: Counter = Counter()
            masks.append({})
            for name, mask in cleaned:
                seen[name] += 1
                packed = partial(
                    np.unpackbits, np.packbits(mask, axis=1), axis=1, count=mask.shape[1]
                )
                masks[-1][name + f" {seen[name]}" * (seen[name] > 1)] = packed
    return as_objects(study, masks)


def read_masks(
    study: xr.Dataset, source: str | PathLike[str] | Mapping[str, Mapping[str, np.ndarray]]
) -> xr.Dataset:
    """Your own objects, used as they are: ``{image: {name: mask}}``, or a folder of mask pictures.

    A picture belongs to the image whose name, without its suffix, starts it, as in
    ``1007_panda.png`` or ``1007/panda.png``. Its own name, without the suffix, names the object.
    """
    study = schema.require(study, ("width", "height"), "a study")
    masks: dict[str, dict[str, Callable]] = {label: {} for label in study.indexes["image"]}
    if isinstance(source, Mapping):
        for label in masks:
            masks[label] = {
                name: partial(np.asarray, mask) for name, mask in source.get(label, {}).items()
            }
    else:
        stems = {str(Path(label).with_suffix("")).casefold(): label for label in masks}
        for name, path in list_files(source, PICTURE_SUFFIXES).items():
            starts = (
                name[:end].casefold() for end in range(len(name) - 1, 0, -1) if name[end] in "_-/ "
            )
            if stem := next((start for start in starts if start in stems), None):
                masks[stems[stem]][name.removesuffix(path.suffix)] = partial(read_mask, path)
    if not any(masks.values()):
        raise ValueError(
            f"No mask belongs to an image of the study, such as {next(iter(masks))!r}. Check "
            "their names."
        )
    return as_objects(study, list(masks.values()))


def remove_objects(
    objects: xr.Dataset,
    *,
    inpainter: Callable = stages.fill_in,
    edited: str | PathLike[str] | None = None,
) -> xr.Dataset:
    """Stage 4: add where each ``edited`` picture is, with one object inpainted away.

    `edited` is a folder with your own pictures, named like the objects.
    """
    objects, places = require_objects(objects, "mask"), []
    if edited is not None:
        names = _own_names(objects)
        files = match_files(
            every := [name for own in names for name in own], edited, PICTURE_SUFFIXES
        )
        if len(files) < len(every):
            raise ValueError(
                "Objects on different images share a name, so a file could be either's. Rename "
                "them."
            )
        places = [[str(files[name]) for name in own] for own in names]
    else:
        with progress.reporting():
            for n, image in _pictures(objects, "Inpainting"):
                masks = own_masks(objects, n)
                places.append([str(_inpaint(inpainter, image, mask)) for mask in masks])
    return objects.assign(edited=(OBJECT_DIMS, padded_text(places, (objects.sizes["object"],))))


def describe(
    objects: xr.Dataset,
    *,
    describer: Callable | None = None,
    count: int = 5,
    descriptions: Any = None,
) -> xr.Dataset:
    """Stage 5: add `count` of each scene's ``description``, and each ``description_without`` an object.

    `descriptions` is a table of your own, such as people's, with the columns image, object and
    description. The object is empty for the whole scene.
    """
    objects = require_objects(objects, *["edited"] * (descriptions is None))
    names = _own_names(objects)
    if descriptions is not None:
        rows = loading.named_columns(descriptions, ("image", "object", "description")).apply(
            loading.as_labels
        )
        texts = (
            rows[rows["description"] != ""].groupby(["image", "object"])["description"].agg(list)
        )
        wanted = [
            (label, name)
            for label, own in zip(objects.indexes["image"], names, strict=True)
            for name in ("", *own)
        ]
        if missing := [key for key in wanted if key not in texts.index]:
            raise ValueError(
                f"There is no description of {missing[0][0]!r} without "
                f"{missing[0][1] or 'any change'!r}. Add one."
            )
        answers = iter(texts[wanted])
    else:
        scenes = zip(_originals(objects), objects["edited"].values, strict=True)
        pictures = [
            (place, *whole[1:]) for whole, own in scenes for place in (whole[0], *filter(None, own))
        ]
        with progress.reporting():
            answers = iter(
                _ask(
                    describer or local.Describer(),
                    pictures,
                    stages.SCENE_PROMPT,
                    count,
                    "Describing",
                )
            )
    grouped = [[next(answers) for _ in range(1 + len(own))] for own in names]
    return with_descriptions(objects, [own[0] for own in grouped], [own[1:] for own in grouped])


def rate(objects: xr.Dataset, *, embedder: Callable | None = None) -> xr.Dataset:
    """Stage 6: add ``importance``, 1 minus the mean cosine similarity of all before-and-after pairs."""
    objects, embedder = (
        require_objects(objects, "description", "description_without"),
        embedder or local.Embedder(),
    )
    before, after = objects["description"].values, objects["description_without"].values
    texts = pd.Index(
        sorted({*before.ravel(), *after.ravel()} - {""}, key=lambda text: (len(text), text))
    )
    batches = {f"Embedding {n + 1}": list(texts[n : n + 128]) for n in range(0, len(texts), 128)}
    vectors = np.vstack(progress.in_steps(embedder, batches))
    vectors = np.vstack([vectors / np.linalg.norm(vectors, axis=1, keepdims=True), 0 * vectors[:1]])

    def mean_vector(sentences: np.ndarray) -> np.ndarray:
        counts = (sentences != "").sum(axis=-1, keepdims=True)
        return vectors[texts.get_indexer(sentences.ravel()).reshape(sentences.shape)].sum(
            axis=-2
        ) / np.where(counts, counts, np.nan)

    importance = np.array(
        [
            1 - mean_vector(own) @ mean_vector(whole)
            for whole, own in zip(before, after, strict=True)
        ]
    )
    rated = objects.drop_vars("person_importance", errors="ignore").assign(
        importance=(OBJECT_DIMS, importance)
    )
    return schema.finish(rated, chunked=False)


def saliency(
    study: xr.Dataset,
    *,
    masks: Any = None,
    edited: str | PathLike[str] | None = None,
    descriptions: Any = None,
    describer: Callable | None = None,
    segmenter: Callable | None = None,
    inpainter: Callable = stages.fill_in,
    embedder: Callable | None = None,
) -> xr.Dataset:
    """Run every stage, from pictures to each object's importance. `to_maps` makes that a saliency model.

    Enter later with your own `masks` (see `read_masks`), `edited` pictures or `descriptions`. Each
    stage is a function that you can replace; `Describer`, `Segmenter`, `Inpainter` and `Embedder`
    show their forms. By default all run on this machine. Images leave it only if you pass an
    `Endpoint`.
    """
    describer = describer or local.Describer()
    with progress.reporting():
        if masks is not None:
            objects = read_masks(study, masks)
        else:
            objects = (
                study
                if "mask" in study
                else find_objects(study, describer=describer, segmenter=segmenter)
            )
        if descriptions is None or edited is not None:
            objects = remove_objects(objects, inpainter=inpainter, edited=edited)
        return rate(
            describe(objects, describer=describer, descriptions=descriptions), embedder=embedder
        )


def to_maps(objects: xr.Dataset) -> xr.DataArray:
    """A Gaussian on each object, as high as its importance and 0.5 to 1.5 degrees wide by its size."""
    objects = require_objects(objects, "mask", "importance")
    images = zip(
        objects["importance"].values,
        schema.image_sizes(objects),
        schema.px_per_degree(objects),
        strict=True,
    )
    painters = [partial(_paint, *image) for image in images]
    stack = chunks.lazy_maps(
        painters, schema.map_shape(objects), objects["mask"].chunk(image=1).data
    )
    return schema.as_maps(
        stack, objects, "saliency", kind="map", model="semantic", **schema.degrees_note(objects)
    )


def _paint(
    importance: np.ndarray, size: np.ndarray, degree: float, picture: np.ndarray, masks: np.ndarray
) -> None:
    values = schema.image_area(picture, *size)
    values[:] = 0
    for height, mask in zip(importance, masks, strict=True):
        if mask.any() and np.isfinite(height):
            sigma = np.clip(np.sqrt(mask.sum()) / 5, 0.5 * degree, 1.5 * degree)
            down, across = (
                np.exp(-0.5 * ((np.arange(n) - at.mean()) / sigma) ** 2)
                for n, at in zip(values.shape, mask.nonzero(), strict=True)
            )
            values += height * np.outer(down, across)
