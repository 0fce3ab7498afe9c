"""The training loop of the two-stage network. Needs torch."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from workbench.following.checkpoints import CheckpointMismatch, Run, check_same_run
from workbench.following.direction_fields import cell_centres
from workbench.following.network import (
    SETTINGS,
    Batch,
    Checkpoint,
    Network,
    load,
    read_batch,
    save,
)
from workbench.runtime import progress
from workbench.runtime.extras import device

_TARGET_SIGMA = 3 / 56  # the paper's 3 cells, on a heatmap of 56


class Stage(NamedTuple):
    """What an epoch trains, and how fast."""

    trains_direction: bool
    trains_heatmap: bool
    learning_rate: float


def schedule(run: Run) -> list[Stage]:
    """Each epoch's stage: the direction pathway, then the heatmap pathway, then both more slowly."""
    rate = SETTINGS[run["setting"]].learning_rate
    stages = [
        Stage(trains_direction=True, trains_heatmap=False, learning_rate=rate),
        Stage(trains_direction=False, trains_heatmap=True, learning_rate=rate),
        Stage(trains_direction=True, trains_heatmap=True, learning_rate=rate / 10),
    ]
    if not run["direction_loss"]:  # then the direction can be learned only through the heatmap
        stages = [stage._replace(trains_direction=True, trains_heatmap=True) for stage in stages]
    return [
        stage for stage, epochs in zip(stages, run["epochs"], strict=True) for _ in range(epochs)
    ]


def direction_loss(direction: torch.Tensor, eye: torch.Tensor, gaze: torch.Tensor) -> torch.Tensor:
    """1 - cos(angle between the predicted direction and gaze - eye)."""
    return 1 - functional.cosine_similarity(direction, gaze - eye).mean()


def heatmap_loss(logits: torch.Tensor, gaze: torch.Tensor) -> torch.Tensor:
    """Cross-entropy against the target exp(-|cell - gaze|² / (2 sigma²))."""
    centres = torch.from_numpy(cell_centres(logits.shape[1])).to(gaze)
    squared_distances = ((centres - gaze[:, None, None]) ** 2).sum(dim=-1)
    target = torch.exp(-0.5 * squared_distances / _TARGET_SIGMA**2)
    return functional.binary_cross_entropy_with_logits(logits, target)


def run_epochs(
    run: Run, locations: np.ndarray, eyes: np.ndarray, gazes: np.ndarray, out: Path
) -> None:
    """Train, with a checkpoint at `out` after every epoch. One that is there is resumed."""
    torch.manual_seed(run["seed"])
    start = _resume(run, out) if out.exists() else _begin(run)
    network = start.network
    optimiser = torch.optim.Adam(network.parameters())
    optimiser.load_state_dict(optimiser.state_dict() | {"state": start.adam})

    stages = schedule(run)
    n_batches = math.ceil(len(eyes) / network.setting.batch_size)
    for epoch in range(start.run["done"], len(stages)):
        stage = stages[epoch]
        _enter(stage, network, optimiser)
        # Each epoch has its own seed, so a resumed run draws what an unbroken one does.
        random = np.random.default_rng([run["seed"], epoch])
        for step, chosen in enumerate(np.array_split(random.permutation(len(eyes)), n_batches)):
            fraction = (epoch + step / n_batches) / len(stages)
            progress.report(f"Epoch {epoch + 1} of {len(stages)}", fraction)
            batch = read_batch(network.setting, locations[chosen].tolist(), eyes[chosen])
            gaze = torch.tensor(gazes[chosen]).to(batch.eye)
            if random.random() < 0.5:
                batch = Batch(batch.image.flip(-1), batch.head.flip(-1), _mirror(batch.eye))
                gaze = _mirror(gaze)
            optimiser.zero_grad()
            _loss(network, batch, gaze, run, stage).backward()
            optimiser.step()

        is_last = epoch + 1 == len(stages)
        adam = {} if is_last else optimiser.state_dict()["state"]  # only resuming needs it
        save(Checkpoint(network, {**run, "done": epoch + 1}, adam), out)


def _begin(run: Run) -> Checkpoint:
    network = Network(SETTINGS[run["setting"]], run["gammas"], pretrained=True)
    return Checkpoint(network.to(device()), run, adam={})


def _resume(run: Run, path: Path) -> Checkpoint:
    try:
        checkpoint = load(path)
    except ValueError as error:
        raise CheckpointMismatch(str(error)) from error
    check_same_run(checkpoint.run, run, path)
    return checkpoint


def _enter(stage: Stage, network: Network, optimiser: torch.optim.Optimizer) -> None:
    network.train()
    # A frozen pathway must keep its batch normalisation's statistics as well as its weights.
    network.direction_pathway.train(stage.trains_direction)
    network.direction_pathway.requires_grad_(stage.trains_direction)
    optimiser.param_groups[0]["lr"] = stage.learning_rate


def _mirror(points: torch.Tensor) -> torch.Tensor:
    x, y = points.T
    return torch.stack([1 - x, y], dim=1)


def _loss(
    network: Network, batch: Batch, gaze: torch.Tensor, run: Run, stage: Stage
) -> torch.Tensor:
    direction = network.direction(batch.head, batch.eye)
    losses = []
    if run["direction_loss"]:
        losses.append(direction_loss(direction, batch.eye, gaze))
    if stage.trains_heatmap:
        losses.append(heatmap_loss(network.heatmap(batch.image, batch.eye, direction), gaze))
    return torch.stack(losses).sum()
