import numpy as np
import pytest
from scipy import stats as reference

from workbench import stats

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("count", [2, 5, 40])
def test_equal_weights_give_students_t(count):
    values = RANDOM.normal(0.3, 1, (count, 3))
    estimate = stats.estimate_mean(np.vstack([values, np.full(3, np.nan)]))
    expected = reference.ttest_1samp(values, 0)
    np.testing.assert_allclose(stats.p_value(estimate), expected.pvalue)
    np.testing.assert_allclose(stats.interval(estimate), expected.confidence_interval())


def test_unequal_clusters_match_the_matrices():
    lengths = np.array([1, 3, 20, 7])
    clusters = np.repeat(list("abcd"), lengths)
    values = RANDOM.normal(size=lengths.sum())
    w = lengths / lengths.sum()
    residual_maker = np.eye(4) - w
    covariance = residual_maker @ residual_maker.T
    scale = w / np.sqrt(covariance.diagonal())
    eigenvalues = np.linalg.eigvalsh(scale[:, None] * covariance * scale)
    residuals = residual_maker @ stats.means_by(clusters, values)
    estimate = stats.estimate_mean(values, clusters)
    assert estimate.value == pytest.approx(values.mean())
    assert estimate.variance == pytest.approx(((scale * residuals) ** 2).sum())
    assert estimate.freedom == pytest.approx(eigenvalues.sum() ** 2 / (eigenvalues**2).sum())


def two_samples(first, second):
    values = np.full((2, len(first) + len(second), *first.shape[1:]), np.nan)
    values[0, : len(first)] = first
    values[1, len(first) :] = second
    return stats.estimate_unpaired_difference(*values)


@pytest.mark.parametrize(("sizes", "equal_var"), [((6, 6), False), ((1, 6), True), ((6, 1), True)])
def test_two_samples_give_welchs_or_students_test(sizes, equal_var):
    first, second = (RANDOM.normal(size=size) for size in sizes)
    expected = reference.ttest_ind(first, second, equal_var=equal_var)
    assert stats.p_value(two_samples(first, second)) == pytest.approx(expected.pvalue)


def test_a_tiny_sample_keeps_the_level_where_welchs_test_does_not():
    first, second = RANDOM.normal(size=(2, 5000)), RANDOM.normal(size=(28, 5000))
    assert (reference.ttest_ind(first, second, equal_var=False).pvalue < 0.05).mean() > 0.09
    assert (stats.p_value(two_samples(first, second)) < 0.05).mean() < 0.05


def test_the_jackknife_of_a_mean_is_its_standard_error():
    values = RANDOM.normal(size=9)
    estimate = stats.jackknife(values.mean(), (values.sum() - values) / 8)
    assert np.sqrt(estimate.variance) == pytest.approx(reference.sem(values))


@pytest.mark.parametrize("hits", [0, 5])
def test_hits_that_are_all_alike_get_clopper_and_pearsons_interval(hits):
    estimate = stats.estimate_mean(np.full(5, hits / 5))
    expected = reference.binomtest(hits, 5).proportion_ci()
    np.testing.assert_allclose(stats.bounded_interval(estimate, 0, 1), expected)


def test_one_unit_has_no_interval_and_no_variation_no_doubt():
    assert np.isnan(stats.interval(stats.estimate_mean(np.ones(4), np.zeros(4)))).all()
    constant = stats.estimate_mean(np.tile([0.0, 2.0], (4, 1)))
    np.testing.assert_allclose(stats.p_value(constant), [1, 0], atol=1e-12)
