"""SUN (Zhang, Tong, Marks, Shan and Cottrell 2008): a place is salient if its features are rare.

Each filter's responses to natural images follow a generalised Gaussian, exp(-|f / scale|**shape).
scripts/learn_sun.py learns the filters, scales and shapes.
"""

from functools import cache

import cv2
import numpy as np

from workbench.runtime.files import bundled
from workbench.saliency.features import blur, shrink

PATCH = 11
_DOG_SIDE = 400
_ICA_SIDE = 160
_DOG_SCALES = (2, 4, 8, 16)  # 4, 8, 16 and 32 pixels of a picture 800 wide


@cache
def _statistics() -> dict[str, np.ndarray]:
    with np.load(bundled("data") / "models" / "sun.npz") as file:
        return {name: values.astype(np.float32) for name, values in file.items()}


def dog_responses(image: np.ndarray) -> np.ndarray:
    """Differences of Gaussians of intensity, red-green and blue-yellow, over (y, x, filter)."""
    red, green, blue = cv2.split(shrink(image, _DOG_SIDE))
    yellow = (red + green) / 2 + np.minimum(red, green) / 2
    channels = cv2.merge([red + green + blue, red - green, blue - yellow])
    return np.dstack([blur(channels, sigma) - blur(channels, 1.6 * sigma) for sigma in _DOG_SCALES])


def patches(image: np.ndarray) -> np.ndarray:
    """The colour patch around each place, less its mean, over (y, x, value)."""
    margin = PATCH // 2
    padding = (margin, margin), (margin, margin), (0, 0)
    small = np.pad(shrink(image, _ICA_SIDE), padding, "symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(small, (PATCH, PATCH, 3))
    flat = windows.reshape(*windows.shape[:2], -1)
    return flat - flat.mean(axis=2, keepdims=True)


def _information(responses: np.ndarray, name: str) -> np.ndarray:
    """-log p up to a constant, which is the sum over the filters of |response / scale| ** shape.

    For speed, it works in place on `responses`, and takes the power as exp(shape * log(...)).
    """
    values = np.abs(responses, out=responses)
    np.maximum(values, 1e-5, out=values)
    np.log(values, out=values)
    values -= np.log(_statistics()[f"{name}_scale"])
    values *= _statistics()[f"{name}_shape"]
    np.exp(values, out=values)
    return values.sum(axis=2)


def sun_dog(image: np.ndarray) -> np.ndarray:
    """The self-information of twelve difference-of-Gaussians responses."""
    return _information(dog_responses(image), "dog")


def sun_ica(image: np.ndarray) -> np.ndarray:
    """The self-information of the independent components of 11 x 11 colour patches."""
    values = patches(image)
    height, width, patch_values = values.shape
    responses = values.reshape(-1, patch_values) @ _statistics()["ica_filters"].T
    return _information(responses.reshape(height, width, -1), "ica")
