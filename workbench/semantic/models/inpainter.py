"""Object removal by a diffusion model on this machine."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
from PIL import Image

from workbench.runtime import extras


class Inpainter:
    """A learned inpainter, as a function ``inpainter(image, mask)``.

    It takes an RGB array and a boolean mask over (y, x), and returns the image with the masked
    pixels replaced. It needs the deep extra and the diffusers library.

    Parameters
    ----------
    model
        An inpainting model for diffusers, as a Hugging Face name or a folder.

    Examples
    --------
    >>> objects = wb.semantic.simulate(wb.simulate_study(1, size=(160, 120)))
    >>> inpainter = wb.semantic.Inpainter("models/my-inpainter")  # doctest: +SKIP
    >>> wb.semantic.remove_objects(objects, inpainter=inpainter)  # doctest: +SKIP
    """

    def __init__(self, model: str) -> None:
        if not find_spec("diffusers"):
            raise ValueError("A learned inpainter needs diffusers. Run: pip install diffusers")
        self.cache_key = model
        pipeline = import_module("diffusers").AutoPipelineForInpainting.from_pretrained(model)
        self._pipeline = pipeline.to(extras.device())

    def __call__(self, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
        picture = Image.fromarray(image)
        (filled,) = self._pipeline(
            "empty background",
            image=picture,
            mask_image=Image.fromarray(mask).convert("L"),
            generator=extras.deep("torch").Generator().manual_seed(0),
        ).images
        return np.where(mask[..., None], np.asarray(filled.resize(picture.size)), image)
