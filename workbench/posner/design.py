"""Counterbalanced trial lists."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.export import to_table
from workbench.posner.cell_scores import cell_scores
from workbench.posner.grid import check_grid

SOAS = (75, 200, 600)
MAX_TRIALS = 5_000_000


def design(
    study: xr.Dataset,
    subjects: int = 20,
    *,
    grid: tuple[int, int] = (3, 3),
    soas: Sequence[float] = SOAS,
    intervals: Sequence[float] = (1000, 1500, 2000),
    repeats: int = 1,
    practice: int = 10,
    catch: float = 0.1,
    disagreement: xr.DataArray | None = None,
    seed: int = 0,
) -> xr.Dataset:
    """One trial list for each subject, over (list, trial).

    Cells and SOAs rotate as in a Latin square: each subject gets their combinations about equally
    often, and so does each image over cells x SOAs subjects.

    Parameters
    ----------
    study
        Its images are the cues; `read_stimuli` is enough.
    subjects
        The number of lists.
    grid
        The probe's cells, as (rows, columns). They count from 0, by rows.
    soas, intervals
        From image to probe, and how long the cross shows before the image, in ms.
    repeats
        How often a subject sees each image with a probe.
    practice, catch
        The number of practice trials, and the share of the others that have no probe (cell -1).
    disagreement
        Several models' maps or `cell_scores`. Each image is then probed only in the third of its
        cells on which they disagree most, which tells them apart in fewer trials.
    seed
        The same seed gives the same lists.
    """
    labels = schema.require(study, (), "a study").indexes["image"].to_numpy(object)
    grid, random = check_grid(grid), np.random.default_rng(seed)
    if (
        min(subjects, repeats, len(soas), len(intervals)) < 1
        or practice < 0
        or not 0 <= catch < 1
        or min(*soas, *intervals) <= 0
    ):
        raise ValueError(
            "A design needs a subject, a repeat, positive soas and intervals, and catch from 0 "
            "to below 1."
        )
    if subjects * (practice + repeats * len(labels) / (1 - catch)) > MAX_TRIALS:
        raise ValueError(f"That is over the limit of {MAX_TRIALS:,} trials. Ask for fewer.")
    probes = np.tile(random.permutation(grid[0] * grid[1]), (len(labels), 1))
    if disagreement is not None:
        probes = _disputed_cells(
            schema.for_images(cell_scores(disagreement, grid), study, "disagreement")
        )
    image, cell, soa = rotate(len(labels), subjects, repeats, probes, len(soas), random)

    catches = round(image.shape[1] * catch / (1 - catch))
    lists = []
    for own in zip(image, cell, soa, strict=True):
        main = pd.DataFrame(dict(zip(("image", "cell", "soa"), own, strict=True)))
        blank = main.sample(catches, replace=catches > len(main), random_state=random).assign(
            cell=-1
        )
        trials = pd.concat([main, blank]).sample(frac=1, random_state=random)
        warm_up = trials.sample(practice, replace=practice > len(trials), random_state=random)
        trials = pd.concat([warm_up.assign(practice=True), trials.assign(practice=False)])
        lists.append(trials.assign(interval=random.permutation(np.resize(intervals, len(trials)))))
    columns = {name: np.stack([trials[name] for trials in lists]) for name in lists[0]}
    columns |= {
        "image": labels[columns["image"]],
        "soa": np.asarray(soas)[columns["soa"]],
        "catch": columns["cell"] < 0,
    }
    coords = {"list": np.arange(subjects) + 1, "trial": np.arange(len(lists[0])) + 1}
    result = xr.Dataset(
        {name: (("list", "trial"), values) for name, values in columns.items()}, coords
    )
    return schema.finish(result, **schema.provenance(study), grid=list(grid), seed=seed)


def rotate(
    images: int,
    subjects: int,
    repeats: int,
    probes: np.ndarray,
    soas: int,
    random: np.random.Generator,
) -> tuple[np.ndarray, ...]:
    """Image, cell and SOA numbers over (subject, trial), given each image's cells to probe."""
    cells = probes.shape[1]
    subject, repeat, place = np.indices((subjects, repeats, images)).reshape(3, subjects, -1)
    turn, image = subject * repeats + repeat, random.permutation(images)[place]
    return (
        image,
        probes[image, (place + turn) % cells],
        (place // cells + turn % cells + turn // cells) % soas,
    )


def _disputed_cells(scores: xr.DataArray) -> np.ndarray:
    if scores.sizes["model"] < 2:
        raise ValueError("disagreement needs the maps of at least two models.")
    # What a model says of a cell on every image is controlled for, so it tells nothing.
    spread = (
        (scores - scores.mean("image"))
        .var("model")
        .mean("method")
        .transpose("image", "cell")
        .values
    )
    return np.argsort(-spread, axis=1)[:, : max(2, spread.shape[1] // 3)]


def trial_rows(design: xr.Dataset) -> pd.DataFrame:
    """A design as the program that presents it reads it: one row a trial, with flags as 0 and 1."""
    rows = to_table(design).drop(columns="simulated", errors="ignore")
    return rows.astype({"practice": int, "catch": int})
