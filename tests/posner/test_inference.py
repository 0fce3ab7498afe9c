import numpy as np
import pytest

from workbench.posner.inference import holm


def test_holm_steps_down_and_does_not_count_missing_tests():
    corrected = holm(np.array([[0.04, np.nan], [0.01, 0.03]]))
    np.testing.assert_allclose(corrected, [[0.06, np.nan], [0.03, 0.06]])
    assert np.isnan(holm(np.full(3, np.nan))).all()


@pytest.mark.parametrize("tests", [1, 5, 84])
@pytest.mark.slow
def test_holm_agrees_with_statsmodels(tests):
    multitest = pytest.importorskip("statsmodels.stats.multitest", reason="needs the bench extra")
    p_values = np.random.default_rng(tests).random(tests).round(1) ** 4  # with ties
    _, expected, _, _ = multitest.multipletests(p_values, method="holm")
    np.testing.assert_allclose(holm(p_values), expected)
