"""Pictures in the form that networks pretrained on ImageNet expect. Needs torch."""

import numpy as np
import torch

from workbench.runtime.extras import device

# Of red, green and blue in ImageNet, on the scale of bytes.
_MEAN = 255 * torch.tensor([0.485, 0.456, 0.406])
_DEVIATION = 255 * torch.tensor([0.229, 0.224, 0.225])


def as_input(pictures: np.ndarray) -> torch.Tensor:
    """Bytes over (picture, y, x, colour), standardised, over (picture, colour, y, x) on the device."""
    standardised = (torch.from_numpy(pictures) - _MEAN) / _DEVIATION
    return standardised.permute(0, 3, 1, 2).to(device())
