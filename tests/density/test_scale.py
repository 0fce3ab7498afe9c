import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import psutil
import pytest

import workbench as wb
from tests import plain
from workbench.cli import main
from workbench.density import dispatch
from workbench.density.compiled import binning
from workbench.runtime import progress


def test_many_points_score_as_the_exact_estimator_does(monkeypatch):
    study = wb.simulate_study(2, 24, 130)
    binned = wb.fit(study)
    monkeypatch.setattr(binning, "MANY_POINTS", np.inf)
    exact = wb.fit(study)
    np.testing.assert_allclose(binned.log_likelihood, exact.log_likelihood, atol=0.005)
    assert binned.fold_bandwidth[0].to_series().nunique() == binning.FEW_SUBJECTS**2 // 24


@pytest.mark.parametrize(("subjects", "kernel"), [(60, "adaptive"), (150, "fixed")])
def test_groups_of_subjects_score_as_exact_nested_refits_do(subjects, kernel, monkeypatch):
    study = wb.simulate_study(1, subjects, 10, seed=subjects)
    grouped = wb.fit(study, kernel=kernel)
    monkeypatch.setattr(binning, "MANY_POINTS", np.inf)
    exact = wb.fit(study, kernel=kernel)
    np.testing.assert_allclose(grouped.log_likelihood, exact.log_likelihood, atol=0.005)
    assert grouped.fold_bandwidth[0].to_series().nunique() < 0.6 * subjects
    assert "several participants at a time" in wb.report(grouped)
    assert "several participants" not in wb.report(exact)


@pytest.mark.parametrize("kernel", ["adaptive", "fixed"])
def test_a_crowd_is_fitted_and_scored_as_by_the_exact_estimator(kernel, monkeypatch):
    study = wb.simulate_study(1, 500, 10, seed=8)
    merged = wb.fit(study, kernel=kernel, validation="loso")
    monkeypatch.setattr(binning, "MANY_POINTS", np.inf)
    exact = wb.fit(study, kernel=kernel, validation="loso")
    np.testing.assert_allclose(merged.log_likelihood, exact.log_likelihood, atol=0.005)
    np.testing.assert_allclose(merged.alpha, exact.alpha, rtol=0.2)


def test_a_crowd_leaves_out_exactly_one_subject():
    study = wb.simulate_study(1, 260, 10, size=(200, 150), seed=9)
    hold = {"bandwidth": 3, "pilot_bandwidth": 5, "uniform": 0.02}
    bits = wb.fit(study, components=["uniform"], hold=hold).fixation_log_likelihood[0].values
    points, subjects, size = plain.unpad(study)
    for subject in subjects[[0, -1]]:  # who are scored in different passes
        own = subjects == subject
        expected = plain.bits(points[own], points[~own], size, **hold)
        np.testing.assert_allclose(bits[own], expected, atol=0.03)


@pytest.mark.slow
def test_real_cursor_samples_score_as_the_exact_estimator_does(data, monkeypatch):
    study = wb.load_dataset("osie-mouse-lab").isel(image=slice(0, 700, 70))
    assert study.attrs["dropped_forced_start"] > 5000
    exact = wb.fit(study).log_likelihood.mean()
    monkeypatch.setattr(binning, "MANY_POINTS", 100)
    assert float(wb.fit(study).log_likelihood.mean()) == pytest.approx(float(exact), abs=0.005)


@pytest.mark.slow
def test_padding_takes_no_memory():
    rows = wb.to_table(wb.simulate_study(300, 4, 5))
    crowded = wb.to_table(wb.simulate_study(1, 100, 200)).assign(image="crowded")
    wb.fit(wb.read_fixations(crowded))
    tracemalloc.start()
    fit = wb.fit(study := wb.read_fixations(pd.concat([rows, crowded])))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < study.nbytes / 4
    assert fit.log_likelihood.count() == 301


def test_an_interrupted_fit_resumes(tmp_path, monkeypatch):
    study, calls, call = wb.simulate_study(60), [], dispatch._call
    expected = wb.fit(study)
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path))
    monkeypatch.setattr(dispatch, "LONG_JOB", 0)
    monkeypatch.setattr(dispatch, "_call", lambda *given: calls.append(given[0]) or call(*given))

    def interrupt(stage, fraction):
        if stage == "Scoring":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.reporting(interrupt):
        wb.fit(study)
    calls.clear()
    assert wb.fit(study).equals(expected)
    assert set(calls) <= {"score_images"}
    assert not list(tmp_path.rglob("*.npz"))


@pytest.mark.slow
def test_a_cluster_gives_the_same_results_and_survives_a_killed_worker(tmp_path):
    from distributed import Client, LocalCluster

    study = wb.simulate_study(150, size=(160, 120))
    maps = wb.predict(study.isel(image=slice(8)), "spectral_residual")
    expected, scores = wb.fit(study), wb.score(study.isel(image=slice(8)), maps).compute()
    wb.save(study, tmp_path / "study.zarr")
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**settings) as cluster:
        with Client(cluster) as client:
            killed = []

            def kill_one(stage, fraction):
                if stage == "Fitting images" and not killed:
                    killed.append(psutil.Process(cluster.workers[0].pid))
                    killed[0].kill()

            with progress.reporting(kill_one):
                fit = wb.fit(study)
            assert killed
            assert fit.equals(expected)
            assert wb.score(study.isel(image=slice(8)), maps).equals(scores)
            np.testing.assert_allclose(wb.densities(fit)[:20].sum(("y", "x")), 1, atol=1e-5)
            assert (
                sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 5
            )
        main(
            [
                "fit",
                str(tmp_path / "study.zarr"),
                f"--scheduler={cluster.scheduler_address}",
                f"--csv={tmp_path}/a.csv",
            ]
        )
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "a.csv").log_likelihood, expected.log_likelihood
    )


def test_importing_loads_nothing_heavy():
    script = "import sys, workbench; assert not {'numba', 'xarray', 'holoviews', 'torch'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
