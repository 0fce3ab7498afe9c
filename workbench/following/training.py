"""The training loop. Needs torch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save
from torch.nn import functional

from workbench.following.direction_fields import cell_centres
from workbench.following.network import SETTINGS, Network, inputs, load
from workbench.runtime import progress
from workbench.runtime.extras import device
from workbench.runtime.files import write_whole


def losses(
    network: Network, batch: list[torch.Tensor], gaze: torch.Tensor, with_heatmap: bool
) -> list[torch.Tensor]:
    """1 - cosine of the direction, and the heatmap's cross-entropy against a Gaussian of 3 cells in 56."""
    image, head, eye = batch
    direction = network.direction(head, eye)
    result = [1 - functional.cosine_similarity(direction, gaze - eye).mean()]
    if with_heatmap:
        logits = network.heatmap(image, eye, direction)
        offsets = torch.from_numpy(cell_centres(logits.shape[1])).to(gaze) - gaze[:, None, None]
        target = torch.exp(-0.5 * (offsets**2).sum(-1) / (3 / 56) ** 2)
        result.append(functional.binary_cross_entropy_with_logits(logits, target))
    return result


def train(
    locations: np.ndarray, eyes: np.ndarray, gazes: np.ndarray, out: Path, about: dict[str, Any]
) -> None:
    """The staged schedule, with a checkpoint at `out` after every epoch; one that is there is resumed."""
    setting = SETTINGS[about["setting"]]
    tensors: dict[str, torch.Tensor] = {}
    torch.manual_seed(about["seed"])
    if out.exists():
        network, stored, tensors = load(out)
        if {key: stored.get(key) for key in about} != about:
            raise ValueError(f"{out} comes from other data or settings. Choose another name.")
    else:
        network, stored = (
            Network(setting, about["gammas"], pretrained=True).to(device()),
            {"done": 0},
        )
    # Without its loss the direction pathway can learn only through the heatmap, so all is joint.
    stages = np.repeat([0, 1, 2] if about["direction_loss"] else [2, 2, 2], about["epochs"])
    optimiser = torch.optim.Adam(network.parameters())
    for name, value in tensors.items():
        _, number, key = name.split(".")
        optimiser.state[list(network.parameters())[int(number)]][key] = (
            value if key == "step" else value.to(device())
        )

    for epoch in range(stored["done"], len(stages)):
        stage, random = stages[epoch], np.random.default_rng([about["seed"], epoch])
        network.train().direction_pathway.train(bool(stage != 1)).requires_grad_(bool(stage != 1))
        optimiser.param_groups[0]["lr"] = setting.rate / (
            10 if epoch >= sum(about["epochs"][:2]) else 1
        )
        batches = np.array_split(random.permutation(len(eyes)), -(-len(eyes) // setting.batch))
        for step, chosen in enumerate(batches):
            progress.report(
                f"Epoch {epoch + 1} of {len(stages)}", (epoch + step / len(batches)) / len(stages)
            )
            image, head, eye = inputs(setting, locations[chosen].tolist(), eyes[chosen])
            gaze = torch.tensor(gazes[chosen]).to(eye)
            if random.random() < 0.5:
                image, head = image.flip(3), head.flip(3)
                eye[:, 0], gaze[:, 0] = 1 - eye[:, 0], 1 - gaze[:, 0]
            parts = losses(network, [image, head, eye], gaze, stage > 0)
            optimiser.zero_grad()
            torch.stack(parts[not about["direction_loss"] :]).sum().backward()
            optimiser.step()
        state = dict(network.state_dict())
        if epoch + 1 < len(stages):
            state |= {
                f"adam.{n}.{key}": value
                for n, own in optimiser.state_dict()["state"].items()
                for key, value in own.items()
            }
        content = {name: value.contiguous().cpu() for name, value in state.items()}
        write_whole(out, save(content, {"about": json.dumps(about | {"done": epoch + 1})}))
