import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests import plain


@pytest.mark.parametrize("estimate", ["pooled", "folds", "local"])
def test_densities_are_lazy_and_sum_to_one(study, estimate):
    for options in (
        {},
        {"components": ()},
        {"model": wb.true_densities(study)},
        {"hold": {"bandwidth": 1}},
    ):
        maps = wb.densities(wb.fit(study, **options), estimate)
        assert maps.chunks
        assert maps.attrs["kind"] == "density"
        assert maps.min() >= 0
        np.testing.assert_allclose(maps.sum(("y", "x")), 1, atol=1e-5)


def test_pixels_match_the_plain_estimator(study):
    hold = {"bandwidth": 6, "pilot_bandwidth": 10, "uniform": 0.05}
    picture = wb.densities(wb.fit(study, components=["uniform"], hold=hold))[0].values
    points, _, size = plain.unpad(study)
    centres = np.indices(picture.shape)[::-1].reshape(2, -1).T + 0.5
    expected = 2 ** plain.bits(centres, points, size, **hold) / picture.size
    np.testing.assert_allclose(picture.ravel(), expected, rtol=2e-4)


def test_a_folds_picture_gives_that_folds_scores(study):
    centred = study.assign(x=np.floor(study.x) + 0.5, y=np.floor(study.y) + 0.5)
    fit = wb.fit(centred, model=wb.true_densities(study)).isel(image=2)
    rows = wb.to_table(fit, per="fixation").query("subject == 'sim05'")
    picture = wb.densities(fit, "folds").sel(fold="sim05").values
    bits = np.log2(picture[rows.y.astype(int), rows.x.astype(int)] * picture.size)
    np.testing.assert_allclose(bits, rows.fixation_log_likelihood, atol=0.01)


def test_the_local_density_hides_a_lone_fixation():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(30, 4, (41, 2)), columns=["x", "y"])
    table.loc[40] = 80, 80
    study = wb.read_fixations(table.assign(image="a", subject=np.arange(41) % 8), size=(100, 100))
    fit = wb.fit(
        study, kernel="fixed", components=["uniform"], hold={"bandwidth": 3, "uniform": 0.01}
    )
    pooled, local = (wb.densities(fit, estimate)[0].values for estimate in ("pooled", "local"))
    assert local[80, 80] == pytest.approx(0.01 / 100**2, rel=0.2)
    assert pooled[80, 80] > 100 * local[80, 80]
    assert local[30, 30] == pytest.approx(pooled[30, 30], rel=0.2)


def test_a_fit_is_self_contained(study, tmp_path):
    fit = wb.fit(study, model=wb.true_densities(study))
    whole = wb.densities(fit).sel(image="simulated-04").values
    wb.save(fit.sel(image=["simulated-04"]), tmp_path / "one.zarr")
    np.testing.assert_array_equal(wb.densities(fit.sel(image="simulated-04")), whole)
    np.testing.assert_array_equal(wb.densities(wb.load(tmp_path / "one.zarr"))[0], whole)


def test_smaller_images_are_padded_with_nan(study):
    table = wb.to_table(study)
    table.loc[table.image == "simulated-01", ["width", "height"]] = 333, 160
    maps = wb.densities(wb.fit(wb.read_fixations(table)))
    assert maps.shape == (6, 160, 333)
    assert maps.count(("y", "x")).values.tolist() == [333 * 160] + [200 * 150] * 5
    np.testing.assert_allclose(maps.sum(("y", "x")), 1, atol=1e-5)


def test_only_a_whole_fit_has_densities(study, fit):
    with pytest.raises(ValueError, match=r"result of fit"):
        wb.densities(study)
    with pytest.raises(ValueError, match="fit again"):
        wb.densities(fit.where(fit.order < 3))
