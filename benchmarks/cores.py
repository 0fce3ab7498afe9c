"""Every core against one, on ten times OSIE. Run on Linux: python -m benchmarks.cores"""

import os
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np

import workbench as wb
from benchmarks.report import duration, once, publish
from benchmarks.scale import osie
from workbench.density.compiled import raster
from workbench.runtime import scheduling

TIMES_OSIE = 10
REPEATS = 3
ENOUGH_SECONDS = 8  # a job is not repeated once it has taken this long
WARM_UP_IMAGES = 60
SAMPLES_PER_SECOND = 100
MANY_CORES = 16


class Alone(NamedTuple):
    """A job on one core."""

    seconds: float
    locked: float  # the share of its time in which it holds the interpreter's lock
    serial: float  # that, and what the calling thread does without the lock


def draw_densities(fit):
    """Draw every picture and keep one pixel of each, since they would fill 13 GB."""
    return wb.densities(fit).isel(y=0, x=0).compute()


def vector_arithmetic():
    """What the machine allows, which is less than its count of cores if they share their units."""
    centres = np.random.default_rng(0).uniform(0, 600, (16_000, 2)).astype(np.float32)
    task = partial(raster.kernel_widths, centres, np.array([600.0, 600.0]), 20.0, 20.0)
    scheduling.run_all([task] * 64, "Adding")


def jobs(study):
    fit = wb.fit(study)
    maps = wb.predict(study, "center_bias").assign_attrs(kind="map")  # it needs no pictures
    return {
        "`ioc`": partial(wb.ioc, fit),
        "`densities`": partial(draw_densities, fit),
        "`observer_curve`": partial(wb.observer_curve, study),
        "`fit`": partial(wb.fit, study),
        "`score`": partial(wb.score, study, maps),
        "Vector arithmetic alone": vector_arithmetic,
    }


def warm_jobs():
    study = osie(TIMES_OSIE)
    for job in jobs(study.isel(image=slice(WARM_UP_IMAGES))).values():
        job()
    return jobs(study)


def best_time(job):
    times = []
    while len(times) < REPEATS and sum(times) < ENOUGH_SECONDS:
        times.append(once(job))
    return min(times)


def best_times():
    return {name: best_time(job) for name, job in warm_jobs().items()}


def watched(job, cores):
    """Time a job on this one core. Then run it while py-spy samples which thread holds the lock.

    For that, waiting threads get the other cores, or they would hold the lock while they queue.
    """
    seconds = best_time(job)
    own_core = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    options = f"--gil --threads --nonblocking --format raw --rate {SAMPLES_PER_SECOND}".split()
    with tempfile.NamedTemporaryFile("r") as stacks:
        command = ["py-spy", "record", *options, "--pid", str(os.getpid()), "--output", stacks.name]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as spy:
            spy.stdout.readline()  # it has begun
            before = clocks()
            job()
            elapsed, all_threads, this_thread = clocks() - before
            spy.send_signal(signal.SIGINT)
            spy.communicate()
        lines = stacks.readlines()
    os.sched_setaffinity(0, own_core)
    shares = np.array([int(line.split()[-1]) for line in lines]) / (SAMPLES_PER_SECOND * elapsed)
    in_tasks = shares[["thread.py" in line for line in lines]].sum()
    return Alone(seconds, shares.sum(), in_tasks + this_thread / all_threads)


def clocks():
    return np.array([time.perf_counter(), time.process_time(), time.thread_time()])


def watch_all(cores):
    return {name: watched(job, cores) for name, job in warm_jobs().items()}


def on_cores(cores, work):
    """Work in a new process, so that dask, BLAS and OpenCV all see only these cores."""
    available = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        result = pool.submit(work).result()
    os.sched_setaffinity(0, available)
    return result


if __name__ == "__main__":
    cores = sorted(os.sched_getaffinity(0))
    together = on_cores(cores, best_times)
    rows = [
        {
            "Job": name,
            "One core": duration(alone.seconds),
            f"{len(cores)} cores": duration(together[name]),
            "Speed-up": f"{alone.seconds / together[name]:.1f}×",
            "Holds the lock": f"{alone.locked:.1%}",
            "Serial": f"{alone.serial:.1%}",
            f"Amdahl's law for {MANY_CORES}": (
                f"{1 / (alone.serial + (1 - alone.serial) / MANY_CORES):.1f}×"
            ),
        }
        for name, alone in on_cores(cores[:1], partial(watch_all, cores)).items()
    ]
    publish("cores", rows)
