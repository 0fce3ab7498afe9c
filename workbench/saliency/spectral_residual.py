"""Hou and Zhang (2007): what is salient is what stands out in the picture's spectrum."""

import cv2
import numpy as np

from workbench.saliency.features import FAINT, blur, shrink

_SIDE = 64


def spectral_residual(image: np.ndarray) -> np.ndarray:
    """The picture that is left when the log spectrum's local mean is taken off.

    With F the spectrum, the map is |inverse FFT of F / exp(local mean of log |F|)|², blurred.
    """
    grey = shrink(image, _SIDE).mean(axis=2)
    if np.ptp(grey) < FAINT:
        return np.zeros_like(grey)
    spectrum = np.fft.fft2(grey)
    amplitude = np.abs(spectrum)
    # The floor keeps the exact zeros in a regular pattern's spectrum from dominating.
    log_amplitude = np.log(amplitude + 0.01 * amplitude.mean())
    wrapped = np.pad(log_amplitude, 1, "wrap")  # a spectrum is periodic
    local_mean = cv2.blur(wrapped, (3, 3))[1:-1, 1:-1]
    residual = spectrum / np.exp(local_mean)
    return blur(np.abs(np.fft.ifft2(residual)) ** 2, sigma=2.5)
