"""Lian, Yu and Gao's two-stage network, with its inputs and its file. Needs torch."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch
from PIL import Image
from torch import nn
from torch.nn import functional
from transformers import ResNetConfig, ResNetModel

from workbench.following.checkpoints import Run
from workbench.following.direction_fields import batch_fields, cell_centres
from workbench.io.pixels import read_picture
from workbench.runtime.extras import device
from workbench.runtime.files import write_whole
from workbench.saliency import imagenet
from workbench.saliency.weights import open_weights

HEAD_REACH = 0.15  # from the eye to the crop's edge, as a share of the picture's side


class Setting(NamedTuple):
    """A size of the network, and how it is trained."""

    side: int  # pixels of the picture
    head_side: int  # pixels of the head's crop
    head_features: int
    eye_features: int
    pyramid_channels: int
    backbone: dict[str, Any]  # arguments of ResNetConfig, whose default is a ResNet-50
    pretrained: str | None  # the Hugging Face name of the backbones' first weights
    epochs: tuple[int, int, int]  # of the direction pathway, the heatmap pathway and both
    learning_rate: float
    batch_size: int = 32


SETTINGS = {
    "paper": Setting(
        side=224,
        head_side=224,
        head_features=512,
        eye_features=256,
        pyramid_channels=256,
        backbone={},
        pretrained="microsoft/resnet-50",
        epochs=(7, 8, 10),
        learning_rate=1e-4,
    ),
    "small": Setting(
        side=96,
        head_side=48,
        head_features=64,
        eye_features=16,
        pyramid_channels=16,
        backbone={
            "embedding_size": 16,
            "hidden_sizes": [16, 24, 32, 48],
            "depths": [1, 1, 1, 1],
            "layer_type": "basic",
        },
        pretrained=None,
        epochs=(3, 3, 2),
        learning_rate=2e-3,
    ),
}


class Network(nn.Module):
    """A head's direction, its fields, and a heatmap from those and the picture.

    Saved files depend on the layers' names and their order.
    """

    def __init__(
        self, setting: Setting, gammas: Sequence[float], *, pretrained: bool = False
    ) -> None:
        super().__init__()
        self.setting = setting
        stage_channels: Any = ResNetConfig(**setting.backbone).hidden_sizes
        head_backbone = ResNetModel(ResNetConfig(num_channels=3, **setting.backbone))
        scene_backbone = ResNetModel(ResNetConfig(num_channels=3 + len(gammas), **setting.backbone))
        if pretrained and setting.pretrained:
            _start_from(setting.pretrained, head_backbone, scene_backbone)

        head = setting.head_features
        eye = setting.eye_features
        self.direction_pathway = nn.ModuleDict(
            {
                "backbone": head_backbone,
                "head": nn.Sequential(nn.Flatten(), nn.Linear(stage_channels[-1], head), nn.ReLU()),
                "place": nn.Sequential(nn.Linear(2, eye), nn.ReLU()),
                "fusion": nn.Sequential(
                    nn.Linear(head + eye, head // 2), nn.ReLU(), nn.Linear(head // 2, 2)
                ),
            }
        )

        pyramid = setting.pyramid_channels
        self.scene = scene_backbone
        self.lateral = nn.ModuleList(nn.Conv2d(channels, pyramid, 1) for channels in stage_channels)
        self.output = nn.Sequential(
            nn.Conv2d(pyramid, pyramid, 3, padding=1), nn.ReLU(), nn.Conv2d(pyramid, 1, 1)
        )
        last_bias = self.output[-1].get_parameter("bias")
        nn.init.constant_(last_bias, -4)  # nearly all of a heatmap is empty
        self.centres = nn.Buffer(torch.from_numpy(cell_centres(setting.side)), persistent=False)
        self.gammas = nn.Buffer(torch.tensor(list(gammas), dtype=torch.float32), persistent=False)

    def direction(self, head: torch.Tensor, eye: torch.Tensor) -> torch.Tensor:
        """Unit vectors over (sample, axis), from how each head looks and where it is."""
        layers = self.direction_pathway
        appearance = layers["head"](layers["backbone"](head).pooler_output)
        place = layers["place"](eye)
        return functional.normalize(layers["fusion"](torch.cat([appearance, place], dim=1)))

    def heatmap(
        self, image: torch.Tensor, eye: torch.Tensor, direction: torch.Tensor, sharpness: float = 1
    ) -> torch.Tensor:
        """Logits over (sample, row, column), on a quarter of the input's side."""
        fields = batch_fields(self.centres, eye, direction, self.gammas * sharpness)
        output = self.scene(torch.cat([image, fields], dim=1), output_hidden_states=True)
        _stem, *stages = output.hidden_states
        # A feature pyramid: from the coarsest stage on, enlarge the sum and add the next finer one.
        merged = self.lateral[-1](stages[-1])
        for n in reversed(range(len(stages) - 1)):
            finer = self.lateral[n](stages[n])
            merged = finer + functional.interpolate(merged, finer.shape[2:], mode="bilinear")
        return self.output(merged)[:, 0]


def _start_from(name: str, head_backbone: nn.Module, scene_backbone: nn.Module) -> None:
    """Load pretrained weights. Those for the fields' input channels are new, and stay random."""
    weights = ResNetModel.from_pretrained(name).state_dict()
    head_backbone.load_state_dict(weights)
    first_layer = "embedder.embedder.convolution.weight"
    for_fields = scene_backbone.state_dict()[first_layer][:, 3:]
    weights[first_layer] = torch.cat([weights[first_layer], for_fields], dim=1)
    scene_backbone.load_state_dict(weights)


class Batch(NamedTuple):
    """The network's inputs."""

    image: torch.Tensor  # (sample, colour, y, x)
    head: torch.Tensor  # (sample, colour, y, x)
    eye: torch.Tensor  # (sample, axis)


def read_batch(setting: Setting, locations: Sequence[str], eyes: np.ndarray) -> Batch:
    """The inputs for these pictures and the eye in each, on the device."""
    crops = [
        _scene_and_head(location, x, y, setting.side, setting.head_side)
        for location, (x, y) in zip(locations, eyes, strict=True)
    ]
    return Batch(
        image=imagenet.as_input(np.stack([scene for scene, _ in crops])),
        head=imagenet.as_input(np.stack([head for _, head in crops])),
        eye=torch.tensor(eyes, dtype=torch.float32, device=device()),
    )


@lru_cache(maxsize=8192)  # every epoch asks for the same ones
def _scene_and_head(
    location: str, x: float, y: float, side: int, head_side: int
) -> tuple[np.ndarray, np.ndarray]:
    picture = read_picture(location)
    left = (x - HEAD_REACH) * picture.width
    right = (x + HEAD_REACH) * picture.width
    top = (y - HEAD_REACH) * picture.height
    bottom = (y + HEAD_REACH) * picture.height
    head = picture.crop((left, top, right, bottom))
    return _as_square(picture, side), _as_square(head, head_side)


def _as_square(picture: Image.Image, side: int) -> np.ndarray:
    return np.asarray(picture.resize((side, side), Image.Resampling.BILINEAR))


class Checkpoint(NamedTuple):
    """What a file of weights holds."""

    network: Network
    run: Run
    adam: dict[int, dict[str, torch.Tensor]]  # the optimiser's state, by parameter number


def save(checkpoint: Checkpoint, path: Path) -> None:
    """Write the file, or leave the earlier one if interrupted."""
    tensors = dict(checkpoint.network.state_dict())
    for number, state in checkpoint.adam.items():
        for key, value in state.items():
            tensors[f"adam.{number}.{key}"] = value
    tensors = {name: value.contiguous().cpu() for name, value in tensors.items()}
    write_whole(path, safetensors.torch.save(tensors, {"about": json.dumps(checkpoint.run)}))


def load(path: Path) -> Checkpoint:
    """Read what `save` wrote."""
    with open_weights(path, "does not hold weights from following.train") as (tensors, metadata):
        run = json.loads(metadata["about"])
        adam: dict[int, dict[str, torch.Tensor]] = {}
        for name in [name for name in tensors if name.startswith("adam.")]:
            _, number, key = name.split(".")
            adam.setdefault(int(number), {})[key] = tensors.pop(name)
        network = Network(SETTINGS[run["setting"]], run["gammas"])
        network.load_state_dict(tensors)
    return Checkpoint(network.to(device()).eval(), run, adam)
