"""The default inpainter."""

import cv2
import numpy as np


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
fill_in.cache_key = "telea 1"  # type: ignore[attr-defined]
