"""Many regressions of one set of reaction times at once, with subjects and images as random.

The slopes are generalised least squares with a random intercept for each image, and an intercept
for each subject and each cell at each SOA. What a mixed model's random slopes and image-by-cell
effects would add to the uncertainty comes from clustering by subject and by image, which needs no
iterations and cannot fail to converge.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats


class Trials(NamedTuple):
    """Reaction times with their factors, each coded from 0."""

    rt: np.ndarray
    subject: np.ndarray
    image: np.ndarray
    soa: np.ndarray
    cell: np.ndarray


class Estimates(NamedTuple):
    """Estimates, and each trial's contribution to their errors along a first axis."""

    value: np.ndarray
    influence: np.ndarray


def _indicator(codes: np.ndarray) -> sparse.csr_array:
    codes = pd.factorize(codes)[0]
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def _without_nuisance(trials: Trials, values: np.ndarray) -> np.ndarray:
    """What the intercepts leave of each column. The first column is the reaction time."""
    soas = trials.soa.max() + 1
    fixed = sparse.vstack(
        [_indicator(factor * soas + trials.soa) for factor in (trials.subject, trials.cell)]
    ).tocsr()
    images = _indicator(trials.image)
    counts, shared, own = (
        images.sum(axis=1),
        (images @ fixed.T).toarray(),
        (fixed @ fixed.T).toarray(),
    )

    def residuals(columns: np.ndarray, shrinkage: np.ndarray) -> np.ndarray:
        # Taking this share of each image's mean off everything whitens the random intercepts.
        pull, sums = (shrinkage / counts)[:, None], images @ columns
        twice = pull * (2 - shrinkage[:, None])
        inverse = np.linalg.pinv(own - shared.T @ (twice * shared), 1e-10, hermitian=True)
        rest = columns - fixed.T @ (inverse @ (fixed @ columns - shared.T @ (twice * sums)))
        return rest - images.T @ (pull * (images @ rest))

    plain = residuals(values[:, :1], np.zeros(len(counts)))[:, 0]
    pairs = (counts * (counts - 1)).sum()
    between = max(((images @ plain) ** 2).sum() - plain @ plain, 0) / max(pairs, 1)
    within = max(plain.var() - between, 1e-3 * plain.var(), 1e-12)
    return residuals(values, 1 - np.sqrt(within / (within + counts * between)))


def regress(trials: Trials, predictors: np.ndarray) -> tuple[Estimates, Estimates]:
    """For each column of predictors: its slope at each SOA, and the share of variance it explains.

    A slope is NaN where the cells' intercepts leave nothing of the predictor.
    """
    soas, (count, sets) = trials.soa.max() + 1, predictors.shape
    split = predictors[:, :, None] * np.eye(soas)[trials.soa][:, None]
    rest = _without_nuisance(trials, np.column_stack([trials.rt, split.reshape(count, -1)]))
    y, x = (
        rest[:, 0],
        np.ascontiguousarray(rest[:, 1:].reshape(count, sets, soas).transpose(1, 0, 2)),
    )
    usable = np.einsum("kns,kns->ks", x, x) > 1e-3 * np.einsum("nks,nks->ks", split, split)
    x *= usable[:, None]
    inverse = np.linalg.pinv(x.mT @ x, hermitian=True)
    slopes = np.matvec(inverse, y @ x)
    errors = y - (x @ slopes[:, :, None])[..., 0]
    influence = (x @ inverse * errors[:, :, None]).transpose(1, 0, 2)
    gains = (y**2 - errors**2).T / max(y @ y, 1e-12)
    return Estimates(np.where(usable, slopes, np.nan), influence), Estimates(
        gains.sum(axis=0), gains - gains.mean(axis=0)
    )


def infer(trials: Trials, estimates: Estimates) -> dict[str, np.ndarray]:
    """Standard errors, 95% intervals and two-sided p-values, clustered by subject and by image."""
    flat = estimates.influence.reshape(len(trials.rt), -1)

    def variance(codes: np.ndarray) -> tuple[np.ndarray, int]:
        sums = _indicator(codes) @ flat
        return (sums**2).sum(axis=0) * len(sums) / max(len(sums) - 1, 1), len(sums)

    (by_subject, subjects), (total, clusters) = variance(trials.subject), variance(trials.image)
    if subjects > 1:
        both, _ = variance(trials.subject * (trials.image.max() + 1) + trials.image)
        # Neither source of variation can be negative, although its estimate can.
        total = np.max([total + by_subject - both, total, by_subject], axis=0)
        clusters = min(clusters, subjects)
    value, freedom = estimates.value, clusters - 1 or np.nan
    error = np.where(total > 0, np.sqrt(total), np.nan).reshape(value.shape)
    reach = stats.t.ppf(0.975, freedom) * error
    p_value = 2 * stats.t.sf(np.abs(value) / error, freedom)
    return {
        "standard_error": error,
        "low": value - reach,
        "high": value + reach,
        "p_value": p_value,
    }


def holm(p_values: np.ndarray) -> np.ndarray:
    """Correct p-values so that the chance of any false positive among them is at most their level."""
    flat = p_values.ravel()
    order = np.argsort(flat)[: np.isfinite(flat).sum()]
    corrected = np.full(len(flat), np.nan)
    corrected[order] = np.minimum(
        np.maximum.accumulate(flat[order] * np.arange(len(order), 0, -1)), 1
    )
    return corrected.reshape(p_values.shape)
