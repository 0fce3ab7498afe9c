import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import percentileofscore

import workbench as wb
from workbench.density import cache, solver


def from_pictures(fit, pictures):
    """AUC and NSS of the first image from full-size pictures, by fold or pooled."""
    rows, scores = wb.to_table(fit.isel(image=0), per="fixation"), []
    for subject, own in rows.groupby("subject"):
        picture = (pictures.sel(fold=subject) if "fold" in pictures.dims else pictures)[0].values
        values = picture[own.y.astype(int), own.x.astype(int)]
        auc = percentileofscore(picture.ravel(), values, "mean") / 100
        scores += list(zip(auc, (values - picture.mean()) / picture.std(), strict=True))
    return np.mean(scores, axis=0)


@pytest.mark.parametrize("size", [(200, 150), (1500, 1100)])
@pytest.mark.parametrize("mixture", ["default", "uniform", "model"])
def test_auc_and_nss_match_full_size_pictures(size, mixture):
    study = wb.simulate_study(2, 5, 8, size=size)
    options = {"uniform": {"components": ["uniform"]}, "model": {"model": wb.true_densities(study)}}
    fit = wb.fit(study, **options.get(mixture, {}))
    for held_out, estimate in ((True, "folds"), (False, "pooled")):
        scores = wb.ioc(fit, held_out=held_out).isel(image=0)
        auc, nss = from_pictures(fit, wb.densities(fit.isel(image=[0]), estimate))
        assert float(scores.auc) == pytest.approx(auc, abs=5e-4)
        assert float(scores.nss) == pytest.approx(nss, rel=2e-3)


def test_validation_orders_the_scores(study):
    variants = {v: {"validation": v} for v in ("nested", "loso", "lofo", "upper")}
    means = (
        wb.ioc_variants(study, variants, metrics=["log_likelihood", "nss"]).mean("image").compute()
    )
    assert means.log_likelihood[0] < means.log_likelihood[1] < means.log_likelihood[3] - 0.3
    assert max(means.nss[:3]) < means.nss[3]


def test_information_gain_is_zero_for_the_centre_bias_itself(study):
    scores = wb.ioc(wb.fit(study, hold={"center_bias": 1}))
    np.testing.assert_allclose(scores.information_gain, 0, atol=1e-5)
    flat = wb.ioc(wb.fit(study, hold={"uniform": 1}))
    np.testing.assert_allclose(
        flat[["log_likelihood", "auc", "nss"]].to_dataarray().T, [[0, 0.5, 0]] * 6, atol=1e-6
    )


def test_scores_by_subject_and_window_are_plain_means(fit):
    rows = wb.to_table(fit, per="fixation")
    by_subject = wb.ioc(fit, by="subject").log_likelihood.to_series()
    np.testing.assert_allclose(
        by_subject, rows.groupby(["image", "subject"]).fixation_log_likelihood.mean()
    )
    early = wb.ioc(fit, by="onset", bins=[0, 600, 1200]).log_likelihood.sel(onset=600)
    np.testing.assert_allclose(
        early, rows.query("600 <= onset < 1200").groupby("image").fixation_log_likelihood.mean()
    )


def test_each_window_gets_its_own_fit(study):
    windows = wb.ioc_over_time(study, "order", [1, 4, 9], metrics="log_likelihood")
    np.testing.assert_allclose(
        windows.log_likelihood.sel(order=4), wb.fit(study.where(study.order >= 4)).log_likelihood
    )


def test_the_grid_and_the_ladder_hold_the_right_fits(study, fit):
    grid = wb.ioc_grid(study, parameters=["global", "hierarchical"], validation=["nested", "upper"])
    default = grid.sel(
        kernel="adaptive", parameters="hierarchical", components="background", validation="nested"
    )
    np.testing.assert_allclose(default.log_likelihood, fit.log_likelihood)
    ladder = wb.ladder(study)
    degree = wb.fit(study, kernel="fixed", components=(), hold={"bandwidth": 200 / 30})
    np.testing.assert_allclose(
        ladder.log_likelihood.sel(validation="nested")[0], degree.log_likelihood
    )
    assert (
        ladder.log_likelihood.sel(validation="loso").mean("image").diff("step")[:4] >= -1e-3
    ).all()
    best = wb.most_improved(ladder, 1).set_index("step").loc["adaptive kernels"]
    assert best.gain == pytest.approx(float(ladder.log_likelihood[1].diff("step")[3].max()))
    assert wb.extreme_images(fit, 1).image[0] == fit.bandwidth.to_series().idxmin()


def test_fits_are_reused_only_for_the_same_data_and_settings(monkeypatch):
    study, calls = wb.simulate_study(2, 4, seed=77).compute(), []
    solve = solver.solve
    monkeypatch.setattr(solver, "solve", lambda *a: calls.append(1) or solve(*a))
    first = cache.cached_fit(study)
    first.log_likelihood[:] = 0
    assert cache.cached_fit(study.chunk(image=1), kernel="adaptive").log_likelihood.all()
    assert len(calls) == 1
    study.x[0, 0] += 1
    cache.cached_fit(study)
    cache.cached_fit(study, hold={"uniform": 0.1})
    cache.cached_fit(study.assign_coords(width=study.width + 1))
    assert len(calls) == 4


def test_the_observer_curve_predicts_a_larger_study():
    curve = wb.observer_curve(wb.simulate_study(40, 13, seed=4))
    large = wb.simulate_study(40, 61, seed=4)
    predicted = np.interp(60, curve.observers, curve.extrapolated)
    assert predicted == pytest.approx(float(wb.fit(large).log_likelihood.mean()), abs=0.1)
    assert (curve.observers_needed.diff("share") > 0).all()
    with pytest.raises(ValueError, match="6 observers"):
        wb.observer_curve(wb.simulate_study(2, 4))


def test_within_image_intervals_and_paired_comparisons():
    random = np.random.default_rng(0)
    values = random.normal(3, 1, (400, 1)) + random.normal([0, 0.1], 0.1, (400, 2))
    scores = xr.Dataset(
        {
            "log_likelihood": (("image", "variant"), values),
            "n_fixations": ("image", np.arange(400) + 1),
        },
        {"image": np.arange(400).astype(str), "variant": ["a", "b"]},
    )
    for within, deviation in ((None, 1), ("variant", 0.1)):
        summary = wb.summarize(scores, within=within)
        np.testing.assert_allclose(summary.high - summary.low, 2 * 1.96 * deviation / 20, rtol=0.12)
    weighted = wb.summarize(scores, average="fixations")["mean"][0]
    np.testing.assert_allclose(weighted, np.average(values, 0, np.arange(400) + 1))
    comparison = wb.compare(scores, "a").squeeze()
    assert comparison.low < 0.1 < comparison.high < 0.13
    assert comparison.p_value < 0.002
    assert comparison.median_gain == pytest.approx(
        np.median((values[:, 1] - values[:, 0]) / abs(values[:, 0]))
    )


@pytest.mark.parametrize("design", ["between", "within"])
def test_the_permutation_test_finds_a_difference_and_keeps_its_level(design):
    def p_values(seed, shift):
        study = wb.simulate_study(3, 11, 8, size=(200, 150), seed=seed).compute()
        second = study.order > 5 if design == "within" else study.subject > "sim07"
        study = study.assign(group=second, x=study.x.where(~second, (study.x + shift) % 200))
        return wb.compare_groups(study, "group", permutations=199).p_value.values

    assert p_values(0, 25)[0] <= 0.01
    null = np.array([p_values(seed, 0) for seed in range(60)])
    assert ((null <= 0.05).sum(axis=0) <= 8).all()
    np.testing.assert_allclose(null.mean(axis=0), 0.5, atol=0.13)


def test_groups_must_be_two_and_share_images(study):
    with pytest.raises(ValueError, match="two values"):
        wb.compare_groups(study, "subject")
    with pytest.raises(ValueError, match="tells images apart"):
        wb.compare_groups(study.assign_coords(kind=("image", list("aaabbb"))), "kind")


def test_areas_of_interest():
    rows = pd.DataFrame(
        [
            ("a", 1, 50, 50, 100),
            ("a", 1, 5, 5, 200),
            ("a", 1, 9.9, 2, 300),
            ("a", 2, 6, 6, 100),
            ("b", 1, 10, 5, 150),
        ],
        columns=["subject", "trial", "x", "y", "duration"],
    )
    fit = wb.fit(wb.read_fixations(rows.assign(image="i"), size=(100, 80)), hold={"uniform": 1})
    mask = np.zeros((80, 100), bool)
    mask[:20, :10] = True
    shapes = {"box": (0, 0, 10, 20), "polygon": [(0, 0), (10, 0), (10, 20), (0, 20)], "mask": mask}
    areas = wb.areas_of_interest(fit, {"i": shapes}).isel(image=0)
    np.testing.assert_array_equal(areas.dwell_time, [[300, 0]] * 3)
    np.testing.assert_array_equal(areas.fixation_count, [[1.5, 0]] * 3)
    np.testing.assert_array_equal(areas.time_to_first_fixation, [[50, np.nan]] * 3)
    np.testing.assert_allclose(areas.density_mass, 200 / 8000, rtol=1e-5)
    with pytest.raises(ValueError, match="80 rows and 100 columns"):
        wb.areas_of_interest(fit, {"turned": mask.T})


@pytest.mark.parametrize("name", ["osie", "eyecrowd", "nus-scene", "figrim", "interiors-search"])
def test_the_default_is_the_best_nested_estimator(data, name):
    variants = ["adaptive, global", "paper, nested", "default"]
    *others, default = (
        wb.ioc_variants(wb.load_dataset(name), variants).log_likelihood.mean("image").values
    )
    assert default > max(others) - 0.002
