"""Lian, Yu and Gao's two-stage network, and its training. Needs torch."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError, safe_open
from torch import nn
from torch.nn import functional
from transformers import ResNetConfig, ResNetModel

from workbench.following.direction_fields import cell_centres, fields
from workbench.io.pixels import read_picture
from workbench.runtime.extras import device

HEAD_REACH = 0.15


class Setting(NamedTuple):
    """A size of the network, and how it is trained."""

    side: int
    head_side: int
    widths: tuple[int, int, int]  # of the head's features, the eye position's and the pyramid's
    backbone: dict[str, Any]
    pretrained: str | None
    epochs: tuple[int, int, int]  # of the direction pathway, the heatmap pathway and both
    rate: float
    batch: int


_SMALL = {
    "embedding_size": 16,
    "hidden_sizes": [16, 24, 32, 48],
    "depths": [1] * 4,
    "layer_type": "basic",
}
SETTINGS = {
    "paper": Setting(224, 224, (512, 256, 256), {}, "microsoft/resnet-50", (7, 8, 10), 1e-4, 32),
    "small": Setting(96, 48, (64, 16, 16), _SMALL, None, (3, 3, 2), 2e-3, 32),
}


class Network(nn.Module):
    """A head's direction, its fields, and a heatmap from those and the picture."""

    def __init__(
        self, setting: Setting, gammas: Sequence[float], *, pretrained: bool = False
    ) -> None:
        super().__init__()
        self.setting, (head, place, pyramid) = setting, setting.widths
        sizes: Any = ResNetConfig(**setting.backbone).hidden_sizes
        backbones = [
            ResNetModel(ResNetConfig(num_channels=n, **setting.backbone))
            for n in (3, 3 + len(gammas))
        ]
        if pretrained and setting.pretrained:
            weights = ResNetModel.from_pretrained(setting.pretrained).state_dict()
            backbones[0].load_state_dict(weights)
            stem = "embedder.embedder.convolution.weight"  # the fields' channels are new
            weights[stem] = torch.cat(
                [weights[stem], backbones[1].state_dict()[stem][:, 3:]], dim=1
            )
            backbones[1].load_state_dict(weights)
        self.direction_pathway = nn.ModuleDict(
            {
                "backbone": backbones[0],
                "head": nn.Sequential(nn.Flatten(), nn.Linear(sizes[-1], head), nn.ReLU()),
                "place": nn.Sequential(nn.Linear(2, place), nn.ReLU()),
                "fusion": nn.Sequential(
                    nn.Linear(head + place, head // 2), nn.ReLU(), nn.Linear(head // 2, 2)
                ),
            }
        )
        self.scene, self.lateral = (
            backbones[1],
            nn.ModuleList(nn.Conv2d(size, pyramid, 1) for size in sizes),
        )
        self.output = nn.Sequential(
            nn.Conv2d(pyramid, pyramid, 3, padding=1), nn.ReLU(), last := nn.Conv2d(pyramid, 1, 1)
        )
        nn.init.constant_(last.get_parameter("bias"), -4)  # nearly all of a heatmap is empty
        self.centres = nn.Buffer(torch.from_numpy(cell_centres(setting.side)), persistent=False)
        self.gammas = nn.Buffer(torch.tensor(list(gammas), dtype=torch.float32), persistent=False)

    def direction(self, head: torch.Tensor, eye: torch.Tensor) -> torch.Tensor:
        parts = self.direction_pathway
        features = parts["head"](parts["backbone"](head).pooler_output), parts["place"](eye)
        return functional.normalize(parts["fusion"](torch.cat(features, dim=1)))

    def heatmap(
        self, image: torch.Tensor, eye: torch.Tensor, direction: torch.Tensor, sharpness: float = 1
    ) -> torch.Tensor:
        """Logits, on a quarter of the input's side."""
        inputs = torch.cat(
            [image, fields(self.centres, eye, direction, self.gammas * sharpness)], dim=1
        )
        stages = self.scene(inputs, output_hidden_states=True).hidden_states[1:]
        merged = self.lateral[-1](stages[-1])
        for n in reversed(range(len(stages) - 1)):
            merged = self.lateral[n](stages[n]) + functional.interpolate(
                merged, stages[n].shape[2:], mode="bilinear"
            )
        return self.output(merged)[:, 0]


@lru_cache(maxsize=8192)
def _crops(
    location: str, x: float, y: float, side: int, head_side: int
) -> tuple[np.ndarray, np.ndarray]:
    picture = read_picture(location)
    box = (np.array([x, y] * 2) + HEAD_REACH * np.array([-1, -1, 1, 1])) * (picture.size * 2)
    parts = (picture, side), (picture.crop(tuple(box)), head_side)
    scene, head = (np.asarray(part.resize((n, n), Image.Resampling.BILINEAR)) for part, n in parts)
    return scene, head


def inputs(setting: Setting, locations: Sequence[str], eyes: np.ndarray) -> list[torch.Tensor]:
    """A batch of pictures, head crops and eye positions."""
    crops = [
        _crops(place, x, y, setting.side, setting.head_side)
        for place, (x, y) in zip(locations, eyes, strict=True)
    ]
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]) * 255
    pictures = [
        ((torch.from_numpy(np.stack(part)) - mean) / deviation).permute(0, 3, 1, 2)
        for part in zip(*crops, strict=True)
    ]
    return [part.to(device()) for part in (*pictures, torch.tensor(eyes, dtype=torch.float32))]


def load(path: Path) -> tuple[Network, dict[str, Any], dict[str, torch.Tensor]]:
    """The network, how it was trained, and the optimiser's state. Nothing in the file is executed."""
    try:
        with safe_open(path, "pt") as file:
            about, names = json.loads(file.metadata()["about"]), file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
        adam = {name: tensors.pop(name) for name in list(tensors) if name.startswith("adam.")}
        network = Network(SETTINGS[about["setting"]], about["gammas"])
        network.load_state_dict(tensors)
    except (OSError, SafetensorError, KeyError, TypeError, RuntimeError) as error:
        raise ValueError(f"{path} does not hold weights from following.train ({error}).") from error
    return network.to(device()).eval(), about, adam
