"""Itti, Koch and Niebur (1998): a place is salient if it differs from its surround.

The paper's scale 0 is 640 pixels wide. These pyramids start at its scale 2 and end at its scale 8.
"""

import cv2
import numpy as np

from workbench.saliency.features import (
    FAINT,
    ORIENTATIONS,
    blur,
    opponents,
    orientation_energy,
    resize_like,
    shrink,
)

_SIDE = 160
_LEVELS = 7
_CENTRE_LEVELS = (0, 1, 2)
_SURROUND_GAPS = (3, 4)  # how many levels coarser than its centre a surround is
_SUM_LEVEL = 2  # at whose size the maps are added up
_COMPETITION_ROUNDS = 4


def itti_koch(image: np.ndarray) -> np.ndarray:
    """Centre-surround contrast of intensity, colour and orientation, which compete in each map."""
    intensity, red_green, blue_yellow = map(_pyramid, opponents(shrink(image, _SIDE)))
    by_orientation = []
    for angle in ORIENTATIONS:
        edges = [orientation_energy(level, angle) for level in intensity]
        by_orientation.append(_promote_peaks(_contrast(edges)))
    conspicuities = (
        _contrast(intensity),
        _contrast(red_green) + _contrast(blue_yellow),
        np.sum(by_orientation, axis=0),
    )
    saliency = np.mean([_promote_peaks(values) for values in conspicuities], axis=0)
    return blur(resize_like(saliency, intensity[0], cv2.INTER_CUBIC), sigma=3)


def _pyramid(values: np.ndarray) -> list[np.ndarray]:
    pyramid = [values]
    while len(pyramid) < _LEVELS:
        # Unlike pyrDown, this keeps each level centred on the same picture.
        height, width = pyramid[-1].shape
        half = max(1, width // 2), max(1, height // 2)
        pyramid.append(cv2.resize(blur(pyramid[-1], sigma=0.9), half))
    return pyramid


def _contrast(pyramid: list[np.ndarray]) -> np.ndarray:
    """The sum of |centre - surround| over pairs of levels, each after its own competition."""
    maps = []
    for level in _CENTRE_LEVELS:
        centre = pyramid[level]
        for gap in _SURROUND_GAPS:
            surround = resize_like(pyramid[level + gap], centre)
            contrast = resize_like(np.abs(centre - surround), pyramid[_SUM_LEVEL], cv2.INTER_AREA)
            maps.append(_promote_peaks(contrast))
    return np.sum(maps, axis=0)


def _promote_peaks(values: np.ndarray) -> np.ndarray:
    """Itti and Koch's (2001) competition: one outstanding peak grows, and many alike fade.

    In each round, M = max(0, M + excitation by near places - inhibition by far ones - 0.02).
    """
    if values.max() < FAINT:
        return np.zeros_like(values)
    normalised = values / values.max()
    side = max(values.shape)
    winners = normalised
    for _ in range(_COMPETITION_ROUNDS):
        excitation = 0.25 * blur(winners, sigma=0.02 * side)
        inhibition = 2.25 * blur(winners, sigma=0.25 * side)
        winners = np.maximum(winners + excitation - inhibition - 0.02, 0)
    return winners + 0.3 * normalised  # the losers keep their order, which AUC needs
