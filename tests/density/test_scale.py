import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import workbench as wb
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
                    killed.append(cluster.workers[0].process.process)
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
