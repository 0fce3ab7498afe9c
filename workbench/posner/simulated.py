"""Simulated reaction times, and the power of a planned experiment."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from workbench import schema
from workbench.io.export import to_table
from workbench.posner.cells import cell_centres, cell_scores, check_grid
from workbench.posner.designs import SOAS, rotate
from workbench.posner.logs import RT_RANGE, read_trials
from workbench.posner.regression import Trials, infer, regress
from workbench.runtime import progress

# In ms: plausible for simple detection, and not estimated from any one experiment.
TYPICAL, NOISE, TAIL = 290, 28, 50
SUBJECT_SD, IMAGE_SD, IMAGE_CELL_SD, SLOPE_SD = 35, 8, 5, 1.5
CORNER_COST = 35


def _reaction_times(
    trials: Trials,
    soa: np.ndarray,
    saliency: np.ndarray,
    slope: np.ndarray,
    grid: tuple[int, int],
    random: np.random.Generator,
) -> np.ndarray:
    """Ex-Gaussian times for the trials' factors, with `slope` ms per SD of `saliency` on average."""

    def effect(deviation: float, *factors: np.ndarray) -> np.ndarray:
        return random.normal(0, deviation, [factor.max() + 1 for factor in factors])[factors]

    eccentricity = np.hypot(*(cell_centres(grid) - 0.5).T)
    return (
        TYPICAL
        + 40 * np.exp(-soa / 200)  # the cue also warns that the probe is coming
        + CORNER_COST * (eccentricity / eccentricity.max())[trials.cell]
        + effect(SUBJECT_SD, trials.subject)
        + effect(IMAGE_SD, trials.image)
        + effect(IMAGE_CELL_SD, trials.image, trials.cell)
        + saliency * (slope + effect(SLOPE_SD, trials.subject, trials.soa))
        + random.normal(0, NOISE, len(soa))
        + random.exponential(TAIL, len(soa))
    )


def simulate(
    design: xr.Dataset,
    maps: xr.DataArray,
    slopes: Mapping[float, float] | None = None,
    *,
    method: str = "mean",
    rt_range: tuple[float, float] | None = RT_RANGE,
    seed: int = 0,
) -> xr.Dataset:
    """Simulated observers sit a `design`, with attention drawn by one model's `maps` or cell scores.

    `slopes` gives each SOA's change in ms per SD of cell saliency, scored by `method`. By default
    it is -8 up to 300 ms and +6 after that. Times are skewed, and vary with subject, image and the
    probe's eccentricity. The result is what `read_trials` would give, marked as simulated.
    """
    grid = check_grid(design.attrs["grid"])
    scores = cell_scores(maps, grid).sel({"method": method})
    if scores.sizes.get("model", 1) > 1:
        raise ValueError("Pick the model that drives attention with .sel(model=...).")
    rows = to_table(design).rename(columns={"list": "subject"})
    image = scores.indexes["image"].get_indexer(rows["image"])
    slope = (
        np.where(rows["soa"] <= 300, -8.0, 6.0)
        if slopes is None
        else rows["soa"].map(slopes).to_numpy(float)
    )
    if (image < 0).any() or np.isnan(slope).any():
        raise ValueError("maps must cover the design's images, and slopes its SOAs.")
    cell = rows["cell"].clip(0).to_numpy()
    coded = Trials(slope, rows["subject"].to_numpy(), image, pd.factorize(rows["soa"])[0], cell)
    saliency = scores.transpose(..., "image", "cell").values[..., image, cell].ravel()
    rows["rt"] = _reaction_times(
        coded, rows["soa"].to_numpy(), saliency, slope, grid, np.random.default_rng(seed)
    )
    rows["subject"] = rows["subject"].map("sim{:02d}".format)
    return read_trials(rows.assign(simulated=True), grid=grid, rt_range=rt_range)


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
