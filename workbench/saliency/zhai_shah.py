"""Zhai and Shah's model."""

import cv2
import numpy as np


def zhai_shah(image: np.ndarray) -> np.ndarray:
    """Zhai and Shah (2006): each colour value's mean distance to all of its channel's values."""
    levels = np.arange(256, dtype=np.float32)
    distances = np.abs(levels[:, None] - levels) / (image.size / 3)
    channels = cv2.split(image)
    tables = (
        distances @ np.bincount(c.ravel(), minlength=256).astype(np.float32) for c in channels
    )
    return np.sum([cv2.LUT(c, table) for c, table in zip(channels, tables, strict=True)], axis=0)
