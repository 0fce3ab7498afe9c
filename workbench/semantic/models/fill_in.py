"""The default inpainter, which needs no download."""

import cv2
import numpy as np

_LARGEST_HOLE = 70  # pixels a side, for a square of the same area


def fill_in(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Telea's classical inpainting. A large hole has no detail to restore, so it is filled coarsely."""
    height, width = mask.shape
    hole_side = max(np.sqrt(mask.sum()), 1)
    scale = min(1, _LARGEST_HOLE / hole_side)
    size = max(2, round(width * scale)), max(2, round(height * scale))
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    hole = cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0
    filled = cv2.inpaint(small, hole.astype(np.uint8), inpaintRadius=4, flags=cv2.INPAINT_TELEA)
    return np.where(mask[..., None], cv2.resize(filled, (width, height)), image)


fill_in.cache_key = "telea 1"  # type: ignore[attr-defined]
