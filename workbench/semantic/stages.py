"""The stages that need no model of their own, on one image."""

import re
from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np

LIST_PROMPT = "List the main objects in this image, separated by commas."
SCENE_PROMPT = "Describe in one short sentence what may be happening in this scene."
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


def fill_in(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Telea's classical inpainting. A large hole has no detail to restore, so it is filled coarsely."""
    scale = min(1, 70 / max(np.sqrt(mask.sum()), 1))
    size = [max(2, round(side * scale)) for side in mask.shape[::-1]]
    hole = cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0
    small = cv2.inpaint(
        cv2.resize(image, size, interpolation=cv2.INTER_AREA),
        hole.astype(np.uint8),
        4,
        cv2.INPAINT_TELEA,
    )
    return np.where(mask[..., None], cv2.resize(small, mask.shape[::-1]), image)


fill_in.cache_key = "telea 1"  # type: ignore[attr-defined]
