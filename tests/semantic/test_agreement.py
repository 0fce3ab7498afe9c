import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

import workbench as wb
from workbench import semantic


@pytest.mark.parametrize(
    ("predictor", "accuracy", "tau"),
    [
        ("other people", 0.7296, 0.5752),
        ("GPT-5.4", 0.6319, 0.4578),
        ("GBVS maximum", 0.3909, 0.2615),
    ],
)
@pytest.mark.slow
def test_the_published_figures(data, predictor, accuracy, tau):
    scenes = wb.load_dataset("scene-understanding")
    result = semantic.agreement(
        scenes, scenes.assign(importance=scenes.predicted.sel(predictor=predictor, drop=True))
    )
    assert (result.top_object_accuracy.item(), result.kendall_tau.item()) == pytest.approx(
        (accuracy, tau), abs=5e-5
    )
    assert result.kendall_tau_low < tau < result.kendall_tau_high


def ratings(seed):
    importance = np.random.default_rng(seed).integers(0, 9, 200)
    return pd.DataFrame(
        {"image": np.arange(200) // 5, "object": np.arange(200) % 5, "importance": importance}
    )


def test_agreement_matches_scipy_in_any_row_order():
    first, second = (ratings(seed) for seed in (0, 1))
    result = semantic.agreement(first, second.sample(frac=1, random_state=0))
    a, b = (rows.importance.to_numpy().reshape(-1, 5) for rows in (first, second))
    assert result.kendall_tau.item() == pytest.approx(kendalltau(a, b, axis=1).statistic.mean())
    assert result.top_object_accuracy.item() == (a.argmax(1) == b.argmax(1)).mean()
    with pytest.raises(ValueError, match="lacks"):
        semantic.agreement(first, second[1:])


def test_one_tailed_tests_and_the_control():
    truth, noise = ratings(0), ratings(1)
    good = truth.assign(importance=truth.importance + noise.importance / 2)
    result = semantic.compare(truth, good, {"noise": noise, "truth": truth}).p_value.sel(
        metric="kendall_tau"
    )
    assert result[0] < 0.01 < 0.99 < result[1]
    assert (
        semantic.agreement(truth, good, control=noise).partial_tau
        > semantic.agreement(truth, good).kendall_tau
    )
