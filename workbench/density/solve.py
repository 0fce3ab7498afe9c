"""From a study's flat fixations to flat parameters and scores."""

from typing import NamedTuple

import dask.array as da
import numpy as np
import pandas as pd

from workbench.density import folds, priors, resume
from workbench.density.compiled import binning
from workbench.density.compiled.batch import Batch, fit_images, score_images
from workbench.density.compiled.kernels import MODEL
from workbench.density.compiled.mixture import BANDWIDTH, PARAMETERS, Mixture
from workbench.density.folds import Fixations
from workbench.density.model import model_rows

_PRIORS = {
    "hierarchical": priors.hierarchical_prior,
    "per_image": priors.flat_prior,
    "global": priors.global_prior,
    "per_clip": priors.vague_prior,
}


class Job(NamedTuple):
    """A fit in the kernels' terms."""

    fixations: Fixations
    points: np.ndarray
    sizes: np.ndarray
    groups: np.ndarray
    mixture: Mixture
    bounds: tuple[np.ndarray, ...]


def with_model(job: Job, maps: da.Array, images: np.ndarray, exponents: list[float]) -> list[Job]:
    """The job on some of its images, with the model's rows for each exponent."""
    kept, runs = np.isin(job.fixations.image, images), folds.by_image(job.fixations, len(job.sizes))
    image, slot, subject, position, subjects = job.fixations
    fixations = Fixations(image[kept], slot[kept], subject[kept], position[kept], subjects)
    positions = [position[runs[n]] for n in images]
    chosen = maps if len(images) == len(maps) else maps[images]
    return [
        job._replace(fixations=fixations, points=np.vstack([job.points[:MODEL, kept], rows]))
        for rows in model_rows(chosen, positions, job.sizes[images], exponents)
    ]


def best_tilt(job: Job, maps: da.Array, exponents: list[float], labels: pd.Index) -> float:
    """The exponent that scores best with global parameters, on up to 64 evenly spaced images."""
    if len(exponents) == 1:
        return exponents[0]
    images = np.sort(labels.argsort()[:: -(-len(labels) // 64)])
    trials = with_model(job, maps, images, exponents)
    return exponents[np.argmax([np.nansum(solve(trial, "global", "loso")[3]) for trial in trials])]


def solve(job: Job, parameters: str, validation: str) -> tuple[np.ndarray, ...]:
    """Images' thetas and log pilots, folds' thetas, and scores; NaN where nobody can be held out."""
    fixations, points, sizes, groups, mixture, bounds = job
    starts = folds.fold_starts(fixations.image, fixations.subject)
    subjects = np.bincount(fixations.image[starts], minlength=len(sizes))
    images = subjects >= 2
    kept, kept_folds = images[fixations.image], images[fixations.image[starts]]
    thetas, log_pilots = np.full((len(sizes), PARAMETERS), np.nan), np.full(len(sizes), np.nan)
    fold_thetas, scores = np.full((len(starts), PARAMETERS), np.nan), np.full(len(kept), np.nan)
    if images.any():
        batch = Batch(
            np.ascontiguousarray(points[:, kept], np.float32),
            np.cumulative_sum(np.diff(starts, append=len(kept))[kept_folds], include_initial=True),
            np.cumulative_sum(subjects[images], include_initial=True),
            sizes[images].astype(float),
            fixations.subject[starts][kept_folds],
            groups[images],
            validation == "lofo",
        )
        own_bounds = [part[images] for part in bounds]
        thetas[images], log_pilots[images], fold_thetas[kept_folds], scores[kept] = _solve_batch(
            batch, mixture, own_bounds, parameters, validation
        )
    return thetas, log_pilots, fold_thetas, scores


def _solve_batch(
    batch: Batch, mixture: Mixture, bounds: list[np.ndarray], parameters: str, validation: str
) -> tuple[np.ndarray, ...]:
    offset, lower, upper = bounds
    search_cells = np.minimum(
        binning.SEARCH_CELL * np.exp(offset[:, BANDWIDTH]), np.exp(upper[:, BANDWIDTH])
    )
    coarse, _ = binning.binned(batch, search_cells)
    job = batch, mixture, bounds, parameters, validation
    with resume.checkpoints(priors.pairs(coarse).sum(), *job) as folder:
        problem = priors.make_problem(coarse, mixture, bounds, folder)
        prior = _PRIORS["per_image" if (lower == upper).all() else parameters](problem)
        nested = validation == "nested" and bool((prior.lower < prior.upper).any())
        thetas, fold_thetas = priors.run(problem, fit_images, "Fitting images", prior, nested)

        fine, went = binning.binned(batch, binning.SCORE_CELL * np.exp(thetas[:, BANDWIDTH]))
        problem = problem if fine is coarse else priors.make_problem(fine, mixture, bounds, folder)
        by_chunk = np.split(
            fold_thetas, [batch.image_starts[run.start] for run, _ in problem.chunks[1:]]
        )
        log_pilots, scores = priors.run(problem, score_images, "Scoring", thetas, by_chunk)
    return thetas, log_pilots, fold_thetas, scores[went]
