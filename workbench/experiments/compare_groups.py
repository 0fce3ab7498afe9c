"""Do two groups, or two conditions, look differently? A permutation test over subjects."""

import math
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from scipy.spatial.distance import cdist

from workbench import schema
from workbench.density.cached_fit import cached_fit
from workbench.density.center_bias import center_bias_at
from workbench.density.compiled import raster
from workbench.density.unpack import FittedImage, unpack
from workbench.density.folds import by_image
from workbench.runtime import scheduling

_BLOCK = 1024


def compare_groups(
    study: xr.Dataset, by: str, *, permutations: int = 1999, seed: int = 0
) -> xr.Dataset:
    """Test whether two groups look at different places, and whether one agrees more within itself.

    Each fixation is scored by the other subjects of its own group and by those of the other group,
    with fixed kernels whose parameters are fitted without the labels.

    Parameters
    ----------
    study
        From `read_fixations` or `load_dataset`.
    by
        A variable with two values. Subjects who have one value are shuffled between the groups;
        for subjects who have both, the two are swapped at random.
    permutations, seed
        How many relabellings make the null distribution.

    Returns
    -------
    Over ``test``: ``"places"`` is the score by the own group minus that by the other (one-sided),
    and ``"consistency"`` the first group's own score minus the second's (two-sided). ``observed``
    and ``chance`` are in bits per fixation, and ``effect`` is their difference, since unequal
    groups differ by chance alone. Also ``p_value``, over participants. With too few of them no
    relabelling is rare enough for p < .05, and the coordinate ``reason`` says so.
    """
    study = schema.require_study(study)
    if permutations < 19:
        raise ValueError(f"permutations must be at least 19 to reach p = 0.05, not {permutations}.")
    group, labels = schema.categories(schema.values_of(study, by), None)
    present = np.unique(group[(group >= 0) & study["x"].notnull().values])
    if len(present) != 2:
        found = ", ".join(map(repr, labels[present][:6]))
        raise ValueError(f"{by} must have two values, but has {found}. Keep two with study.where.")
    unlabelled = study[["x", "y", "subject"]].assign(x=study["x"].where(group >= 0))
    fitted = cached_fit(unlabelled, kernel="fixed", parameters="global")
    images, fixations = unpack(fitted)
    second = group[fixations.image, fixations.slot] == present[1]
    if pd.Series(second).groupby(fixations.image).nunique().max() < 2:
        raise ValueError(
            f"No image has both values of {by}, so it tells images apart, not observers. "
            "Compare summarize(ioc(...)) of the two sets of images instead."
        )
    # A unit is a subject in one condition. Relabelling moves whole units.
    units, unit = np.unique(2 * fixations.subject + second, return_inverse=True)
    relabelled = _relabellings(units, permutations, np.random.default_rng(seed))
    bias = center_bias_at(fitted["center_bias"].values, fixations, schema.image_sizes(study))
    calls = [
        partial(_score_image, image, unit[own], bias[own], relabelled)
        for image, own in zip(images, by_image(fixations, len(images)), strict=True)
    ]
    runs = scheduling.split_evenly(np.ones(len(calls)), 8)
    tasks = [partial(_add_up, calls[run]) for run in runs]
    by_first, by_second, counts = np.sum(scheduling.run_all(tasks, "Permuting", here=True), axis=0)

    scored = counts[:, 0] > 0
    in_second = relabelled[scored]
    own = np.where(in_second, by_second[scored], by_first[scored]) / counts[scored]
    other = np.where(in_second, by_first[scored], by_second[scored]) / counts[scored]
    difference = own.mean(axis=0, where=~in_second) - own.mean(axis=0, where=in_second)
    statistics = np.stack([(own - other).mean(axis=0), difference])
    observed, chance = statistics[:, 0], statistics[:, 1:].mean(axis=1)
    above, below = (
        (sign * (statistics - observed[:, None]) >= -1e-6).mean(axis=1) for sign in (1, -1)
    )
    p_value = [above[0], min(1, 2 * min(above[1], below[1]))]
    smallest = _smallest_p_values(units)
    reason = [
        "" if p < 0.05 else f"too few participants: p cannot fall below {p:.2g}" for p in smallest
    ]
    variables = {
        "observed": observed,
        "chance": chance,
        "effect": observed - chance,
        "p_value": p_value,
    }
    result = xr.Dataset(
        {name: ("test", v) for name, v in variables.items()}, {"test": ["places", "consistency"]}
    )
    result = result.assign_coords(sampled="participants", reason=("test", np.array(reason, object)))
    settings = {
        "sampled": "participants",
        "by": by,
        "groups": labels[present].tolist(),
        "permutations": permutations,
        "seed": seed,
    }
    return schema.finish(result, **schema.provenance(study), **settings)


def _smallest_p_values(units: np.ndarray) -> np.ndarray:
    """The lowest p-value that each test could give, by the number of distinct relabellings."""
    subject, second = units // 2, units % 2 == 1
    both = np.bincount(subject)[subject] == 2
    singles, in_second = int((~both).sum()), int(second[~both].sum())
    chance = 1 / (math.comb(singles, in_second) * 2 ** int(both.sum() // 2))
    # Exchanging the two labels leaves "places" as it is, if that is one of the relabellings.
    mirrored = 2 * in_second == singles
    return np.array([2 * chance if mirrored else chance, 2 * chance])


def _relabellings(units: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Whether each unit is in the second group: first as observed, then `count` times at random."""
    subject, second = units // 2, units % 2 == 1
    both = np.bincount(subject)[subject] == 2
    drawn = np.tile(second[:, None], count)
    drawn[~both] = random.permuted(drawn[~both], axis=0)
    drawn[both] ^= random.integers(2, size=(subject.max() + 1, count), dtype=bool)[subject[both]]
    return np.column_stack([second, drawn])


def _add_up(calls: list[partial]) -> np.ndarray:
    total = np.zeros((3, *calls[0].args[-1].shape))
    for call in calls:
        call(total)
    return total


def _score_image(
    image: FittedImage,
    unit: np.ndarray,
    bias: np.ndarray,
    relabelled: np.ndarray,
    total: np.ndarray,
) -> None:
    """Add each unit's summed score by either group, and its count, for every relabelling."""
    if not (density := image.density()):
        return
    present, column = np.unique(unit, return_inverse=True)
    member = np.eye(len(present))[column]
    widths = raster.kernel_widths(density)
    masses = raster.kernel_masses(density, widths)
    peak = density.weight[0] * density.size.prod() / (2 * np.pi * density.bandwidth**2)
    floor = (density.weight[1] + density.weight[2] * bias).astype(np.float32)[:, None]
    sides = np.stack([~relabelled[present], relabelled[present]]).astype(np.float32)
    for first in range(0, len(unit), _BLOCK):
        rows = slice(first, first + _BLOCK)
        others = image.fold[rows, None] != image.fold
        distances = cdist(image.position[rows], image.position, "sqeuclidean")
        kernels = (
            others * peak * np.exp(np.maximum(distances / (-2 * density.bandwidth**2), -50))
        ) @ member
        mass = ((others * masses) @ member).astype(np.float32) @ sides
        bits = np.log2(kernels.astype(np.float32) @ sides / np.maximum(mass, 1e-9) + floor[rows])
        total[:2, present] += member[rows].T.astype(np.float32) @ bits
        total[2, present] += member[rows].sum(axis=0)[:, None]
