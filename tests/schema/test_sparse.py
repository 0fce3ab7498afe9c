"""Fits in which each subject sees few images."""

import json
import tracemalloc

import numpy as np
import pytest
import xarray as xr

import workbench as wb
from workbench.schema import sparse

OF_FOLDS = ["fold_bandwidth", "fold_pilot_bandwidth", "fold_weight"]


def with_own_viewers(study):
    return study.assign(subject=study.image + study.subject)


@pytest.fixture(scope="module")
def shared():
    return wb.simulate_study(60, 5, 4, size=(64, 48)).compute()


@pytest.fixture(scope="module")
def wide(shared):
    return wb.fit(with_own_viewers(shared))


@pytest.mark.parametrize("seed", range(3))
def test_a_table_is_its_dense_array(seed, monkeypatch):
    monkeypatch.setattr(sparse, "_CHUNK_CELLS", 1)
    random = np.random.default_rng(seed)
    dense = random.random((21, 300, 2))
    dense[random.random((21, 300)) < 0.98] = np.nan
    dense[seed] = np.nan
    dims = (*sparse.DIMS, "component")
    table = sparse.table_of(xr.Variable(dims, dense))
    lazy = xr.Variable(dims, sparse.spread(table))
    np.testing.assert_array_equal(lazy, dense)
    assert sparse.table_of(lazy) is table
    np.testing.assert_array_equal(sparse.table_of(2 * lazy[::-2, 7:]), 2 * dense[::-2, 7:])
    image, fold = random.integers(0, (21, 300), (2000, 2)).T
    np.testing.assert_array_equal(table[image, fold], dense[image, fold])
    np.testing.assert_array_equal(table[20], dense[20])
    np.testing.assert_array_equal(table[20][fold], dense[20][fold])


def test_who_saw_the_other_images_changes_nothing(shared, wide):
    narrow = wb.fit(shared)
    assert wide.fold_weight.dims == ("image", "fold", "component")
    for name in OF_FOLDS:
        values = wide[name].values
        np.testing.assert_array_equal(values[~np.isnan(values)], narrow[name].values.ravel())
    for images in (slice(None), [40, 3]):
        found, expected = (wb.ioc(one.isel(image=images)).auc.values for one in (wide, narrow))
        np.testing.assert_array_equal(found, expected)
    folds = wb.densities(wide.isel(image=[1, 2]), without="simulated-02sim03")
    np.testing.assert_array_equal(folds[0], wb.densities(narrow, without="sim03")[1])
    assert folds[1].isnull().all()


def test_an_edit_is_noticed(wide):
    with pytest.raises(ValueError, match="changed after fitting"):
        wb.ioc(wide.assign(fold_bandwidth=2 * wide.fold_bandwidth))


@pytest.mark.parametrize("images", [slice(None), [40, 3]])
def test_a_store_keeps_only_the_entries(wide, images, tmp_path):
    fit = wide.isel(image=images)
    wb.save(fit, tmp_path / "a.zarr")
    xr.testing.assert_identical(wb.load(tmp_path / "a.zarr"), fit)
    header = json.loads((tmp_path / "a.zarr/fold_weight/zarr.json").read_text())
    assert header["shape"] == [5 * fit.sizes["image"], 3]


@pytest.mark.slow
def test_fitting_saving_and_loading_never_make_the_dense_array(tmp_path):
    study = with_own_viewers(wb.simulate_study(2000, 5, 2, size=(64, 48)).compute())
    wb.fit(study.isel(image=[0]))
    tracemalloc.start()
    wb.save(wb.fit(study), tmp_path / "a.zarr")
    fit = wb.load(tmp_path / "a.zarr")
    wb.ioc(fit, metrics=["log_likelihood"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < fit.fold_bandwidth.nbytes / 2
