import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from workbench.scoring import metrics

COUNT = 5003  # more than two blocks, and no whole number of vectors
VALUES = {
    "even": lambda random: random.random(COUNT),
    "tied": lambda random: random.integers(0, 7, COUNT),
    "constant": lambda random: np.full(COUNT, -3),
    "skewed": lambda random: np.exp(random.normal(0, 15, COUNT)),
    "close": lambda random: 1 + 1e-6 * random.random(COUNT),
    "tiny": lambda random: 1e-41 * random.random(COUNT),
    "vast": lambda random: 3e38 * random.uniform(-1, 1, COUNT),
    "infinite": lambda random: np.where(random.random(COUNT) < 0.3, -np.inf, -random.random(COUNT)),
}


@pytest.mark.parametrize("positives", [1, 2, 300])
@pytest.mark.parametrize("kind", VALUES)
def test_auc_counts_every_pair(kind, positives):
    random = np.random.default_rng(positives)
    negatives = VALUES[kind](random).astype(np.float32)
    values = random.choice([*negatives, *VALUES[kind](random).astype(np.float32)], positives)
    wins = (values[:, None] > negatives) + 0.5 * (values[:, None] == negatives)
    np.testing.assert_allclose(metrics.auc(values, negatives), wins.mean(axis=1), rtol=1e-12)


@pytest.mark.parametrize("offset", [-0.4, 0, 5])
def test_sim_and_kl_follow_their_formulas(offset):
    random = np.random.default_rng(0)
    values = (random.random((67, 71)) ** 4 + offset).astype(np.float32)
    q = metrics.empirical_map(random.integers(60, size=(9, 2)), np.array([71, 67]), 2.0)
    p = values.astype(float) - min(values.min(), 0)
    p /= p.sum()
    eps = 2.2204e-16
    expected = np.minimum(p, q).sum(), (q * np.log(eps + q / (p + eps))).sum()
    np.testing.assert_allclose(metrics.sim_and_kl(values, q), expected, rtol=1e-5)


@pytest.mark.parametrize(("shape", "sigma"), [((30, 51), 2.5), ((7, 9), 6.0), ((40, 1), 1.0)])
def test_the_blur_is_scipys_filter(shape, sigma):
    values = np.random.default_rng(0).random(shape, np.float32)
    expected = gaussian_filter(values, sigma)
    np.testing.assert_allclose(metrics.blurred(values, sigma), expected, rtol=1e-5)
