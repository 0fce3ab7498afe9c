"""What the classic models share: resizing, opponent colours and oriented edges."""

from functools import cache

import cv2
import numpy as np

ORIENTATIONS = np.radians([0, 45, 90, 135])
FAINT = 1e-4  # contrast below this is rounding, which normalising must not blow up
_DARK = 0.1


def shrink(image: np.ndarray, longer_side: int) -> np.ndarray:
    """The picture as floats from 0 to 1, with this longer side."""
    height, width = image.shape[:2]
    scale = longer_side / max(height, width)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def resize_like(
    values: np.ndarray, other: np.ndarray, method: int = cv2.INTER_LINEAR
) -> np.ndarray:
    """The values at the other's height and width."""
    height, width = other.shape[:2]
    return cv2.resize(values, (width, height), interpolation=method)


def blur(values: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur, with `sigma` in pixels."""
    return cv2.GaussianBlur(values, (0, 0), sigma)


def opponents(rgb: np.ndarray) -> list[np.ndarray]:
    """Intensity, red-green and blue-yellow. Hue means nothing in the dark, so it is zero there."""
    red, green, blue = cv2.split(rgb)
    yellow = np.minimum(red, green)
    brightest = np.maximum(np.maximum(red, green), blue)
    gain = np.divide(1, brightest, out=np.zeros_like(brightest), where=brightest > _DARK)
    return [(red + green + blue) / 3, (red - green) * gain, (blue - yellow) * gain]


def orientation_energy(intensity: np.ndarray, angle: float) -> np.ndarray:
    """The strength of edges and lines at this angle, in radians."""
    even = cv2.filter2D(intensity, -1, _gabor(angle, phase=0))
    odd = cv2.filter2D(intensity, -1, _gabor(angle, phase=np.pi / 2))
    return np.hypot(even, odd)


@cache
def _gabor(angle: float, phase: float) -> np.ndarray:
    """A kernel that gives zero on a flat area."""
    kernel = cv2.getGaborKernel((13, 13), sigma=2.3, theta=angle, lambd=5.5, gamma=1, psi=phase)
    return ((kernel - kernel.mean()) / np.abs(kernel).sum()).astype(np.float32)
