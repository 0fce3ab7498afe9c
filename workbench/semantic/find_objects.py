"""The stage `find_objects`."""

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
from workbench.semantic.cache import _ask, _segment
from workbench.semantic.models.describer import Describer
from workbench.semantic.models.segmenter import Segmenter
from workbench.semantic.objects import _originals, _pictures

LIST_PROMPT = "List the main objects in this image, separated by commas."
_FILLER = re.compile(r"^(\d+\W*|(an?|the|some|two|three|and) )+")


def merge_lists(answers: Sequence[str]) -> list[str]:
    """The objects that several answers name, the most often named first."""
    items = (re.split(r"[,;\n.:]| and ", answer.lower()) for answer in answers)
    names = Counter(
        name for own in items for name in {_FILLER.sub("", item.strip(" -*")) for item in own}
    )
    return sorted(
        (name for name in names if 0 < len(name.split()) <= 3), key=lambda n: (-names[n], n)
    )


def clean_masks(found: Sequence[tuple[str, np.ndarray]]) -> list[tuple[str, np.ndarray]]:
    """Drop empty masks and later duplicates, and dilate the rest so that no outline is left behind."""
    kept: list[tuple[str, np.ndarray]] = []
    for name, mask in found:
        if mask.any() and all(
            (mask & other).sum() < 0.7 * (mask | other).sum() for _, other in kept
        ):
            kept.append((name, mask))
    reach = [cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3) for _, mask in kept]
    return [
        (name, near <= 0.01 * max(near.shape)) for (name, _), near in zip(kept, reach, strict=True)
    ]


def find_objects(
    study: xr.Dataset,
    *,
    names: Mapping[str, Sequence[str]] | None = None,
    describer: Callable | None = None,
    segmenter: Callable | None = None,
    cleaner: Callable = clean_masks,
) -> xr.Dataset:
    """Stages 1 to 3: list each image's objects, segment them, and clean the masks up.

    `names` replaces the lists, which otherwise merge three of the `describer`'s answers. Returns
    ``name`` over (image, object) and a lazy ``mask``.
    """
    study = schema.require(study, ("stimulus",), "a study with pictures")
    segmenter = segmenter or Segmenter()
    masks: list[dict[str, Callable]] = []
    with progress.reporting():
        if names is None:
            answers = _ask(
                describer or Describer(),
                _originals(study),
                LIST_PROMPT,
                3,
                "Listing objects",
            )
            names = dict(zip(study.indexes["image"], map(merge_lists, answers), strict=True))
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
