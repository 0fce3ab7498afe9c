"""The local inpainter."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
from PIL import Image

from workbench.runtime import extras


class Inpainter:
    """A learned inpainter from the diffusers library, as a function from an image and a mask to an image."""

    def __init__(self, model: str) -> None:
        if not find_spec("diffusers"):
            raise ValueError("A learned inpainter needs diffusers. Run: pip install diffusers")
        self.cache_key = model
        self._pipeline = (
            import_module("diffusers")
            .AutoPipelineForInpainting.from_pretrained(model)
            .to(extras.device())
        )

    def __call__(self, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
        pictures = {
            "image": Image.fromarray(image),
            "mask_image": Image.fromarray(mask).convert("L"),
        }
        (filled,) = self._pipeline(
            "empty background",
            **pictures,
            generator=extras.deep("torch").Generator().manual_seed(0),
        ).images
        return np.where(mask[..., None], np.asarray(filled.resize(image.shape[1::-1])), image)
