"""Stages 1 to 3: list the objects in each picture, segment them, and clean their masks up."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import cv2
import numpy as np
import xarray as xr

from workbench import schema
from workbench.io.objects import as_objects
from workbench.runtime import progress
from workbench.semantic import cache
from workbench.semantic.models.describer import Describer
from workbench.semantic.models.segmenter import Segmenter
from workbench.semantic.objects import original_pictures, read_originals

LIST_PROMPT = "List the main objects in this image, separated by commas."
_LISTS_PER_IMAGE = 3
_BETWEEN_ITEMS = re.compile(r"[,;\n.:]| and ")
_NUMBERS_AND_ARTICLES = re.compile(r"^(\d+\W*|(an?|the|some|two|three|and) )+")
_MOST_WORDS = 3  # a longer item is a sentence, not a name
_DUPLICATE_OVERLAP = 0.7  # intersection over union
_DILATION = 0.01  # of the picture's longer side


def merge_lists(answers: Sequence[str]) -> list[str]:
    """The objects that any of the answers names, the most often named first."""
    mentions: Counter[str] = Counter()
    for answer in answers:
        items = _BETWEEN_ITEMS.split(answer.lower())
        mentions.update({_NUMBERS_AND_ARTICLES.sub("", item.strip(" -*")) for item in items})
    names = [name for name in mentions if 0 < len(name.split()) <= _MOST_WORDS]
    return sorted(names, key=lambda name: (-mentions[name], name))


def clean_masks(found: Sequence[tuple[str, np.ndarray]]) -> list[tuple[str, np.ndarray]]:
    """Drop empty masks and later duplicates. Dilate the rest, so that removal leaves no outline."""
    kept: list[tuple[str, np.ndarray]] = []
    for name, mask in found:
        if mask.any() and not any(_are_duplicates(mask, other) for _, other in kept):
            kept.append((name, mask))
    return [(name, _dilate(mask)) for name, mask in kept]


def _are_duplicates(mask: np.ndarray, other: np.ndarray) -> bool:
    return (mask & other).sum() >= _DUPLICATE_OVERLAP * (mask | other).sum()


def _dilate(mask: np.ndarray) -> np.ndarray:
    distance = cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, maskSize=3)
    return distance <= _DILATION * max(mask.shape)


def find_objects(
    study: xr.Dataset,
    *,
    names: Mapping[str, Sequence[str]] | None = None,
    describer: Callable | None = None,
    segmenter: Callable | None = None,
    cleaner: Callable = clean_masks,
) -> xr.Dataset:
    """Stages 1 to 3: list each image's objects, segment them, and clean the masks up.

    Parameters
    ----------
    study
        With pictures. It need not have fixations.
    names
        What to look for, as ``{image: [name, ...]}``. By default, three of the describer's lists
        are merged.
    describer
        A function like `Describer`, which is the default and needs the deep extra.
    segmenter
        A function like `Segmenter`, which is the default and needs the deep extra.
    cleaner
        A function from one image's (name, mask) pairs to those to use. The default drops a mask
        that overlaps an earlier one by 70%, and grows the rest by 1% of the longer side.

    Returns
    -------
    ``name`` over (image, object), and a lazy ``mask`` over (image, object, y, x). Objects of one
    name are numbered: "dog", "dog 2".

    Examples
    --------
    >>> def by_brightness(image, names):
    ...     bright = image.mean(axis=2) > image.mean()
    ...     return [("patch", bright), ("patch", ~bright)]
    >>> study = wb.simulate_study(1, size=(160, 120))
    >>> objects = wb.semantic.find_objects(study, names={}, segmenter=by_brightness)
    >>> objects["name"].values.tolist()
    [['patch', 'patch 2']]
    """
    study = schema.require(study, ("stimulus",), "a study with pictures")
    segmenter = segmenter or Segmenter()
    masks = []
    with progress.reporting():
        if names is None:
            names = _list_objects(study, describer or Describer())
        images = read_originals(study, "Segmenting")
        for label, image in zip(study.indexes["image"], images, strict=True):
            found = cache.segment(segmenter, image, list(names.get(label, ())))
            masks.append(_by_unique_name(cleaner(found)))
    return as_objects(study, masks)


def _list_objects(study: xr.Dataset, describer: Callable) -> dict[str, list[str]]:
    pictures = original_pictures(study)
    answers = cache.ask(describer, pictures, LIST_PROMPT, _LISTS_PER_IMAGE, "Listing objects")
    return dict(zip(study.indexes["image"], map(merge_lists, answers), strict=True))


def _by_unique_name(found: Sequence[tuple[str, np.ndarray]]) -> dict[str, Callable]:
    """For each object, a name of its own and a call that returns its mask."""
    masks: dict[str, Callable] = {}
    for name, mask in found:
        unique_name = name
        number = 1
        while unique_name in masks:
            number += 1
            unique_name = f"{name} {number}"
        bits = np.packbits(mask, axis=1)  # a whole study's masks stay in memory
        masks[unique_name] = partial(np.unpackbits, bits, axis=1, count=mask.shape[1])
    return masks
