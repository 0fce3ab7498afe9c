"""Classic bottom-up models, written from their papers. Each maps 8-bit RGB to a map of any size."""

from functools import cache

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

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


def zhai_shah(image: np.ndarray) -> np.ndarray:
    """Zhai and Shah (2006): each colour value's mean distance to all of its channel's values."""
    levels = np.arange(256, dtype=np.float32)
    distances = np.abs(levels[:, None] - levels) / (image.size / 3)
    channels = cv2.split(image)
    tables = (
        distances @ np.bincount(c.ravel(), minlength=256).astype(np.float32) for c in channels
    )
    return np.sum([cv2.LUT(c, table) for c, table in zip(channels, tables, strict=True)], axis=0)


def spectral_residual(image: np.ndarray) -> np.ndarray:
    """Hou and Zhang (2007): what is left of the log spectrum after its local mean is taken off."""
    grey = shrink(image, 64).mean(axis=2)
    if np.ptp(grey) < _FAINT:
        return np.zeros_like(grey)
    spectrum = np.fft.fft2(grey)
    # The floor keeps the exact zeros in a regular pattern's spectrum from dominating.
    amplitude = np.log(np.abs(spectrum) + 0.01 * np.abs(spectrum).mean())
    local_mean = cv2.blur(np.pad(amplitude, 1, "wrap"), (3, 3))[1:-1, 1:-1]
    return cv2.GaussianBlur(np.abs(np.fft.ifft2(spectrum / np.exp(local_mean))) ** 2, (0, 0), 2.5)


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


def gbvs(image: np.ndarray) -> np.ndarray:
    """Harel, Koch and Perona (2006): where a random walk between unlike places spends its time.

    Both of its Markov chains are reversible, so their equilibria have closed forms.
    """
    grid = shrink(image, 32)[..., 0]
    wide, narrow = (_closeness(grid.shape, share * 32) for share in (0.15, 0.06))

    def equilibrium(feature: np.ndarray) -> np.ndarray:
        values = _resize_like(feature, grid, cv2.INTER_AREA).ravel()
        activation = np.einsum("ij,ij->i", np.abs(values[:, None] - values), wide)
        if activation.max() < _FAINT:
            return np.zeros_like(values)
        concentrated = activation * (narrow @ activation)
        return concentrated / concentrated.sum()

    channels = []
    for side in (160, 80, 40):
        intensity, *colours = _opponents(shrink(image, side))
        edges = [_orientation_energy(intensity, angle) for angle in _ORIENTATIONS]
        channels += [
            np.mean(list(map(equilibrium, part)), 0) for part in ([intensity], colours, edges)
        ]
    return cv2.GaussianBlur(np.sum(channels, axis=0).reshape(grid.shape), (0, 0), 0.02 * 32)


@cache
def _closeness(shape: tuple[int, int], sigma: float) -> np.ndarray:
    rows, columns = (
        gaussian_filter1d(np.eye(n), sigma, mode="constant", truncate=8) for n in shape
    )
    return np.kron(rows, columns).astype(np.float32)
