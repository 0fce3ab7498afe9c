"""Train and run gaze-following models, and turn their heatmaps into saliency maps."""

import hashlib
from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import xarray as xr

from workbench import schema
from workbench.following.evaluation import peaks
from workbench.following.fields import GAMMAS
from workbench.following.model import _NETWORK, Model
from workbench.following.samples import require_samples
from workbench.io.pixels import read_picture
from workbench.runtime import extras, progress
from workbench.simulation.scenes import SCHEME

_BATCH = 32


class GazeLLE:
    """The pretrained Gaze-LLE of Ryan et al., for real photographs.

    torch.hub downloads and runs its code from github.com/fkryan/gazelle, and it needs timm and
    torchvision. This adapter follows its published interface, but has been run only against a
    stand-in.
    """

    trained_on, toy = "GazeFollow (Gaze-LLE)", False

    def __init__(self, name: str = "gazelle_dinov2_vitb14", *, head_reach: float = 0.06) -> None:
        network, self._transform = extras.deep("torch").hub.load("fkryan/gazelle", name)
        self._network, self._reach = network.to(extras.device()).eval(), head_reach

    def __call__(self, locations: Sequence[str], eyes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        torch = extras.deep("torch")
        images = torch.stack([self._transform(read_picture(place)) for place in locations])
        boxes = np.hstack([eyes - self._reach, eyes + self._reach]).clip(0, 1).tolist()
        with torch.inference_mode():
            output = self._network(
                {"images": images.to(extras.device()), "bboxes": [[tuple(box)] for box in boxes]}
            )
        heatmaps = torch.cat(list(output["heatmap"])).cpu().numpy()
        offsets = peaks(heatmaps) - eyes
        return heatmaps, offsets / np.linalg.norm(offsets, axis=1, keepdims=True).clip(1e-9)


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
        network.train(samples["stimulus"].values, eyes, gazes, Path(out), about)
    return Model(Path(out))


def predict(samples: xr.Dataset, model: Any, *, allow_toy: bool = False) -> xr.Dataset:
    """Each sample's gaze ``heatmap``, its peak ``point`` and its ``direction``, in batches.

    `model` comes from `train`, `load_model` or `GazeLLE`. A toy model is refused on real pictures
    unless you `allow_toy`, and its results say what it is.
    """
    samples = require_samples(samples)
    places, eyes = samples["stimulus"].values.tolist(), samples["eye"].values
    if model.toy and not allow_toy and not all(place.startswith(SCHEME) for place in places):
        raise ValueError(
            f"This model was trained on {model.trained_on}, so it knows nothing of photographs. "
            "Use GazeLLE(), train on GazeFollow, or pass allow_toy=True."
        )
    batches = {f"Sample {n + 1}": slice(n, n + _BATCH) for n in range(0, len(eyes), _BATCH)}
    heatmaps, directions = map(
        np.concatenate,
        zip(*progress.in_steps(lambda own: model(places[own], eyes[own]), batches), strict=True),
    )
    variables = {
        "heatmap": (("sample", "row", "column"), heatmaps),
        "point": (("sample", "axis"), peaks(heatmaps)),
        "direction": (("sample", "axis"), directions),
    }
    return schema.finish(
        xr.Dataset(variables, samples.coords),
        **schema.provenance(samples),
        trained_on=model.trained_on,
        toy=int(model.toy),
    )


def to_maps(study: xr.Dataset, predicted: xr.Dataset) -> xr.DataArray:
    """Where the depicted people look, as a saliency model. An image without any gets a flat map."""
    study = schema.require(study, ("width", "height"), "a study")
    if not study.indexes["image"].isin(predicted["image"].values).any():
        raise ValueError(
            "No prediction belongs to an image of the study. Make them from "
            "following.heads(study, ...)."
        )
    shares = predicted["heatmap"] / predicted["heatmap"].sum(("row", "column"))
    makers = [
        partial(
            cv2.resize, shares.values[predicted["image"].values == label].sum(axis=0), size.tolist()
        )
        for label, size in zip(study.indexes["image"], schema.image_sizes(study), strict=True)
    ]
    name = "gaze following" + " (toy)" * predicted.attrs["toy"]
    return schema.maps_from(study, makers, "map", name).assign_attrs(
        trained_on=predicted.attrs["trained_on"]
    )
