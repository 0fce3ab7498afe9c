"""Simulated samples."""

import numpy as np
import xarray as xr

from workbench.following.samples import _samples
from workbench.simulation import heads as drawn


def simulate(scenes: int = 200, *, seed: int = 0) -> xr.Dataset:
    """Drawn scenes in which two heads each look at one of five things, with ten simulated annotators.

    The shipped toy model was trained on seed 0.
    """
    locations = [f"{drawn.SCHEME}{seed}/{n}" for n in range(scenes)]
    eyes, _, targets, _ = zip(*map(drawn.layout, locations), strict=True)
    gazes = np.random.default_rng(seed).normal(
        np.vstack(targets)[:, None], 0.015, (2 * scenes, 10, 2)
    )
    labels = [f"simulated-{n + 1}" for n in range(scenes) for _ in range(2)]
    return _samples(
        labels,
        np.repeat(locations, 2).tolist(),
        np.vstack(eyes),
        list(gazes),
        dataset="simulated scenes",
        simulated=1,
    )
