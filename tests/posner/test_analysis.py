import warnings

import numpy as np
import pytest
import xarray as xr

import workbench as wb
from tests.posner.material import cell_scores, mixed_model
from workbench import posner

NULL = {75: 0, 200: 0, 600: 0}


def design_for(scores, subjects=20, **options):
    return posner.design(xr.Dataset(coords={"image": scores.image}), subjects, **options)


def test_a_design_is_seeded_and_counterbalanced():
    scores = cell_scores(54)
    design = design_for(scores, 27)
    xr.testing.assert_equal(design, design_for(scores, 27))
    rows = wb.to_table(design).query("not practice")
    assert rows.catch.mean() == 0.1
    probed = rows.query("not catch")
    assert set(probed.groupby(["list", "cell", "soa"]).size()) == {2}
    assert probed.groupby(["image", "cell", "soa"]).size().tolist() == [1] * 54 * 27
    assert design.practice[:, :10].all()


def test_cells_are_scored_by_rows():
    values = np.zeros((1, 60, 90))
    values[0, 20:40, 60:] = 1
    values[0, 2, 32] = 5
    scores = posner.cell_scores(xr.DataArray(values, {"image": ["a"]}, ("image", "y", "x")), (3, 3))
    assert scores.argmax("cell").values.ravel().tolist() == [5, 1, 1, 5]
    assert float(scores.sel({"method": "mean"}).max()) == pytest.approx(np.sqrt(8), abs=1e-3)


def test_the_centre_confound_fools_only_the_uncontrolled_analysis():
    scores = cell_scores(90, models=3)
    design, found = design_for(scores, 12), []
    for seed in range(60):
        trials = posner.simulate(design, scores[0], NULL, seed=seed)
        found.append(
            [
                (posner.validate(trials, scores, control_cell=c).p_value < 0.05).any()
                for c in (True, False)
            ]
        )
    controlled, uncontrolled = np.mean(found, axis=0)
    assert controlled <= 0.1 < 0.3 < uncontrolled


def test_a_planted_effect_is_recovered(scores):
    result = posner.validate(
        posner.simulate(design_for(scores), scores[2], {75: -14, 200: -14, 600: 14}), scores
    )
    own = result.sel({"model": "m2", "method": "mean"})
    assert own.effect.values.tolist() == ["facilitation", "facilitation", "inhibition"]
    np.testing.assert_allclose(own.slope, [-14, -14, 14], atol=4)
    assert (np.sign(own.contrast) == np.sign(own.slope)).all()
    assert own.reversal_p_value < 0.01
    assert own["rank"] == 1
    assert result.tied_with_best.sum() == 1
    assert wb.to_table(result).simulated.all()


def test_models_tie_without_an_effect_and_the_centre_bias_has_no_slope(scores):
    scores = scores.copy()
    scores[0] = scores[0, :, :1].values
    result = posner.validate(posner.simulate(design_for(scores), scores[2], NULL), scores)
    assert result.tied_with_best.all()
    assert result.slope[0].isnull().all()


def test_estimates_agree_with_a_mixed_model():
    pytest.importorskip("statsmodels", reason="needs the bench extra")
    scores = cell_scores(60)
    trials = posner.simulate(design_for(scores), scores[0])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        slopes, errors = mixed_model(trials, scores[0, 0])
    ours = posner.validate(trials, scores).isel(model=0, method=0)
    assert (abs(ours.slope - slopes) < 0.35 * errors).all()
    np.testing.assert_allclose(ours.standard_error.mean(), errors.mean(), rtol=0.25)


def test_disputed_probes_tell_models_apart_sooner():
    scores, leads = cell_scores(90, models=2), []
    for disagreement in (None, scores):
        design = design_for(scores, 12, disagreement=disagreement)
        shares = [
            posner.validate(posner.simulate(design, scores[0], seed=n), scores).variance_explained
            for n in range(25)
        ]
        leads.append(-np.diff(shares).mean())
    assert leads[1] > 1.3 * leads[0] > 0


def test_power_matches_full_simulations():
    scores = cell_scores(150, models=1)
    design = design_for(scores, 20)
    results = [
        posner.validate(posner.simulate(design, scores[0], dict.fromkeys(NULL, 6), seed=n), scores)
        for n in range(40)
    ]
    found = np.mean([result.p_uncorrected[0, 0] < 0.05 / 3 for result in results])
    assert posner.power([6], [20], [150], tests=3).power.item() == pytest.approx(found, abs=0.13)
