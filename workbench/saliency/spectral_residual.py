"""Hou and Zhang's model."""

import cv2
import numpy as np

from workbench.saliency.features import _FAINT, shrink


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
