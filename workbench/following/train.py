"""Train a model."""

import hashlib
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import xarray as xr

from workbench import schema
from workbench.following.direction_fields import GAMMAS
from workbench.following.model import _NETWORK, Model
from workbench.following.samples import require_samples
from workbench.runtime import extras, progress


def train(
    annotations: xr.Dataset,
    out: str | PathLike[str],
    *,
    setting: str = "paper",
    gammas: Sequence[float] = GAMMAS,
    direction_loss: bool = True,
    epochs: tuple[int, int, int] | None = None,
    seed: int = 0,
) -> Model:
    """Train the two-stage network. Needs the deep extra.

    Parameters
    ----------
    annotations
        With pictures; the target is each sample's mean annotation.
    out
        A .safetensors file. It is written after every epoch, and the same call resumes from it.
    setting
        ``"paper"`` has two ImageNet ResNet-50s and wants a GPU. ``"small"`` suits a CPU.
    gammas, direction_loss
        The fields' exponents (none leaves the scene alone), and whether the direction is
        supervised.
    epochs
        Of the direction pathway, the heatmap pathway, and both at a tenth of the rate.
    seed
        Of the weights and the batches.
    """
    samples, network = require_samples(annotations), extras.deep(_NETWORK)
    schema.check_choice("setting", setting, network.SETTINGS)
    eyes, gazes = samples["eye"].values, samples["gaze"].mean("annotator").values
    if np.isnan(gazes).any() or len(gazes) < 2:
        raise ValueError("Training needs two or more samples, each with an annotation.")
    about = {
        "setting": setting,
        "gammas": list(map(float, gammas)),
        "direction_loss": direction_loss,
        "seed": seed,
    }
    about |= {"epochs": list(epochs or network.SETTINGS[setting].epochs), "samples": len(eyes)}
    about |= {
        "dataset": samples.attrs.get("dataset", "unnamed data"),
        "simulated": bool(samples.attrs.get("simulated")),
    }
    about["data"] = hashlib.sha256(eyes.tobytes() + gazes.tobytes()).hexdigest()
    with progress.reporting(), extras.deep("torch").random.fork_rng():
        extras.deep("workbench.following.training").train(
            samples["stimulus"].values, eyes, gazes, Path(out), about
        )
    return Model(Path(out))
