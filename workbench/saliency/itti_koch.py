"""Itti and Koch's model."""

import cv2
import numpy as np

from workbench.saliency.features import (
    _FAINT,
    _ORIENTATIONS,
    _opponents,
    _orientation_energy,
    _resize_like,
    shrink,
)


def _pyramid(values: np.ndarray, levels: int) -> list[np.ndarray]:
    pyramid = [values]
    while len(pyramid) < levels:
        # Unlike pyrDown, this keeps each level centred on the same picture.
        size = [max(1, side // 2) for side in pyramid[-1].shape[::-1]]
        pyramid.append(cv2.resize(cv2.GaussianBlur(pyramid[-1], (0, 0), 0.9), size))
    return pyramid


def _promote_peaks(values: np.ndarray) -> np.ndarray:
    """Itti and Koch's (2001) competition: one outstanding peak grows, and many alike fade."""
    if values.max() < _FAINT:
        return np.zeros_like(values)
    start = values = values / values.max()
    side = max(values.shape)
    for _ in range(4):
        near, far = (cv2.GaussianBlur(values, (0, 0), share * side) for share in (0.02, 0.25))
        values = np.maximum(values + 0.25 * near - 2.25 * far - 0.02, 0)
    return values + 0.3 * start  # the losers keep their order, which AUC needs


def itti_koch(image: np.ndarray) -> np.ndarray:
    """Itti, Koch and Niebur (1998): centre-surround contrast of intensity, colour and orientation."""
    # The paper's scale 0 is 640 pixels wide. These pyramids start at its scale 2.
    intensity, *colours = (_pyramid(channel, 7) for channel in _opponents(shrink(image, 160)))

    def contrast(pyramid: list[np.ndarray]) -> np.ndarray:
        maps = [
            np.abs(pyramid[centre] - _resize_like(pyramid[centre + gap], pyramid[centre]))
            for centre in range(3)
            for gap in (3, 4)
        ]
        return np.sum(
            [_promote_peaks(_resize_like(m, pyramid[2], cv2.INTER_AREA)) for m in maps], 0
        )

    orientations = (
        [_orientation_energy(level, angle) for level in intensity] for angle in _ORIENTATIONS
    )
    conspicuities = (
        contrast(intensity),
        np.sum([contrast(pyramid) for pyramid in colours], axis=0),
        np.sum([_promote_peaks(contrast(pyramid)) for pyramid in orientations], axis=0),
    )
    saliency = np.mean([_promote_peaks(values) for values in conspicuities], axis=0)
    return cv2.GaussianBlur(_resize_like(saliency, intensity[0], cv2.INTER_CUBIC), (0, 0), 3)
