"""Zhai and Shah (2006): a pixel is salient if its colour is far from the picture's others."""

import cv2
import numpy as np


def zhai_shah(image: np.ndarray) -> np.ndarray:
    """Each colour value's mean distance to all of its channel's values, summed over the channels.

    For the level v, that is the sum over levels w of count(w) |v - w| / pixels.
    """
    height, width = image.shape[:2]
    levels = np.arange(256, dtype=np.float32)
    distances = np.abs(levels[:, None] - levels) / (height * width)
    saliency = np.zeros((height, width), np.float32)
    for channel in cv2.split(image):
        counts = np.bincount(np.asarray(channel, np.uint8).ravel(), minlength=256).astype(
            np.float32
        )
        saliency += cv2.LUT(channel, distances @ counts)
    return saliency
