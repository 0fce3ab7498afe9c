"""Time what users call, on three sizes of input. Run: python -m benchmarks.interfaces"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

import workbench as wb
from benchmarks.report import duration, publish, seconds
from workbench.density import cached_fit
from workbench.runtime import progress

BOX = {"box": (0, 0, 300, 300)}


def of_a_study(study):
    fit = wb.fit(study)
    scores = wb.ioc(fit)
    halves = study.assign(group=study.subject.isin(list(fit.fold.values[::2])))
    looks = wb.looks_over_time(halves, BOX)
    people = wb.to_table(study)[["subject"]].drop_duplicates().assign(age=20)
    wb.write_table(wb.to_table(study), "table.csv")
    return {
        "`read_fixations`": partial(wb.read_fixations, "table.csv"),
        "`add_variables`": partial(wb.add_variables, study, people),
        "`exclude`": partial(wb.exclude, study, min_fixations=3),
        "`to_table`, then `write_table`": lambda: wb.write_table(wb.to_table(study), "out.csv"),
        "`center_bias`": partial(wb.center_bias, study),
        "`fit`": partial(wb.fit, study),
        "`densities`, computed": lambda: wb.densities(fit)[:, 0, 0].values,
        "`save`, then `load`": lambda: (wb.save(fit, "fit.zarr"), wb.load("fit.zarr")),
        "`ioc`": partial(wb.ioc, fit),
        "`ioc`, by subject": partial(wb.ioc, fit, by="subject"),
        "`summarize`": partial(wb.summarize, scores),
        "`report`": partial(wb.report, fit),
        "`ioc_variants`": partial(afresh, wb.ioc_variants, study),
        "`ladder`": partial(afresh, wb.ladder, study),
        "`ioc_over_time`": partial(wb.ioc_over_time, study),
        "`observer_curve`": partial(wb.observer_curve, study),
        "`align_observers`": partial(wb.align_observers, study),
        "`compare_groups`": partial(wb.compare_groups, halves, "group"),
        "`areas_of_interest`": partial(wb.areas_of_interest, fit, BOX),
        "`areas_of_interest`, by trial": partial(wb.areas_of_interest, halves, BOX, by="trial"),
        "`looks_over_time`": partial(wb.looks_over_time, halves, BOX),
        "`compare`, over time": partial(wb.compare, looks, False, by="group"),
        "`difference_map`": partial(wb.difference_map, halves, "group"),
        "`plots.density`, exported": lambda: wb.plots.export(
            wb.plots.density(study, wb.densities(fit)), "a.png"
        ),
        "`plots.scanpaths`": partial(wb.plots.scanpaths, study),
        "LOSO dashboard: opening": lambda: wb.dashboards.loso(study).state.wait(),
        "LOSO dashboard: a slider": moving(wb.dashboards.loso(study), "bandwidth", 1),
        "LOSO dashboard: the next image": partial(wb.dashboards.loso(study).press, "→"),
        "Experiment dashboard: the margin": moving(
            wb.dashboards.experiment(halves, BOX), "margin", 0.25
        ),
        "`workbench fit`": partial(python, "-m", "workbench", "fit", "table.csv"),
    }


def of_pictures(few):
    fit = wb.fit(few)
    maps = wb.predict(few, "spectral_residual")
    cells = wb.posner.cell_scores(maps)
    design = wb.posner.design(few, repeats=4)
    trials = wb.posner.simulate(design, cells, rt_range=None)
    wb.write_table(wb.to_table(trials), "trials.csv")
    return {
        "`predict` and `score` †": partial(wb.score, few, maps, ceiling=fit),
        "`calibrate` †": partial(wb.calibrate, few, maps),
        "`fit` with a model †": partial(wb.fit, few, model=maps),
        "`posner.design` †": partial(wb.posner.design, few, repeats=4),
        "`posner.cell_scores` †": partial(wb.posner.cell_scores, maps),
        "`posner.read_trials` †": partial(wb.posner.read_trials, "trials.csv"),
        "`posner.validate` †": partial(wb.posner.validate, trials, cells),
        "`posner.power` †": partial(wb.posner.power, design=design, maps=cells[0]),
        "Posner dashboard: the exclusions †": moving(
            wb.dashboards.posner(few, trials, cells), "rt_range", (0, -10)
        ),
    }


def of_gaze(few):
    gaze = wb.simulate_gaze(few)
    wb.write_table(wb.to_table(gaze)[["trial", "time", "x", "y"]], "gaze.csv")
    return {
        "`simulate_gaze` †": partial(wb.simulate_gaze, few),
        "`read_gaze` †": partial(wb.read_gaze, "gaze.csv"),
        "`gaze_quality` †": partial(wb.gaze_quality, gaze),
        "`detect_fixations` †": partial(wb.detect_fixations, gaze),
        "`detect_events` †": partial(wb.detect_events, gaze),
        "`compare_detectors` †": partial(wb.compare_detectors, gaze),
        "`choose_window` †": partial(wb.choose_window, gaze),
        "Detection dashboard: a slider †": moving(wb.dashboards.detection(gaze), "threshold", 0.1),
        "`workbench detect` †": partial(python, "-m", "workbench", "detect", "gaze.csv"),
    }


def afresh(analysis, study):
    cached_fit._remembered.clear()
    analysis(study)


def moving(board, key, by):
    """Move a control to a value that it has not had, and wait for all that follows."""
    board.state.wait()

    def move():
        board.set(**{key: np.add(board.settings[key], by).tolist()})
        board.state.wait()

    return move


def python(*arguments, **environment):
    subprocess.run(
        [sys.executable, *arguments], check=True, capture_output=True, env=os.environ | environment
    )


def time_and_silence(work):
    """How long the work takes, and the longest stretch in which it reports no progress."""
    moments = [time.perf_counter()]
    with progress.reporting(lambda *_: moments.append(time.perf_counter())):
        work()
    moments.append(time.perf_counter())
    return moments[-1] - moments[0], np.diff(moments).max()


def measure(study, few):
    """`few` is the part of the study for which pictures or gaze are needed."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        times = {}
        for calls, data in ((of_a_study, study), (of_pictures, few), (of_gaze, few)):
            for name, work in calls(data).items():
                times[name] = time_and_silence(work)
                print(name, *map(duration, times[name]), sep="; ", flush=True)
        os.chdir(Path(folder).parent)
    return times


def ten_times(study):
    copies = [study.assign_coords(image=f"{n}-" + study.indexes["image"]) for n in range(10)]
    return xr.concat(copies, "image")


def row(name, small, usual, tenfold):
    has_own_bar = "dashboard" in name or "workbench" in name or "computed" in name
    return {
        "Call": name,
        "Small": duration(small[name][0]),
        "Usual": duration(usual[name][0]),
        "Ten times": duration(tenfold[name][0]),
        "Longest silence": "" if has_own_bar else duration(usual[name][1]),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    measure(*[wb.simulate_study(3, 7, seed=8)] * 2)  # loads the compiled code
    eyecrowd = wb.load_dataset("eyecrowd")
    few = eyecrowd.isel(image=slice(0, 500, 25))
    times = [
        measure(*[wb.simulate_study(6, 8, seed=9)] * 2),
        measure(eyecrowd, few),
        measure(ten_times(eyecrowd), ten_times(few)),
    ]
    publish("interfaces", [row(name, *times) for name in times[0]])
    starts = {
        f"`{code}`": seconds(partial(python, "-c", code), 2)
        for code in ("import workbench", "import xarray, dask.array")
    }
    publish(
        "start-up",
        [{"In a new process": name, "Time": duration(took)} for name, took in starts.items()],
    )
