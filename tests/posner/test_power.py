import numpy as np
import pytest

from tests.posner.material import NULL, cell_scores, design_for
from workbench import posner


@pytest.mark.slow
def test_power_matches_full_simulations():
    scores = cell_scores(150, models=1)
    design = design_for(scores, 20)
    results = [
        posner.validate(posner.simulate(design, scores[0], dict.fromkeys(NULL, 6), seed=n), scores)
        for n in range(40)
    ]
    found = np.mean([result.p_uncorrected[0, 0] < 0.05 / 3 for result in results])
    assert posner.power([6], [20], [150], tests=3).power.item() == pytest.approx(found, abs=0.13)


def test_power_is_the_level_without_an_effect_and_grows_with_the_experiment():
    power = posner.power([0, 8], [5, 20], [50], tests=5).power.squeeze("images")
    assert power.sel(effect=0).values == pytest.approx(0.025 / 5)
    assert 0.025 / 5 < power.sel(effect=8, subjects=5) < power.sel(effect=8, subjects=20)
