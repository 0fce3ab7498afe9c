"""Take the intercepts of subjects, cells and images out of a regression."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse


class Factors(NamedTuple):
    """Each trial's level of each factor, counted from 0."""

    subject: np.ndarray
    image: np.ndarray
    soa: np.ndarray
    cell: np.ndarray

    @property
    def soas(self) -> int:
        return self.soa.max() + 1

    def at_each_soa(self, factor: np.ndarray) -> np.ndarray:
        """A level for each combination of that factor with the SOA."""
        return factor * self.soas + self.soa


class Leverage(NamedTuple):
    """The fixed intercepts' hat matrix: each subject's mean at an SOA, plus B B' within an SOA."""

    of_subject: np.ndarray  # the first part's diagonal, as a column
    cell_basis: np.ndarray  # B, over (trial, column): orthonormal at each SOA
    spare_trials: np.ndarray  # at each SOA, the trials beyond these intercepts and one slope


def ones_at(rows: np.ndarray, height: int) -> sparse.csc_array:
    """A matrix with a column for each trial, which is 1 in each of that trial's `rows`."""
    starts = np.arange(0, rows.size + 1, rows.shape[1])
    return sparse.csc_array((np.ones(rows.size), rows.ravel(), starts), (height, len(rows)))


def _indicator(*factors: np.ndarray) -> sparse.csc_array:
    """A row for each level that occurs, of one factor after another, with 1 for its trials."""
    rows = []
    levels = 0
    for factor in factors:
        codes, labels = pd.factorize(factor)
        rows.append(codes + levels)
        levels += len(labels)
    return ones_at(np.column_stack(rows), levels)


def without_intercepts(factors: Factors, values: np.ndarray) -> np.ndarray:
    """What the intercepts leave of each column, whitened. The first is the reaction time.

    The rows of F mark each subject's and each cell's trials at each SOA. Those of Z mark each
    image's n trials. W takes the share θ of each image's mean off, which makes the trials of an
    image with a random intercept independent:

        θ = 1 - sqrt(within / (within + n between)), for the variances within and between images
        W = I - Z' diag(θ / n) Z,  and so  W² = I - Z' diag(θ (2 - θ) / n) Z

    The result for a column v is W (v - F'b), where b solves (F W² F') b = F W² v.
    """
    f = _indicator(factors.at_each_soa(factors.subject), factors.at_each_soa(factors.cell))
    z = _indicator(factors.image)
    n = z.sum(axis=1)[:, None]
    zf = (z @ f.T).toarray()
    ff = (f @ f.T).toarray()

    def residuals(v: np.ndarray, theta: np.ndarray | float) -> np.ndarray:
        in_w_squared = theta * (2 - theta) / n
        inverse = np.linalg.pinv(ff - zf.T @ (in_w_squared * zf), 1e-10, hermitian=True)
        b = inverse @ (f @ v - zf.T @ (in_w_squared * (z @ v)))
        rest = v - f.T @ b
        rest -= z.T @ (theta / n * (z @ rest))
        return rest

    # The variance between images is the mean product of two ordinary residuals of one image.
    ordinary = residuals(values[:, :1], 0.0)[:, 0]
    products = ((z @ ordinary) ** 2).sum() - ordinary @ ordinary
    pairs = (n * (n - 1)).sum()
    between = max(products, 0) / max(pairs, 1)
    within = max(ordinary.var() - between, 1e-3 * ordinary.var(), 1e-12)
    return residuals(values, 1 - np.sqrt(within / (within + n * between)))


def leverage_of(factors: Factors) -> Leverage:
    """How much of each trial the subjects' and cells' intercepts absorb."""
    subjects = _indicator(factors.at_each_soa(factors.subject))
    sizes = subjects.sum(axis=1)[:, None]
    cells = factors.cell[:, None] == np.unique(factors.cell)
    basis = cells - subjects.T @ (subjects @ cells / sizes)
    spare_trials = np.empty(factors.soas)
    for soa in range(factors.soas):
        rows = factors.soa == soa
        eigenvalues, directions = np.linalg.eigh(basis[rows].T @ basis[rows])
        spanned = eigenvalues > 1e-8
        lengths = np.sqrt(np.where(spanned, eigenvalues, np.inf))  # the other columns become 0
        basis[rows] = basis[rows] @ (directions / lengths)
        parameters = len(np.unique(factors.subject[rows])) + spanned.sum() + 1
        spare_trials[soa] = rows.sum() - parameters
    return Leverage(subjects.T @ (1 / sizes), basis, spare_trials)
