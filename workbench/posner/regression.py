"""Many regressions of one set of reaction times at once, with subjects and images as random.

The slopes are generalised least squares with a random intercept for each image, and an intercept
for each subject and each cell at each SOA. What a mixed model's random slopes and image-by-cell
effects would add to the uncertainty comes from clustering by subject and by image, which needs no
iterations and cannot fail to converge.

A fit absorbs part of each cluster's error: nearly all of it, if there are few trials for each
intercept. So each cluster's contribution is divided by the root of the share that remains.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.posner.inference import Estimates

# Two images differ from the cells' means by opposite amounts, so they always agree on the slope.
MIN_IMAGES = 3
_LEAST_REMAINING = 0.01
_TINY = 1e-12


class Trials(NamedTuple):
    """Reaction times with their factors, each coded from 0."""

    rt: np.ndarray
    subject: np.ndarray
    image: np.ndarray
    soa: np.ndarray
    cell: np.ndarray


class _Clusters(NamedTuple):
    """One way to group the trials, and how each group bears on each slope.

    For a group's rows x_g of a predictor x and the hat matrix H, `share` is x_g'x_g / x'x, and
    `remaining` is 1 - x_g'H x_g / x_g'x_g. Both are over (cluster, predictor, soa).
    """

    members: sparse.csc_array
    share: np.ndarray
    remaining: np.ndarray


def _indicator(*factors: np.ndarray) -> sparse.csc_array:
    """A row for each level that occurs, of one factor after another, with 1 for its trials."""
    rows, levels = [], 0
    for factor in factors:
        codes, labels = pd.factorize(factor)
        rows.append(codes + levels)
        levels += len(labels)
    return _ones_at(np.column_stack(rows), levels)


def _ones_at(rows: np.ndarray, height: int) -> sparse.csc_array:
    """A matrix with a column for each trial, which is 1 in each of that trial's `rows`."""
    starts = np.arange(0, rows.size + 1, rows.shape[1])
    return sparse.csc_array((np.ones(rows.size), rows.ravel(), starts), (height, len(rows)))


def _without_nuisance(trials: Trials, values: np.ndarray) -> np.ndarray:
    """What the intercepts leave of each column. The first column is the reaction time."""
    soas = trials.soa.max() + 1
    fixed = _indicator(trials.subject * soas + trials.soa, trials.cell * soas + trials.soa)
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
        rest -= images.T @ (pull * (images @ rest))
        return rest

    plain = residuals(values[:, :1], np.zeros(len(counts)))[:, 0]
    pairs = (counts * (counts - 1)).sum()
    between = max(((images @ plain) ** 2).sum() - plain @ plain, 0) / max(pairs, 1)
    within = max(plain.var() - between, 1e-3 * plain.var(), 1e-12)
    return residuals(values, 1 - np.sqrt(within / (within + counts * between)))


def regress(trials: Trials, predictors: np.ndarray) -> tuple[Estimates, Estimates]:
    """For each column of predictors: its slope at each SOA, and the share of variance it explains.

    A slope is NaN where the intercepts leave nothing of the predictor.
    """
    soas = trials.soa.max() + 1
    count, sets = predictors.shape
    # Arrays are over (trial n, soa s or t, predictor k): the sums are quickest with k innermost.
    split = np.eye(soas)[trials.soa][:, :, None] * predictors[:, None]
    rest = _without_nuisance(trials, np.column_stack([trials.rt, split.reshape(count, -1)]))
    y = rest[:, 0]
    x = rest[:, 1:].reshape(split.shape)
    usable = np.einsum("nsk,nsk->ks", x, x) > 1e-3 * np.einsum("nsk,nsk->ks", split, split)
    x *= usable.T
    inverse = np.linalg.pinv(np.einsum("nsk,ntk->kst", x, x), hermitian=True)
    slopes = np.matvec(inverse, np.einsum("n,nsk->ks", y, x))
    residuals = y[:, None] - np.einsum("nsk,sk->nk", x, slopes.T.copy())
    influence = np.einsum("nsk,stk->ntk", x, inverse.T.copy())
    influence *= residuals[:, None]
    gains = (y[:, None] ** 2 - residuals**2) / max(y @ y, 1e-12)

    clusterings, spare = _cluster(trials, x[np.arange(count), trials.soa])
    freedom = np.min([_freedom(clusters.share) for clusters in clusterings[:2]], axis=0)
    freedom = np.minimum(freedom, spare)
    reasons = {
        f"fewer than {MIN_IMAGES} images": clusterings[0].members.shape[0] < MIN_IMAGES,
        "too few trials for the subjects' and cells' intercepts": spare < 1,
        "saliency does not vary once the intercepts are taken out": ~usable,
        "the estimate rests on one image or one participant": freedom == 0,
    }
    reason = np.select(np.broadcast_arrays(*reasons.values()), list(reasons), "")
    errors = [
        (members @ influence.reshape(count, -1)).reshape(-1, soas, sets).mT / np.sqrt(remaining)
        for members, _, remaining in clusterings
    ]
    seen = [_seen(clusters, reason == "") for clusters in clusterings[:2]]
    estimates = Estimates(np.where(usable, slopes, np.nan), errors, seen, freedom, reason)
    return estimates, _explained(gains, clusterings, estimates)


def _explained(gains: np.ndarray, clusterings: list[_Clusters], slopes: Estimates) -> Estimates:
    """The sums of the trials' gains. All take the slopes' mean correction, so they can be compared."""
    tested = slopes.reason == ""
    weights = tested / tested.sum() if tested.any() else np.full(tested.shape, 1 / tested.size)
    centred = gains - gains.mean(axis=0)
    errors = [
        members @ centred / np.sqrt(np.einsum("gks,ks->g", remaining, weights))[:, None]
        for members, _, remaining in clusterings
    ]
    freedom = np.array(np.vdot(slopes.freedom, weights))
    reason = np.array("" if tested.any() else slopes.reason.flat[0])
    return Estimates(gains.sum(axis=0), errors, slopes.seen, freedom, reason)


def _seen(clusters: _Clusters, tested: np.ndarray) -> float:
    """`Estimates.seen` over the tested slopes: (m - 2) / (m - 1) for m equal images."""
    if not tested.any():
        return 1.0
    share, remaining = clusters.share[:, tested], clusters.remaining[:, tested]
    return float(np.average(remaining / (1 - share), weights=share))


def _cluster(trials: Trials, x: np.ndarray) -> tuple[list[_Clusters], np.ndarray]:
    """The clusters of `Estimates.errors`, and each SOA's number of trials beyond its parameters.

    `x` is what the intercepts leave of the predictors, over (trial, predictor). H leaves out the
    images' intercepts, which are random. Where a cluster holds a small part of an intercept's
    trials, the diagonal of H stands for its block.
    """
    soas = trials.soa.max() + 1
    subject_leverage, cell_basis, spare = _intercepts(trials)
    cell_leverage = (cell_basis**2).sum(axis=1, keepdims=True)
    squares = x**2

    def describe(codes: np.ndarray, diagonal: np.ndarray | float, basis: np.ndarray) -> _Clusters:
        codes, labels = pd.factorize(codes)
        by_soa = _ones_at((codes * soas + trials.soa)[:, None], len(labels) * soas)
        absorbed = by_soa @ (diagonal * squares)
        for column in basis.T:
            absorbed += (by_soa @ (column[:, None] * x)) ** 2
        weight, absorbed = (
            sums.reshape(len(labels), soas, -1).mT for sums in (by_soa @ squares, absorbed)
        )
        share = weight / (weight.sum(axis=0) + _TINY)
        remaining = np.maximum(1 - share - absorbed / (weight + _TINY), _LEAST_REMAINING)
        return _Clusters(_ones_at(codes[:, None], len(labels)), share, remaining)

    clusterings = [describe(trials.image, subject_leverage, cell_basis)]
    if np.ptp(trials.subject) > 0:
        pairs = trials.subject * (trials.image.max() + 1) + trials.image
        clusterings += [
            describe(trials.subject, 0.0, cell_basis),  # x sums to 0 over a subject's trials
            describe(pairs, subject_leverage + cell_leverage, cell_basis[:, :0]),
        ]
    return clusterings, spare


def _intercepts(trials: Trials) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At each SOA: the subjects' leverage, an orthonormal basis of what the cells add, and the
    number of trials beyond these and a slope."""
    soas = trials.soa.max() + 1
    subjects = _indicator(trials.subject * soas + trials.soa)
    sizes = subjects.sum(axis=1)[:, None]
    leverage = subjects.T @ (1 / sizes)
    cells = trials.cell[:, None] == np.unique(trials.cell)
    basis = cells - subjects.T @ (subjects @ cells / sizes)
    spare = np.empty(soas)
    for soa in range(soas):
        rows = trials.soa == soa
        lengths, directions = np.linalg.eigh(basis[rows].T @ basis[rows])
        spanned = lengths > 1e-8
        basis[rows] = basis[rows] @ (directions / np.sqrt(np.where(spanned, lengths, np.inf)))
        spare[soa] = rows.sum() - len(np.unique(trials.subject[rows])) - spanned.sum() - 1
    return leverage, basis, spare


def _freedom(share: np.ndarray) -> np.ndarray:
    """Satterthwaite's degrees of freedom of the corrected variance, from the clusters' shares.

    Equal clusters give one fewer than their number, and unequal ones give fewer still.
    """
    cross = share**2 / np.maximum(1 - share, _TINY)
    spread = (share**2).sum(axis=0) + cross.sum(axis=0) ** 2 - (cross**2).sum(axis=0)
    return np.where(share.max(axis=0) < 0.999, 1 / (spread + _TINY), 0)
