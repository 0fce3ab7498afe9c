"""What a file of weights says of its training, and whether a run may resume from it. No torch."""

from pathlib import Path
from typing import TypedDict


class Run(TypedDict):
    """A training run. It is stored as JSON with the weights, so the keys must stay."""

    setting: str  # a key of network.SETTINGS
    gammas: list[float]
    direction_loss: bool
    seed: int
    epochs: list[int]  # planned for the direction pathway, the heatmap pathway and both
    samples: int
    dataset: str
    simulated: bool
    data: str  # a hash of the annotations
    done: int  # epochs so far


class CheckpointMismatch(ValueError):
    """Training cannot resume from its `out` file, which holds another run or no such weights."""


def check_same_run(stored: Run, wanted: Run, path: Path) -> None:
    """Refuse a checkpoint that differs from the wanted run in anything but its progress."""
    if any(stored.get(key) != value for key, value in wanted.items() if key != "done"):
        raise CheckpointMismatch(f"{path} comes from other data or settings. Choose another name.")
