"""Every core against one, on ten times OSIE. Run on Linux: python -m benchmarks.cores"""

import os
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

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
SAMPLES_PER_SECOND = 200
SAMPLED_SECONDS = 2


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


def warm_jobs(times):
    study = osie(times)
    for job in jobs(study.isel(image=slice(WARM_UP_IMAGES))).values():
        job()
    return jobs(study)


def best_time(job):
    times = []
    while len(times) < REPEATS and sum(times) < ENOUGH_SECONDS:
        times.append(once(job))
    return min(times)


def best_times():
    return {name: best_time(job) for name, job in warm_jobs(TIMES_OSIE).items()}


def lock_share(job):
    """The share of the time in which some thread holds the interpreter's lock, by py-spy."""
    with tempfile.TemporaryDirectory() as folder:
        stacks = Path(folder) / "stacks"
        options = (
            f"--gil --nonblocking --format raw --rate {SAMPLES_PER_SECOND} --pid {os.getpid()}"
        )
        command = ["py-spy", "record", *options.split(), "--output", stacks]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as spy:
            spy.stdout.readline()  # it has begun
            began = time.perf_counter()
            while (elapsed := time.perf_counter() - began) < SAMPLED_SECONDS:
                job()
            spy.send_signal(signal.SIGINT)
            spy.communicate()
        samples = sum(int(line.split()[-1]) for line in stacks.read_text().splitlines())
    return samples / (SAMPLES_PER_SECOND * elapsed)


def lock_shares():
    return {name: lock_share(job) for name, job in warm_jobs(1).items()}


def on_cores(cores, work):
    """Work in a new process, so that dask, BLAS and OpenCV all see only these cores."""
    available = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        result = pool.submit(work).result()
    os.sched_setaffinity(0, available)
    return result


if __name__ == "__main__":
    cores = os.sched_getaffinity(0)
    together = on_cores(cores, best_times)
    alone = on_cores({min(cores)}, best_times)
    locked = on_cores({min(cores)}, lock_shares)
    rows = [
        {
            "Job": name,
            "One core": duration(alone[name]),
            f"{len(cores)} cores": duration(together[name]),
            "Speed-up": f"{alone[name] / together[name]:.1f}×",
            "Holds the lock": f"{locked[name]:.1%}",
        }
        for name in alone
    ]
    publish("cores", rows)
