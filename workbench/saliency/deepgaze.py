"""An adapter for DeepGaze, which has no licence that would let us ship it."""

from importlib import import_module
from importlib.util import find_spec

import cv2
import numpy as np

from workbench import schema
from workbench.runtime import extras

_IIE_PX_PER_DEGREE = 35


class DeepGaze:
    """DeepGaze IIE or MSDB as a model for `predict`, with a central Gaussian as its centre bias.

    Install it from https://github.com/matthias-k/DeepGaze. This adapter follows its published
    interface, but has been run only against a stand-in. Both were trained on MIT1003, and MSDB on
    further public sets, so they are no held-out model there.

    Parameters
    ----------
    version
        ``"IIE"`` or ``"MSDB"``.
    px_per_degree
        Of the study's images.
    """

    kind = "log_density"

    def __init__(self, version: str, px_per_degree: float) -> None:
        schema.check_choice("version", version, ("IIE", "MSDB"))
        if not find_spec("deepgaze_pytorch"):
            raise ValueError(
                "DeepGaze is not installed. See https://github.com/matthias-k/DeepGaze."
            )
        self.__name__, self._px_per_degree = f"DeepGaze{version}", px_per_degree
        network = getattr(import_module("deepgaze_pytorch"), self.__name__)
        self._network = network(pretrained=True).to(extras.device()).eval()

    def __call__(self, image: np.ndarray) -> np.ndarray:
        torch, size = extras.deep("torch"), image.shape[1::-1]
        options = {"pixel_per_dva": self._px_per_degree}
        if self.__name__.endswith("IIE"):
            scale, options = _IIE_PX_PER_DEGREE / self._px_per_degree, {}
            method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
            image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=method)
        y, x = (torch.linspace(-0.5, 0.5, n) / 0.23 for n in image.shape[:2])
        bias = -0.5 * (y[:, None] ** 2 + x**2)
        inputs = torch.from_numpy(image).permute(2, 0, 1).float(), bias - bias.logsumexp((0, 1))
        with torch.inference_mode():
            output = self._network(*(part[None].to(extras.device()) for part in inputs), **options)
        values = cv2.resize(output.reshape(image.shape[:2]).cpu().numpy(), size)
        return values - np.log(np.exp(values).sum())
