"""Train and run gaze-following models, and turn their heatmaps into saliency maps."""

from typing import Any

import numpy as np
import xarray as xr

from workbench import schema
from workbench.following.samples import require_samples
from workbench.following.score import peaks
from workbench.runtime import progress
from workbench.simulation.scenes import SCHEME

_BATCH = 32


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
