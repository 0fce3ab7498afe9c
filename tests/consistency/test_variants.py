import numpy as np
import pytest
import xarray as xr

import workbench as wb
from workbench.density import fit as fitting
from workbench.density.cached_fit import CachedFits, cached_fit


def test_validation_orders_the_scores(study):
    variants = {v: {"validation": v} for v in ("nested", "loso", "lofo", "upper")}
    means = (
        wb.ioc_variants(study, variants, metrics=["log_likelihood", "nss"]).mean("image").compute()
    )
    assert means.log_likelihood[0] < means.log_likelihood[1] < means.log_likelihood[3] - 0.3
    assert max(means.nss[:3]) < means.nss[3]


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


def test_two_validations_from_one_search_are_the_separate_fits(monkeypatch):
    study = wb.simulate_study(3, 4, size=(64, 48), seed=78).compute()
    options = {"parameters": "per_image", "model": wb.true_densities(study), "tilt": False}
    variants = [options | {"validation": one} for one in ("loso", "nested")]
    separate = [wb.fit(study, **one) for one in variants]
    fits = CachedFits(study, variants)
    xr.testing.assert_identical(fits.get(variants[0]), separate[0])
    monkeypatch.delattr(fitting, "solve")
    xr.testing.assert_identical(fits.get(variants[1]), separate[1])


def test_fits_are_reused_only_for_the_same_data_and_settings(monkeypatch):
    study, calls = wb.simulate_study(2, 4, seed=77).compute(), []
    solve = fitting.solve
    monkeypatch.setattr(fitting, "solve", lambda *a: calls.append(1) or solve(*a))
    first = cached_fit(study)
    first.log_likelihood[:] = 0
    assert cached_fit(study.chunk(image=1), kernel="adaptive").log_likelihood.all()
    assert len(calls) == 1
    study.x[0, 0] += 1
    cached_fit(study)
    cached_fit(study, hold={"uniform": 0.1})
    cached_fit(study.assign_coords(width=study.width + 1))
    assert len(calls) == 4


@pytest.mark.parametrize("name", ["osie", "eyecrowd", "nus-scene", "figrim", "interiors-search"])
@pytest.mark.slow
def test_the_default_is_the_best_nested_estimator(data, name):
    variants = ["adaptive, global", "paper, nested", "default"]
    *others, default = (
        wb.ioc_variants(wb.load_dataset(name), variants).log_likelihood.mean("image").values
    )
    assert default > max(others) - 0.002
