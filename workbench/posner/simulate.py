"""Simulated reaction times, and the power of a planned experiment."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from workbench.io.export import to_table
from workbench.posner.cell_scores import cell_scores
from workbench.posner.grid import cell_centres, check_grid
from workbench.posner.logs import RT_RANGE
from workbench.posner.read_trials import read_trials
from workbench.posner.regression import Trials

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
