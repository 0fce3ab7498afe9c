"""A small readout on frozen DINOv2 features. Needs torch."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional
from transformers import AutoModel

from workbench.runtime.extras import device

BACKBONE = "facebook/dinov2-small"
LAYERS = (3, 6, 9, 12)
PATCH, PATCHES, SUBCELLS = 14, 36 * 27, 4
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
_BATCH = 8
_DROPOUT, _RATE, _DECAY = 0.5, 2e-3, 1.0


@cache
def _backbone() -> nn.Module:
    return AutoModel.from_pretrained(BACKBONE).to(device()).eval()


@torch.inference_mode()
def features(image: np.ndarray) -> np.ndarray:
    """Standardised DINOv2 tokens of the whole picture, as float16 over (row, column, channel)."""
    height, width = image.shape[:2]
    scale = np.sqrt(PATCHES / (height * width))
    rows, columns = max(2, round(height * scale)), max(2, round(width * scale))
    resized = cv2.resize(image, (columns * PATCH, rows * PATCH), interpolation=cv2.INTER_AREA)
    pixels = torch.from_numpy((resized / np.float32(255) - _MEAN) / _DEVIATION).permute(2, 0, 1)
    states = _backbone()(pixels[None].to(device()), output_hidden_states=True).hidden_states
    tokens = [functional.layer_norm(states[n][0, 1:], states[n].shape[-1:]) for n in LAYERS]
    return torch.cat(tokens, dim=1).reshape(rows, columns, -1).half().cpu().numpy()


class Readout(nn.Module):
    """Tokens to a log density over uniform, with four by four cells to a token."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(nn.Linear(channels, 48), nn.GELU())
        self.context = nn.Conv2d(48 + 4, 48, 3, padding=1, padding_mode="replicate")
        self.cells = nn.Conv2d(48, SUBCELLS**2, 3, padding=1, padding_mode="replicate")
        self.level = nn.Conv2d(48, 1, 1)
        for weights in self.cells.parameters():
            nn.init.zeros_(weights)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        mixed = self.mix(tokens).permute(0, 3, 1, 2)
        axes = [torch.linspace(-1, 1, n, device=tokens.device) for n in tokens.shape[1:3]]
        place = torch.stack(torch.meshgrid(*axes, indexing="ij"))
        place = torch.cat([place, place**2]).expand(len(tokens), -1, -1, -1)  # the centre bias
        hidden = mixed + functional.gelu(self.context(torch.cat([mixed, place], dim=1)))
        coarse = functional.interpolate(self.level(hidden), scale_factor=SUBCELLS, mode="bilinear")
        logits = coarse + functional.pixel_shuffle(self.cells(hidden), SUBCELLS)
        logits = functional.avg_pool2d(logits, 3, 1, 1, count_include_pad=False)[:, 0]
        return logits - logits.logsumexp((1, 2), keepdim=True) + np.log(logits[0].numel())


def fixation_shares(relative: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    """The share of an image's fixations in each of the readout's cells."""
    cells = np.array(tokens.shape[:2]) * SUBCELLS
    counts, _, _ = np.histogram2d(relative[:, 1], relative[:, 0], cells, [(0, 1), (0, 1)])
    return (counts / len(relative)).astype(np.float32)


def train(
    tokens: Sequence[np.ndarray],
    targets: Sequence[np.ndarray],
    epochs: int,
    seed: int,
    report: Callable[[float], None],
) -> Readout:
    """Maximise the fixations' log-likelihood, in batches of images of one shape."""
    random = np.random.default_rng(seed)
    shapes = np.unique([part.shape for part in tokens], axis=0, return_inverse=True)[1]
    batches = [
        order[first : first + _BATCH]
        for _ in range(epochs)
        for shape in range(shapes.max() + 1)
        for order in [random.permutation(np.flatnonzero(shapes == shape))]
        for first in range(0, len(order), _BATCH)
    ]
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        readout = Readout(tokens[0].shape[-1]).to(device())
        optimiser = torch.optim.AdamW(readout.parameters(), weight_decay=_DECAY)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, _RATE, len(batches) + 9, pct_start=0.15
        )
        for step, number in enumerate(random.permutation(len(batches))):
            inputs, wanted = (
                torch.stack([torch.from_numpy(part[n]) for n in batches[number]])
                .to(device())
                .float()
                for part in (tokens, targets)
            )
            # A few hundred images are easy to learn by heart, so mirror them and drop features.
            flipped = random.random() < 0.5
            kept = functional.dropout(
                inputs.new_ones(len(inputs), 1, 1, inputs.shape[-1]), _DROPOUT
            )
            inputs, wanted = (part.flip(2) if flipped else part for part in (inputs * kept, wanted))
            loss = -(readout(inputs) * wanted).sum() / _BATCH
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            report(step / len(batches))
    return readout.eval()


@torch.inference_mode()
def log_density(readouts: Sequence[Readout], tokens: np.ndarray) -> np.ndarray:
    """The logarithm of the readouts' mean density, up to a constant."""
    inputs = torch.from_numpy(tokens).to(device()).float()[None]
    return torch.cat([readout(inputs) for readout in readouts]).logsumexp(0).cpu().numpy()


def save(readouts: Sequence[Readout], unseen: list[list[str]], path: Path) -> None:
    """Write the folds' weights, with the fingerprints of the images that each one did not see."""
    weights = {
        name: part.half().contiguous()
        for name, part in nn.ModuleList(readouts).state_dict().items()
    }
    save_file(weights, path, {"backbone": BACKBONE, "unseen": json.dumps(unseen)})


def load(path: Path) -> tuple[list[Readout], list[list[str]]]:
    """Read what `save` wrote. The format holds numbers only, so nothing in it is executed."""
    try:
        with safe_open(path, "pt") as file:
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            unseen = json.loads(file.metadata()["unseen"])
        readouts = [Readout(weights["0.mix.0.weight"].shape[1]) for _ in unseen]
        nn.ModuleList(readouts).to(device()).eval().load_state_dict(weights)
    except (OSError, SafetensorError, KeyError, TypeError, RuntimeError) as error:
        raise ValueError(f"{path} is not a readout from train_readout ({error}).") from error
    return readouts, unseen
