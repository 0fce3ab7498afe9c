import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests import plain
from workbench.density.compiled import kernels, layout, mixture
from workbench.runtime.compiling import compiled

PAPER = {"parameters": "per_image", "validation": "loso", "components": ["uniform"]}
PINNED = {"bandwidth": 9, "pilot_bandwidth": 14, "uniform": 0.03}
log_likelihood = compiled(mixture.log_likelihood)


def as_study(points, subjects, size, image="a"):
    table = pd.DataFrame(
        {"image": image, "subject": subjects, "x": points[:, 0], "y": points[:, 1]}
    )
    return wb.read_fixations(table, size=size, forced_start="keep")


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    count=st.integers(4, 70),
    bandwidth=st.floats(1, 300),
    pilot=st.none() | st.floats(1, 300),
    uniform=st.sampled_from([0, 0.001, 0.5]),
    lofo=st.booleans(),
)
def test_scores_match_the_plain_estimator(seed, count, bandwidth, pilot, uniform, lofo):
    random = np.random.default_rng(seed)
    points = (random.beta(0.7, 0.7, (count, 2)) * [299, 199]).astype(np.float32)
    study = as_study(points, np.arange(count) % random.integers(2, 9), (300, 200))
    hold = {"bandwidth": bandwidth, "uniform": uniform} | (
        {"pilot_bandwidth": pilot} if pilot else {}
    )
    fit = wb.fit(
        study,
        kernel="adaptive" if pilot else "fixed",
        validation="lofo" if lofo else "loso",
        components=["uniform"],
        hold=hold,
    )
    points, subjects, size = plain.unpad(study)
    expected = plain.held_out(points, np.arange(count) if lofo else subjects, size, **hold)
    np.testing.assert_allclose(fit.fixation_log_likelihood[0], expected, rtol=2e-5, atol=1e-4)


def test_two_points_have_the_analytic_score():
    study = as_study(np.array([[500.0, 500], [530, 540]]), ["a", "b"], (1000, 1000))
    fit = wb.fit(study, kernel="fixed", components=(), hold={"bandwidth": 25})
    expected = np.log2(1e6 * np.exp(-(50**2) / (2 * 25**2)) / (2 * np.pi * 25**2))
    assert float(fit.log_likelihood[0]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "held", [[np.nan] * 4, [np.nan, 0.1, np.nan, np.nan], [0.5, np.nan, np.nan, 0]]
)
@pytest.mark.parametrize("tilted", [False, True])
def test_gradient_matches_finite_differences(held, tilted):
    random = np.random.default_rng(0)
    points = random.uniform(0, 3, (50, layout.LIFT)).astype(np.float32)
    points[:, [layout.X, layout.Y]] = random.uniform(0, [100, 80], (50, 2))
    points[:, layout.COUNT] = np.ceil(points[:, layout.COUNT])
    if tilted:
        points = np.hstack([points, random.normal(0, 0.3, (50, 1 + layout.TILT_TERMS))], dtype="f4")
    sample = kernels.make_sample(
        points, np.arange(0, 51, 10), np.array([100.0, 80]), np.ones(5, bool)
    )
    model = mixture.Mixture(True, np.array(held, float))
    theta = np.array([2.2, 2.5, -1, -0.5, -2])
    numeric = [
        (
            log_likelihood(sample, model, theta + step).value
            - log_likelihood(sample, model, theta - step).value
        )
        / 0.02
        for step in 0.01 * np.eye(len(theta))
    ]
    np.testing.assert_allclose(log_likelihood(sample, model, theta).gradient, numeric, atol=3e-3)


@pytest.mark.parametrize(
    ("column", "options", "tolerance"),
    [
        ("fixed_h24_u001", {"kernel": "fixed", "hold": {"bandwidth": 24, "uniform": 0.01}}, 1e-4),
        (
            "adaptive_h16_pilot20_u001",
            {"hold": {"bandwidth": 16, "pilot_bandwidth": 20, "uniform": 0.01}},
            1e-4,
        ),
        ("fixed_best", {"kernel": "fixed"}, 0.002),
        ("adaptive_best", {}, 0.002),
    ],
)
def test_reference_values_on_osie(osie, data, column, options, tolerance):
    path = data.parent / "reference" / "osie_loso_bits.csv"
    if not path.exists():
        pytest.skip("needs reference/osie_loso_bits.csv beside WORKBENCH_DATA")
    reference = pd.read_csv(path)
    fit = wb.fit(osie.sel(image=list(reference.image)), **PAPER, **options)
    np.testing.assert_array_equal(fit.n_fixations, reference.fixations)
    np.testing.assert_allclose(fit.log_likelihood, reference[column], atol=tolerance)


@pytest.mark.parametrize("kernel", ["fixed", "adaptive"])
@pytest.mark.slow
def test_nested_scores_match_a_plain_refit(kernel):
    study = wb.simulate_study(3, 7, 9, seed=2)
    fit = wb.fit(study, kernel=kernel, parameters="per_image", components=["uniform"])
    expected = []
    for index in range(3):
        points, subjects, size = plain.unpad(study, index)
        for subject in set(subjects):
            own = subjects == subject
            best = plain.best(points[~own], subjects[~own], size, kernel == "adaptive")
            expected += list(plain.bits(points[own], points[~own], size, **best))
    assert float(fit.log_likelihood.mean()) == pytest.approx(np.mean(expected), abs=0.002)


@pytest.mark.parametrize(
    "options", [{"hold": PINNED | {"center_bias": 0.1}}, {"parameters": "per_image"}]
)
def test_a_fold_knows_nothing_of_its_subject(study, options):
    stays = (study.subject != "sim03") | (study.image != "simulated-02")
    moved = study.assign(x=study.x.where(stays, study.x * 0.9 + 3))
    before, after = (
        wb.densities(wb.fit(s, **options), "folds").sel(image="simulated-02")
        for s in (study, moved)
    )
    np.testing.assert_array_equal(before.sel(fold="sim03"), after.sel(fold="sim03"))
    assert not np.allclose(before.sel(fold="sim04"), after.sel(fold="sim04"))


def test_the_default_is_honest_on_a_single_image(study):
    one = study.isel(image=[0])
    moved = one.assign(x=one.x.where(one.subject != "sim03", one.x / 2))
    before, after = (wb.fit(s).fold_bandwidth.sel(fold="sim03") for s in (one, moved))
    assert float(before[0]) == pytest.approx(float(after[0]), rel=1e-4)


def test_the_default_stays_below_the_truth_and_approaches_it():
    gaps = []
    for subjects in (6, 40):
        study = wb.simulate_study(20, subjects, seed=3)
        gaps.append(
            float((study.true_log_likelihood - wb.fit(study).fixation_log_likelihood).mean())
        )
    assert gaps[0] > 2 * gaps[1] > 0


def test_results_do_not_depend_on_rows_chunks_or_threads(study, fit):
    shuffled = wb.read_fixations(
        wb.to_table(study).sample(frac=1, random_state=0).drop(columns=["order", "onset"])
    )
    with dask.config.set(scheduler="synchronous"):
        others = [wb.fit(shuffled), wb.fit(study.chunk(image=1)), wb.fit(study.compute())]
    for other in others:
        np.testing.assert_array_equal(other.log_likelihood, fit.log_likelihood)
        np.testing.assert_array_equal(other.fold_weight, fit.fold_weight)
    backwards = wb.fit(study.isel(image=slice(None, None, -1)))
    np.testing.assert_allclose(backwards.log_likelihood[::-1], fit.log_likelihood, atol=1e-5)


def test_global_parameters_are_shared_and_best(study):
    fit = wb.fit(study, parameters="global", components=["uniform"]).compute()
    assert np.ptp(fit.bandwidth.values) == np.ptp(fit.weight.values, axis=0).max() == 0
    best = {name: float(fit[name][0]) for name in ("bandwidth", "pilot_bandwidth")}
    best["uniform"] = float(fit.weight[0, 1])
    for name in best:
        for factor in (0.85, 1.15):
            nudged = wb.fit(study, components=["uniform"], hold=best | {name: best[name] * factor})
            assert nudged.log_likelihood.mean() < fit.log_likelihood.mean()


def test_hierarchical_parameters_vary_less_than_per_image_ones(study, fit):
    assert 0 < fit.bandwidth.std() < wb.fit(study, parameters="per_image").bandwidth.std()


def test_alpha_gives_the_kernel_widths(fit):
    points, _, _ = plain.unpad(fit)
    bandwidth, pilot = float(fit.bandwidth[0]), float(fit.pilot_bandwidth[0])
    density = np.exp(-plain.squared_distances(points, points) / (2 * pilot**2)).mean(1) / (
        2 * np.pi * pilot**2
    )
    expected = plain.widths(points, bandwidth, pilot)
    np.testing.assert_allclose(float(fit.alpha[0]) / np.sqrt(density), expected, rtol=1e-4)


def test_held_weights_stay_and_the_rest_add_up(study):
    weight = wb.fit(study, hold={"uniform": 0.2}).fold_weight
    np.testing.assert_allclose(weight.sel(component="uniform"), 0.2)
    np.testing.assert_allclose(weight.sum("component"), 1)


def test_images_that_cannot_be_validated_say_why(study):
    kept = (study.image != "simulated-01") & (
        (study.image != "simulated-02") | (study.subject == "sim01")
    )
    fit = wb.fit(study.where(kept))
    assert list(fit.reason.values[:3]) == ["no fixations", "only one observer", ""]
    assert fit.log_likelihood.isnull().values.tolist() == [True, True] + [False] * 4
    assert wb.summarize(fit).n_images.item() == 4
    assert wb.fit(study.where(study.subject == "sim01")).log_likelihood.isnull().all()


@pytest.mark.parametrize("parameters", ["global", "per_image", "hierarchical"])
def test_tied_points_and_two_subjects_give_finite_scores(parameters):
    study = as_study(np.full((12, 2), 50.0), np.arange(12) % 2, (100, 100))
    fit = wb.fit(study, parameters=parameters)
    assert 0 < float(fit.log_likelihood[0]) <= np.log2(1e4 / (2 * np.pi)) + 1e-4
    assert float(fit.bandwidth[0]) >= 1


@pytest.mark.parametrize("validation", ["loso", "nested"])
def test_the_scan_finds_the_narrow_peak_of_tied_points(validation):
    random = np.random.default_rng(0)
    points = random.normal(300, 40, (160, 2))
    points[:70] = 100
    study = as_study(points, np.arange(160) % 10, (600, 600))
    fit = wb.fit(study, kernel="fixed", parameters="per_image", validation=validation)
    assert float(fit.fold_bandwidth.max()) == pytest.approx(1)


def test_repeated_viewings_share_a_fold(study):
    table = wb.to_table(study)
    twice = wb.read_fixations(pd.concat([table, table.assign(trial=2)]))
    options = {"components": ["uniform"], "hold": PINNED}
    np.testing.assert_allclose(
        wb.fit(twice, **options).log_likelihood, wb.fit(study, **options).log_likelihood, atol=1e-5
    )


def test_a_true_model_takes_the_weight_and_reaches_the_truth(study):
    truth = wb.true_densities(study)
    for model in (truth, np.log(truth).assign_attrs(kind="log_density")):
        fit = wb.fit(study, model=model)
        assert fit.weight.sel(component="model").mean() > 0.6
        assert float(fit.log_likelihood.mean()) == pytest.approx(
            float(study.true_log_likelihood.mean()), abs=0.08
        )


def test_the_centre_bias_comes_from_the_other_images():
    random = np.random.default_rng(0)
    images = np.repeat(["a", "b", "c"], 60)
    points = random.normal(np.where(images[:, None] == "a", 80, 20), 4, (180, 2))
    bias = wb.fit(as_study(points, np.arange(180) % 6, (100, 100), images)).center_bias.sel(
        image="a"
    )
    assert float(bias.mean()) == pytest.approx(1, abs=1e-5)
    assert bias[8, 8] > 50 * bias[32, 32]


def test_fit_leaves_its_input_alone_and_can_refit(study, fit):
    assert "bandwidth" not in study
    xr.testing.assert_equal(wb.fit(fit).log_likelihood, fit.log_likelihood)
    assert "center_bias" not in wb.fit(fit, components=["uniform"])
    assert fit.attrs["validation"] == "nested"
    assert fit.bandwidth.attrs["units"] == "px"
    assert fit.log_likelihood.chunks


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "wide"}, "'adaptive', 'fixed', not 'wide'"),
        ({"components": ["centre"]}, "center_bias"),
        ({"components": ["model"]}, "model="),
        ({"hold": {"bandwidth": 0.2}}, "from 1 px"),
        ({"hold": {"bandwidth": "wide"}}, "must be a number"),
        ({"hold": {"uniform": 0.7, "center_bias": 0.7}}, "add up to 1.4"),
        ({"hold": {"pilot_bandwidth": 9}, "kernel": "fixed"}, "key of hold"),
        ({"model": np.ones((6, 150, 200))}, "labelled by image"),
    ],
)
def test_bad_options_are_explained(study, options, message):
    with pytest.raises(ValueError, match=message):
        wb.fit(study, **options)


@pytest.mark.slow
def test_osie_ranks_the_estimators_as_expected(osie, osie_fit):
    def bits(**options):
        return float(wb.fit(osie, **options).log_likelihood.mean())

    default = float(osie_fit.log_likelihood.mean())
    assert bits(kernel="fixed", parameters="global") + 0.07 < bits(parameters="global") < default
    assert bits(parameters="per_image") < default < bits(parameters="per_image", validation="loso")


def test_tilted_scores_match_kernels_normalised_pixel_by_pixel(study):
    truth = wb.true_densities(study)
    hold = {"bandwidth": 6, "pilot_bandwidth": 9, "model": 0, "uniform": 0.01, "tilt": 0.6}
    fit = wb.fit(study, model=truth, components=["uniform"], hold=hold)
    points, subjects, size = plain.unpad(study)
    own, lift = subjects == "sim01", (truth[0].values * size.prod() + 1e-3) ** 0.6
    h = plain.widths(points[~own], 6, 9)
    pixels = np.indices(lift.shape)[::-1].reshape(2, -1).T + 0.5
    on_grid, at_test = (
        np.exp(-plain.squared_distances(p, points[~own]) / (2 * h**2)) / h**2
        for p in (pixels, points[own])
    )
    mean_lift = lift.ravel() @ on_grid / on_grid.sum(axis=0)
    kde = (
        lift[tuple(points[own].T[::-1].astype(int))]
        * (at_test / mean_lift).sum(axis=1)
        / on_grid.sum()
    )
    expected = np.log2(0.99 * kde * size.prod() + 0.01)
    np.testing.assert_allclose(fit.fixation_log_likelihood[0].values[own], expected, atol=0.02)


def test_a_useless_model_is_not_allowed_to_tilt(study):
    noise = wb.true_densities(study).roll(x=90, y=60)
    assert float(wb.fit(study, model=noise).tilt[0]) == 0
