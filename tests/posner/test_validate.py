import warnings

import numpy as np
import pytest
from scipy import stats

import workbench as wb
from tests.posner.material import NULL, cell_scores, crossed_trials, design_for, mixed_model
from workbench import posner


@pytest.mark.slow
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


@pytest.mark.slow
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


def test_slopes_that_vary_by_subject_alone_get_students_interval():
    scores = cell_scores(40, models=1)
    slopes = np.array([-9.0, -3, -6, 1, -12])
    result = posner.validate(crossed_trials(scores, 5, slopes[:, None], noise=0), scores)
    own = result.isel(model=0, method=0, soa=0)
    expected = stats.ttest_1samp(slopes, 0)
    np.testing.assert_allclose([own.low, own.high], expected.confidence_interval(), atol=0.1)
    assert own.p_uncorrected == pytest.approx(expected.pvalue, rel=0.05)


@pytest.mark.slow
def test_power_with_few_subjects_is_close_to_a_t_tests():
    scores = cell_scores(30, models=1)[:, :1]
    z = (scores - scores.mean("image")).values.ravel()
    ours, theirs = [], []
    for seed in range(60):
        trials = crossed_trials(scores, 3, slopes=10, noise=50, seed=seed)
        ours.append(posner.validate(trials, scores).p_value.item())
        theirs.append(stats.ttest_1samp(trials.rt.values.reshape(3, -1) @ z, 0).pvalue)
    assert 0.4 < np.mean(np.less(theirs, 0.05)) < np.mean(np.less(ours, 0.05)) + 0.08


@pytest.mark.parametrize(("images", "subjects"), [(10, 10), (15, 6)])
@pytest.mark.slow
def test_few_trials_for_each_intercept_give_no_false_slopes(images, subjects):
    scores = cell_scores(images)
    design = design_for(scores, subjects)
    p_values = np.array(
        [
            posner.validate(posner.simulate(design, scores[0], NULL, seed=n), scores).p_uncorrected
            for n in range(15)
        ]
    )
    assert np.isfinite(p_values).all()
    assert np.mean(p_values < 0.05) < 0.07


@pytest.mark.slow
def test_the_variance_of_five_images_own_slopes_is_not_underestimated():
    # The squared error is quadratic in the images' slopes, so one image at a time gives its mean.
    true, estimated = 0, 0
    for seed in range(6):
        scores = cell_scores(5, models=1, seed=seed)
        for slopes in 20 * np.eye(5):
            result = posner.validate(crossed_trials(scores, 10, slopes, noise=0), scores)
            true += result.slope.values[0, 0, 0] ** 2
            estimated += result.standard_error.values[0, 0, 0] ** 2
    assert 0.9 < estimated / true < 1.25


def test_subjects_with_few_trials_add_few_degrees_of_freedom():
    scores = cell_scores(60, models=1)
    trials = crossed_trials(scores, 12)
    keep = trials.subject.isin(["0", "1"]) | (trials.trial % 97 == 0)
    own = posner.validate(trials.isel(trial=keep), scores).isel(model=0, method=0, soa=0)
    assert (own.high - own.slope) / own.standard_error > stats.t.ppf(0.975, 2)


def test_the_test_against_the_best_is_corrected_for_every_pair_of_models():
    scores = cell_scores(60, models=6)
    scores[2:] = scores[1].values + 0.01 * scores[2:].values
    trials = crossed_trials(scores, 10, slopes=-20, noise=30)
    alone = posner.validate(trials, scores[:2]).p_against_best.values[1]
    among_six = posner.validate(trials, scores).p_against_best.values[1]
    # Holm multiplies by at most 15 for all pairs, and by at most 5 for the pairs with the best.
    assert 8 < among_six / alone < 16


@pytest.mark.parametrize(
    ("images", "subjects", "repeats", "reason"),
    [
        (1, 1, 30, "fewer than 3 images"),
        (2, 30, 14, "fewer than 3 images"),
        (5, 5, 1, "too few trials for the subjects' and cells' intercepts"),
        (5, 5, 6, ""),
    ],
)
def test_a_result_says_why_it_has_no_test(images, subjects, repeats, reason):
    scores = cell_scores(images, models=2)
    trials = posner.simulate(design_for(scores, subjects, repeats=repeats), scores[0])
    result = posner.validate(trials, scores)
    assert set(wb.to_table(result).reason) == {reason}
    for prefix in ("", "contrast_", "reversal_"):
        for name in ("low", "high", "p_value"):
            assert (result[prefix + name].isnull() == (result[prefix + "reason"] != "")).all()
    assert (result.p_against_best.isnull() == (result.ranking_reason != "")).all()
    assert reason[:14] in wb.plots.slopes(result).opts.get("plot").kwargs["title"]


def test_a_single_soa_and_a_constant_model_have_their_reasons():
    scores = cell_scores(10, models=2)
    scores[1] = scores[1, :, :1].values
    result = posner.validate(crossed_trials(scores, 5), scores)
    assert (result.reason[0] == "").all()
    assert result.reason[1].str.startswith("saliency does not vary").all()
    assert (result.reversal_reason == "only one SOA").all()


@pytest.mark.parametrize(("subjects", "sampled"), [(1, "images"), (4, "participants and images")])
def test_a_result_and_its_chart_say_what_was_sampled(subjects, sampled, tmp_path):
    scores = cell_scores(10, models=2)
    wb.save(posner.validate(crossed_trials(scores, subjects), scores), tmp_path / "result.zarr")
    result = wb.load(tmp_path / "result.zarr")
    assert result.attrs["sampled"] == sampled
    assert set(wb.to_table(result).interval) == {f"95% interval of the slope, over {sampled}"}
    assert wb.plots.slopes(result).opts.get("plot").kwargs["title"].endswith(f"over {sampled}")


def test_only_the_uncontrolled_analysis_takes_a_fast_centre_for_an_effect():
    scores = cell_scores(30, models=1)
    trials = crossed_trials(scores, 6, noise=5)
    trials["rt"] = trials.rt - 40 * (trials.cell == 4)
    assert (posner.validate(trials, scores).effect == "none").all()
    assert (posner.validate(trials, scores, control_cell=False).effect == "facilitation").all()
