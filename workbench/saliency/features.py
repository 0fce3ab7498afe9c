"""Classic bottom-up models, written from their papers. Each maps 8-bit RGB to a map of any size."""

from functools import cache

import cv2
import numpy as np

_ORIENTATIONS = np.arange(4) * np.pi / 4
_FAINT = 1e-4  # contrast below this is rounding, which normalising must not blow up


def shrink(image: np.ndarray, longer_side: int) -> np.ndarray:
    """The picture as floats from 0 to 1, with this longer side."""
    height, width = image.shape[:2]
    scale = longer_side / max(height, width)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def _resize_like(
    values: np.ndarray, other: np.ndarray, method: int = cv2.INTER_LINEAR
) -> np.ndarray:
    return cv2.resize(values, other.shape[1::-1], interpolation=method)


def _opponents(rgb: np.ndarray) -> list[np.ndarray]:
    """Intensity, red-green and blue-yellow. Hue means nothing in the dark, so it is zero there."""
    red, green, blue = cv2.split(rgb)
    brightest = np.maximum(np.maximum(red, green), blue)
    gain = (brightest > 0.1) / np.maximum(brightest, 0.1)
    return [(red + green + blue) / 3, (red - green) * gain, (blue - np.minimum(red, green)) * gain]


@cache
def _gabor_pair(angle: float) -> list[np.ndarray]:
    kernels = [cv2.getGaborKernel((13, 13), 2.3, angle, 5.5, 1, phase) for phase in (0, np.pi / 2)]
    return [((k - k.mean()) / np.abs(k).sum()).astype(np.float32) for k in kernels]


def _orientation_energy(intensity: np.ndarray, angle: float) -> np.ndarray:
    return np.hypot(*(cv2.filter2D(intensity, -1, kernel) for kernel in _gabor_pair(angle)))
