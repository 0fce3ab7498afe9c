"""Large studies, each job in a fresh process. Run: python -m benchmarks.scale"""

import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import dask
import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.report import duration, once, publish, seconds
from workbench.density.compiled import binning


def osie(times=1, extra=()):
    rows = wb.to_table(wb.load_dataset("osie"))
    return wb.read_fixations(
        pd.concat([*(rows.assign(image=f"{n}-" + rows.image) for n in range(times)), *extra]),
        forced_start="keep",
    )


def fit_time(study, repeats=3):
    return seconds(lambda: wb.fit(study), repeats)


def plain():
    return fit_time(osie())


def one_core():
    with dask.config.set(scheduler="synchronous"):
        return plain()


def tenfold():
    return fit_time(osie(10), 1)


def tenfold_densities():
    fit = wb.fit(osie(10))
    with tempfile.TemporaryDirectory() as folder:
        return once(lambda: wb.save(wb.densities(fit), f"{folder}/densities.zarr"))


def one_crowded():
    return fit_time(
        osie(
            1,
            [
                wb.to_table(wb.simulate_study(1, 100, 140, size=(800, 600)))[
                    ["image", "subject", "x", "y", "width", "height"]
                ]
            ],
        )
    )


def mouse():
    study = wb.load_dataset("osie-mouse-amt")
    wb.fit(study.isel(image=[0]))
    return once(lambda: wb.fit(study))


def measured(job):
    return job(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def approximation():
    study = wb.load_dataset("osie-mouse-amt").isel(image=[0, 233, 466, 699])
    binned = wb.fit(study).log_likelihood.to_series()
    binning.MANY_POINTS = np.inf
    exact = wb.fit(study).log_likelihood.to_series()
    publish(
        "binning",
        pd.DataFrame({"Exact nested": exact, "Default": binned, "Difference": binned - exact})
        .round(4)
        .reset_index(),
    )


JOBS = {
    "OSIE, default fit": plain,
    "The same on one core": one_core,
    "OSIE ten times": tenfold,
    "Its densities (13 GB) to a store": tenfold_densities,
    "OSIE and one simulated image of 14,000 points": one_crowded,
    "osie-mouse-amt, 8.6 million points": mouse,
}

if __name__ == "__main__":
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        results = list(pool.map(measured, JOBS.values()))
    publish(
        "scale",
        [
            {
                "Job": name,
                "Time": duration(time),
                "Times the first": f"{time / results[0][0]:.3g}",
                "Peak memory": f"{memory:.2f} GB",
            }
            for name, (time, memory) in zip(JOBS, results, strict=True)
        ],
    )
    approximation()
