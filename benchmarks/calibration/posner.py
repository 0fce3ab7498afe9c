"""Simulated Posner experiments whose truth is known, for the error rates of their tests."""

import math
from collections.abc import Callable

import numpy as np
import xarray as xr

from workbench import posner
from workbench.posner.design import SOAS, rotate
from workbench.posner.grid import cell_centres

ALPHA = 0.05
CELLS = 9
MODELS = 4
ECCENTRICITY = np.hypot(*(cell_centres((3, 3)) - 0.5).T)
# Few images are repeated, until a participant has a trial for each cell at each SOA.
FEWEST_TRIALS = CELLS * len(SOAS)
# In ms.
SUBJECT_SD, IMAGE_SD, IMAGE_CELL_SD, CUEING_SD = 35, 15, 15, 8
NOISE, TAIL = 30, 80
# In ms per SD of saliency. Both are far above what is plausible, so that noise hides no fault.
SLOPE_SD, REAL_SLOPE = 30, -150


def cell_scores(images: int, models: int, random: np.random.Generator) -> xr.DataArray:
    """Scores of correlated, interchangeable models, all of which favour the centre cell."""
    values = (
        -4 * ECCENTRICITY
        + random.normal(0, 0.6, (images, CELLS))
        + random.normal(0, 0.8, (models, 1, images, CELLS))
    )
    values -= values.mean(axis=-1, keepdims=True)
    values /= values.std(axis=-1, keepdims=True)
    coords = {
        "model": np.arange(models),
        "method": ["mean"],
        "image": np.arange(images).astype(str),
        "cell": np.arange(CELLS),
    }
    return xr.DataArray(values, coords)


def factors(images: int, participants: int, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Each trial's subject, image, cell and SOA number, counterbalanced as by `posner.design`."""
    repeats = math.ceil(FEWEST_TRIALS / images)
    probes = np.tile(random.permutation(CELLS), (images, 1))
    image, cell, soa = rotate(images, participants, repeats, probes, len(SOAS), random)
    subject = np.arange(participants).repeat(image.shape[1])
    return subject, image.ravel(), cell.ravel(), soa.ravel()


def as_trials(**columns: np.ndarray) -> xr.Dataset:
    """What `read_trials` would give for these columns, with SOAs in ms."""
    columns["soa"] = np.take(SOAS, columns["soa"])
    return xr.Dataset({name: ("trial", values) for name, values in columns.items()})


def skewed_noise(count: int, random: np.random.Generator) -> np.ndarray:
    return random.normal(0, NOISE, count) + random.exponential(TAIL, count)


def random_effect(sd: float, random: np.random.Generator, *levels: np.ndarray) -> np.ndarray:
    """For each trial, the normal draw that belongs to its combination of levels."""
    return random.normal(0, sd, [level.max() + 1 for level in levels])[levels]


def any_significant(p_values: np.ndarray) -> float:
    return np.nan if np.isnan(p_values).all() else float((p_values < ALPHA).any())


def covers(low: float, high: float, truth: float = 0.0) -> float:
    return np.nan if np.isnan(low) else float(low <= truth <= high)


def validate(
    images: int, participants: int, random: np.random.Generator
) -> dict[str, dict[str, float]]:
    """Saliency has no effect at the first and last SOA, and no model is better than another.

    At the middle SOA the models' mean has a strong effect. Without one they would all explain
    nothing, and the ranking would pass too easily. Holm's method then has the other slopes alone
    to correct for. The single slope's p-value is uncorrected; all other p-values are counted over
    their family, and their intervals, which are uncorrected, one at a time.
    """
    scores = cell_scores(images, MODELS, random)
    subject, image, cell, soa = factors(images, participants, random)
    saliency = scores.values[:, 0, image, cell].mean(axis=0)
    slope = (
        np.where(soa == 1, REAL_SLOPE, 0)
        + random_effect(SLOPE_SD, random, subject, soa)
        + random_effect(SLOPE_SD, random, image, soa)
    )
    rt = (
        280
        + 70 * ECCENTRICITY[cell]
        + random_effect(SUBJECT_SD, random, subject)
        + random_effect(IMAGE_SD, random, image)
        + random_effect(IMAGE_CELL_SD, random, image, cell)
        + slope * saliency
        + skewed_noise(len(soa), random)
    )
    trials = as_trials(rt=rt, subject=subject, image=image.astype(str), cell=cell, soa=soa)
    result = posner.validate(trials, scores)
    found = {name: variable.values for name, variable in result.variables.items()}
    first, reversal, null = np.s_[0, 0, 0], np.s_[0, 0], np.s_[..., [0, -1]]
    return {
        "`posner.validate`, slope": {
            "false_positive": any_significant(found["p_uncorrected"][first]),
            "covered": covers(found["low"][first], found["high"][first]),
        },
        "`posner.validate`, any slope (Holm)": {
            "false_positive": any_significant(found["p_value"][null]),
        },
        "`posner.validate`, contrast": {
            "false_positive": any_significant(found["contrast_p_value"][null]),
            "covered": covers(found["contrast_low"][first], found["contrast_high"][first]),
        },
        "`posner.validate`, reversal": {
            "false_positive": any_significant(found["reversal_p_value"]),
            "covered": covers(found["reversal_low"][reversal], found["reversal_high"][reversal]),
        },
        "`posner.validate`, any model worse than the best": {
            "false_positive": any_significant(found["p_against_best"]),
        },
    }


def cueing(_: None, participants: int, random: np.random.Generator) -> dict[str, dict[str, float]]:
    """Cues have no effect on average. As is usual, four in five are valid: 20 against 5 an SOA."""
    subject, soa, trial = np.indices((participants, len(SOAS), 25)).reshape(3, -1)
    invalid = trial < 5
    rt = (
        280
        + random_effect(SUBJECT_SD, random, subject)
        + np.where(invalid, random_effect(CUEING_SD, random, subject, soa), 0)
        + skewed_noise(len(soa), random)
    )
    validity = np.where(invalid, "invalid", "valid")
    result = posner.cueing(as_trials(rt=rt, subject=subject, soa=soa, validity=validity))
    return {
        "`posner.cueing`": {
            "false_positive": any_significant(result["p_value"].values),
            "covered": covers(result["low"].values[0], result["high"].values[0]),
        }
    }


EXPERIMENTS: dict[str, tuple[list[tuple[int | None, int | None]], Callable]] = {
    "posner.validate": (
        [(2, 3), (2, 30), (5, 5), (10, 10), (30, 10), (100, 3), (100, 30)],
        validate,
    ),
    "posner.cueing": ([(None, 3), (None, 5), (None, 10), (None, 30)], cueing),
}
