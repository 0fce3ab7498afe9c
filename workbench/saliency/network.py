"""A small readout on frozen DINOv2 features. Needs torch."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional
from transformers import AutoModel

from workbench.runtime.extras import device
from workbench.saliency import imagenet
from workbench.saliency.weights import open_weights

BACKBONE = "facebook/dinov2-small"
LAYERS = (3, 6, 9, 12)  # of the backbone, whose tokens are read out
PATCH = 14  # pixels a side that the backbone turns into a token
PATCHES = 36 * 27  # a picture is resized to about so many tokens, whatever its shape
SUBCELLS = 4  # cells a side that are predicted for a token
_HIDDEN = 48  # channels
_PLACE_CHANNELS = 4  # y, x, y² and x²
_BATCH = 8
_DROPOUT = 0.5
_LEARNING_RATE = 2e-3
_WEIGHT_DECAY = 1.0
_SPARE_STEPS = 9  # keep the schedule's warm-up longer than one step, however short the training


@cache
def _backbone() -> nn.Module:
    return AutoModel.from_pretrained(BACKBONE).to(device()).eval()


@torch.inference_mode()
def features(image: np.ndarray) -> np.ndarray:
    """Standardised DINOv2 tokens of the whole picture, as float16 over (row, column, channel)."""
    height, width = image.shape[:2]
    scale = np.sqrt(PATCHES / (height * width))
    rows = max(2, round(height * scale))
    columns = max(2, round(width * scale))
    resized = cv2.resize(image, (columns * PATCH, rows * PATCH), interpolation=cv2.INTER_AREA)
    states = _backbone()(imagenet.as_input(resized[None]), output_hidden_states=True).hidden_states
    patches = [states[layer][0, 1:] for layer in LAYERS]  # token 0 stands for the whole picture
    tokens = [functional.layer_norm(values, values.shape[-1:]) for values in patches]
    return torch.cat(tokens, dim=1).reshape(rows, columns, -1).half().cpu().numpy()


class Network(nn.Module):
    """Tokens to a log density over uniform, with four by four cells to a token.

    Saved files depend on the layers' names.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(nn.Linear(channels, _HIDDEN), nn.GELU())
        self.context = nn.Conv2d(
            _HIDDEN + _PLACE_CHANNELS, _HIDDEN, 3, padding=1, padding_mode="replicate"
        )
        self.cells = nn.Conv2d(_HIDDEN, SUBCELLS**2, 3, padding=1, padding_mode="replicate")
        self.level = nn.Conv2d(_HIDDEN, 1, 1)
        for weights in self.cells.parameters():  # start with no detail within a token
            nn.init.zeros_(weights)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        """From (image, row, column, channel) to (image, cell row, cell column)."""
        mixed = self.mix(tokens).permute(0, 3, 1, 2)
        with_place = torch.cat([mixed, _place(tokens)], dim=1)
        hidden = mixed + functional.gelu(self.context(with_place))
        coarse = functional.interpolate(self.level(hidden), scale_factor=SUBCELLS, mode="bilinear")
        detail = functional.pixel_shuffle(self.cells(hidden), SUBCELLS)
        logits = functional.avg_pool2d(
            coarse + detail, kernel_size=3, stride=1, padding=1, count_include_pad=False
        ).squeeze(1)
        log_shares = logits - logits.logsumexp((1, 2), keepdim=True)
        return log_shares + np.log(logits[0].numel())


def _place(tokens: torch.Tensor) -> torch.Tensor:
    """Each token's y, x, y² and x² from the centre, from which the centre bias is learned."""
    images, rows, columns, _ = tokens.shape
    y = torch.linspace(-1, 1, rows, device=tokens.device)
    x = torch.linspace(-1, 1, columns, device=tokens.device)
    place = torch.stack(torch.meshgrid(y, x, indexing="ij"))
    return torch.cat([place, place**2]).expand(images, -1, -1, -1)


def fixation_shares(relative: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    """The share of an image's fixations in each of the readout's cells.

    `relative` holds each fixation's (x, y) in the unit square.
    """
    x, y = relative.T
    cells = np.array(tokens.shape[:2]) * SUBCELLS
    counts, _, _ = np.histogram2d(y, x, bins=cells, range=[(0, 1), (0, 1)])
    return (counts / len(relative)).astype(np.float32)


def train(
    tokens: Sequence[np.ndarray],
    targets: Sequence[np.ndarray],
    epochs: int,
    seed: int,
    report: Callable[[float], None],
) -> Network:
    """Maximise the fixations' log-likelihood. `targets` are each image's `fixation_shares`."""
    random = np.random.default_rng(seed)
    batches = _batches(tokens, epochs, random)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = Network(channels=tokens[0].shape[-1]).to(device())
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, _LEARNING_RATE, total_steps=len(batches) + _SPARE_STEPS, pct_start=0.15
        )
        for step, batch in enumerate(batches):
            inputs = _stack([tokens[n] for n in batch])
            shares = _stack([targets[n] for n in batch])
            # A few hundred images are easy to learn by heart, so drop features and mirror them.
            inputs = _drop_channels(inputs)
            if random.random() < 0.5:
                inputs = inputs.flip(2)
                shares = shares.flip(2)
            loss = -(network(inputs) * shares).sum() / _BATCH
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            report(step / len(batches))
    return network.eval()


def _batches(
    tokens: Sequence[np.ndarray], epochs: int, random: np.random.Generator
) -> list[np.ndarray]:
    """The image numbers of every step, shuffled. A batch holds images of one shape."""
    shapes, shape_of_image = np.unique([one.shape for one in tokens], axis=0, return_inverse=True)
    batches = []
    for _ in range(epochs):
        for shape in range(len(shapes)):
            images = random.permutation(np.flatnonzero(shape_of_image == shape))
            batches += [images[first : first + _BATCH] for first in range(0, len(images), _BATCH)]
    return [batches[n] for n in random.permutation(len(batches))]


def _stack(arrays: Sequence[np.ndarray]) -> torch.Tensor:
    return torch.from_numpy(np.stack(arrays)).to(device()).float()


def _drop_channels(tokens: torch.Tensor) -> torch.Tensor:
    """Dropout that takes a channel from all of an image's tokens at once."""
    images, _, _, channels = tokens.shape
    return tokens * functional.dropout(tokens.new_ones(images, 1, 1, channels), _DROPOUT)


@torch.inference_mode()
def log_density(networks: Sequence[Network], tokens: np.ndarray) -> np.ndarray:
    """The logarithm of the networks' mean density, up to a constant."""
    inputs = _stack([tokens])
    return torch.cat([network(inputs) for network in networks]).logsumexp(0).cpu().numpy()


def save(networks: Sequence[Network], unseen: list[list[str]], path: Path) -> None:
    """Write the folds' weights, with the fingerprints of the images that each one did not see."""
    weights = nn.ModuleList(networks).state_dict()
    weights = {name: values.half().contiguous() for name, values in weights.items()}
    save_file(weights, path, {"backbone": BACKBONE, "unseen": json.dumps(unseen)})


def load(path: Path) -> tuple[list[Network], list[list[str]]]:
    """Read what `save` wrote."""
    with open_weights(path, "is not a readout from train_readout") as (weights, metadata):
        unseen = json.loads(metadata["unseen"])
        channels = weights["0.mix.0.weight"].shape[1]  # of the first fold's first layer
        networks = [Network(channels) for _ in unseen]
        nn.ModuleList(networks).to(device()).eval().load_state_dict(weights)
    return networks, unseen
