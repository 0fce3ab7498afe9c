"""Predictors to beat."""

import numpy as np
import xarray as xr

from workbench import schema, stats
from workbench.following.samples import require_samples
from workbench.following.score import METRICS, _errors, _labelled, score


def baseline(annotations: xr.Dataset, name: str, *, seed: int = 0) -> xr.Dataset:
    """The scores of the image's ``"center"``, a ``"random"`` point, or one ``"human"``.

    For the last, each annotator in turn is scored against the others.
    """
    schema.check_choice("name", name, ("center", "random", "human"))
    samples = require_samples(annotations)
    eye, gaze = samples["eye"].values, samples["gaze"].values
    if name != "human":
        return score(
            samples,
            np.random.default_rng(seed).random(eye.shape)
            if name == "random"
            else np.full(eye.shape, 0.5),
        )
    if gaze.shape[1] < 2:
        raise ValueError("The human baseline needs two annotators a sample, and these have one.")
    each = [_errors(eye, np.delete(gaze, n, axis=1), gaze[:, n]) for n in range(gaze.shape[1])]
    return _labelled(samples, dict(zip(METRICS, stats.mean(np.array(each)), strict=True)))
