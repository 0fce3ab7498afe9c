"""Train a gaze-following model. The loop itself is in training.py, which needs torch."""

import hashlib
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import xarray as xr

from workbench import schema
from workbench.following.checkpoints import Run
from workbench.following.direction_fields import GAMMAS
from workbench.following.model import Model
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
    """Train Lian, Yu and Gao's two-stage network. Needs the deep extra.

    Parameters
    ----------
    annotations
        With pictures; the target is each sample's mean annotation.
    out
        A .safetensors file. It is written after every epoch, and the same call resumes from it.
    setting
        ``"paper"`` has two ImageNet ResNet-50s and wants a GPU. ``"small"`` suits a CPU.
    gammas
        The exponents of the direction fields. With none, the heatmap comes from the scene alone.
    direction_loss
        Whether the direction is supervised, besides the heatmap.
    epochs
        Of the direction pathway, the heatmap pathway, and both at a tenth of the learning rate. The
        default is (7, 8, 10) for ``"paper"`` and (3, 3, 2) for ``"small"``.
    seed
        Of the weights and the batches.

    Returns
    -------
    The model for `predict`, as `load_model` opens it from `out`.

    Raises
    ------
    CheckpointMismatch
        A ValueError, if `out` holds anything but this very run. The file is left as it is.

    Examples
    --------
    With the deep extra:

    >>> samples = wb.following.simulate(2)
    >>> model = wb.following.train(samples, "gaze.safetensors", setting="small", epochs=(1, 1, 1))
    >>> model.trained_on, model.toy
    ('simulated scenes', True)
    """
    samples = require_samples(annotations)
    settings = extras.deep("workbench.following.network").SETTINGS
    schema.check_choice("setting", setting, settings)
    eyes = samples["eye"].values
    gazes = samples["gaze"].mean("annotator").values
    if np.isnan(gazes).any() or len(gazes) < 2:
        raise ValueError("Training needs two or more samples, each with an annotation.")
    run = Run(
        setting=setting,
        gammas=[float(gamma) for gamma in gammas],
        direction_loss=direction_loss,
        seed=seed,
        epochs=list(epochs or settings[setting].epochs),
        samples=len(eyes),
        dataset=samples.attrs.get("dataset", "unnamed data"),
        simulated=bool(samples.attrs.get("simulated")),
        data=hashlib.sha256(eyes.tobytes() + gazes.tobytes()).hexdigest(),
        done=0,
    )
    training = extras.deep("workbench.following.training")
    with progress.reporting(), extras.deep("torch").random.fork_rng():
        training.run_epochs(run, samples["stimulus"].values, eyes, gazes, Path(out))
    return Model(Path(out))
