"""The power of a planned experiment."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import xarray as xr
from scipy import stats

from workbench import schema
from workbench.posner.design import SOAS, rotate
from workbench.posner.grid import cell_centres, check_grid
from workbench.posner.inference import infer
from workbench.posner.regression import Trials, regress
from workbench.posner.simulate import _reaction_times
from workbench.runtime import progress


def power(
    effects: Sequence[float] = (2, 4, 6, 8, 10),
    subjects: Sequence[int] = (5, 10, 20, 40),
    images: Sequence[int] = (50, 150, 300),
    *,
    tests: int = 84,
    grid: tuple[int, int] = (3, 3),
    soas: Sequence[float] = SOAS,
    seed: int = 0,
) -> xr.Dataset:
    """The chance that `validate` finds a slope of each size, over (effect, subjects, images).

    `effects` are in ms per SD of cell saliency, and `tests` is models x methods x SOAs. Each size
    of experiment is simulated 20 times for its ``standard_error``; the ``power`` then follows from
    the noncentral t distribution at the level 0.05 / `tests`. Half the variance of cell saliency is
    taken to be centre bias. The figures are as good as `simulate`'s assumptions.
    """
    grid, random = check_grid(grid), np.random.default_rng(seed)
    if min(*subjects, *images) < 3 or tests < 1:
        raise ValueError("power needs at least 3 subjects, 3 images and 1 test.")
    central = -stats.zscore(
        np.hypot(*(cell_centres(grid) - 0.5).T) + np.arange(np.prod(grid)) * 1e-9
    )

    def error_and_freedom(size: tuple[int, int]) -> np.ndarray:
        estimates = []
        with progress.reporting() as report:
            for done in range(20):
                report("Simulating", done / 20)
                scores = stats.zscore(central + random.normal(size=(size[1], len(central))), axis=1)
                probes = np.tile(np.arange(len(central)), (size[1], 1))
                image, cell, soa = (
                    part.ravel() for part in rotate(size[1], size[0], 1, probes, len(soas), random)
                )
                trials = Trials(0.0 * soa, np.arange(size[0]).repeat(size[1]), image, soa, cell)
                rt = _reaction_times(
                    trials, np.asarray(soas)[soa], scores[image, cell], trials.rt, grid, random
                )
                slopes, _ = regress(trials._replace(rt=rt), scores[image, cell, None])
                estimates.append([infer(slopes).standard_error.mean(), slopes.freedom.mean()])
        return np.mean(estimates, axis=0)

    sizes = {f"{n} subjects, {m} images": (n, m) for n, m in product(subjects, images)}
    found = np.transpose(progress.in_steps(error_and_freedom, sizes))
    error, freedom = found.reshape(2, len(subjects), len(images))
    chance = stats.nct.sf(
        stats.t.isf(0.025 / tests, freedom), freedom, np.abs(effects)[:, None, None] / error
    )
    coords = {"effect": list(effects), "subjects": list(subjects), "images": list(images)}
    variables = {
        "power": (tuple(coords), chance),
        "standard_error": (("subjects", "images"), error),
    }
    return schema.finish(xr.Dataset(variables, coords), simulated=1, tests=tests)
