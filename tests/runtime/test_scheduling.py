import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import dask
import numba
import numpy as np
import pytest

from workbench.runtime import progress, scheduling, stopping

PATIENCE = 60  # seconds, after which a test that waits for another thread fails


@pytest.fixture(autouse=True)
def no_repeated_news(monkeypatch):
    monkeypatch.setattr(stopping, "BEAT_SECONDS", PATIENCE)


def heard_while(calls, stage):
    heard = []
    with progress.reporting(lambda *news: heard.append(news)):
        scheduling.run_all(calls, stage)
    return heard


def test_results_are_in_order_and_each_task_is_reported():
    calls = [partial(pow, n, 2) for n in range(4)]
    kept = {}
    assert scheduling.run_all(calls, "Squaring", kept.__setitem__) == [0, 1, 4, 9]
    assert kept == {0: 0, 1: 1, 2: 4, 3: 9}
    assert heard_while(calls, "Squaring") == [("Squaring", n / 4) for n in (1, 2, 3, 4)]


def test_threads_that_compute_at_once_hear_only_of_their_own_work():
    both_running = threading.Barrier(2, timeout=PATIENCE)

    def compile_something():
        both_running.wait()
        numba.njit(lambda: 1)()
        both_running.wait()

    def wait_for_the_other():
        both_running.wait()
        both_running.wait()

    # With num_workers, dask gives each thread a pool of its own, also on one core.
    with dask.config.set(num_workers=2), ThreadPoolExecutor(2) as threads:
        first = threads.submit(heard_while, [compile_something], "First")
        second = threads.submit(heard_while, [wait_for_the_other, int], "Second")
        assert set(first.result()) == {("Compiling, on first use only", -1), ("First", 1)}
        assert second.result() == [("Second", 0.5), ("Second", 1)]


@pytest.mark.parametrize("scheduler", ["threads", "synchronous"])
def test_a_listener_stops_the_work_by_raising(scheduler):
    started = []

    def stop(stage, fraction):
        raise KeyboardInterrupt

    with (
        dask.config.set(scheduler=scheduler, num_workers=1),
        pytest.raises(KeyboardInterrupt),
        progress.reporting(stop),
    ):
        scheduling.run_all([partial(started.append, n) for n in range(20)], "Counting")
    assert len(started) == 1


def test_analyses_overlap_and_each_is_one_step():
    both_running = threading.Barrier(2, timeout=PATIENCE)

    def analyse(number):
        both_running.wait()
        return sum(scheduling.run_all([partial(pow, number, n) for n in range(3)], "Inner"))

    heard = []
    with dask.config.set(num_workers=2), progress.reporting(lambda *news: heard.append(news)):
        found = scheduling.run_analyses([partial(analyse, 2), partial(analyse, 3)], "Outer")
    assert found == [7, 13]
    assert heard == [("Outer", 0.5), ("Outer", 1)]


def test_the_configured_scheduler_is_used():
    here = [threading.get_ident()]
    assert scheduling.run_all([threading.get_ident], "Asking") != here
    with dask.config.set(scheduler="synchronous"):
        assert scheduling.run_all([threading.get_ident], "Asking") == here


@pytest.mark.slow
def test_a_client_is_active_only_while_dask_would_use_it():
    from distributed import Client, LocalCluster

    settings = {"processes": False, "n_workers": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", protocol="tcp", **settings) as cluster:
        with Client(cluster) as client:
            assert scheduling.active_client() is client
            assert heard_while([int, float], "Far") == [("Far", 0.5), ("Far", 1)]
            with dask.config.set(scheduler="synchronous"):
                assert scheduling.active_client() is None
        with Client(cluster, set_as_default=False) as client:
            assert scheduling.active_client() is None
            with dask.config.set(scheduler=client):
                assert scheduling.active_client() is client
    assert scheduling.active_client() is None


@pytest.mark.slow
def test_looking_for_a_client_does_not_import_distributed():
    script = (
        "import sys; from workbench.runtime import scheduling;"
        "assert scheduling.active_client() is None and 'distributed' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_runs_have_like_costs():
    costs = np.array([4, 1, 1, 1, 1, 2, 2])
    assert scheduling.split_evenly(costs, least=4) == [slice(0, 1), slice(1, 5), slice(5, 7)]
    assert scheduling.split_evenly(costs, least=100) == [slice(0, 7)]
