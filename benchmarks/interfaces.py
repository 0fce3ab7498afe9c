"""Time what users call, on a small and a large input. Run: python -m benchmarks.interfaces"""

import os
import subprocess
import sys
import tempfile
import warnings
from functools import partial

import workbench as wb
from benchmarks.report import duration, once, publish, seconds


def calls(study, few):
    """`few` is the part of the study on which pictures are needed."""
    fit, maps = wb.fit(study), wb.predict(few, "spectral_residual")
    wb.write_table(wb.to_table(study), "table.csv")
    gaze, cells = wb.simulate_gaze(few), wb.posner.cell_scores(maps)
    wb.write_table(wb.to_table(gaze)[["trial", "time", "x", "y"]], "gaze.csv")
    design = wb.posner.design(few, repeats=4)
    trials, scores = wb.posner.simulate(design, cells, rt_range=None), wb.ioc(fit)
    loso, posner, detection = (
        wb.dashboards.loso(study),
        wb.dashboards.posner(few, trials, cells),
        wb.dashboards.detection(gaze),
    )
    halves = study.assign(group=study.subject.isin(list(fit.fold.values[::2])))
    box = {"box": (0, 0, 300, 300)}
    looks = wb.looks_over_time(halves, box)
    experiment = wb.dashboards.experiment(halves, box)
    return {
        "`read_fixations`": partial(wb.read_fixations, "table.csv"),
        "`fit`": partial(wb.fit, study),
        "`densities`, computed": lambda: wb.densities(fit)[:, 0, 0].values,
        "`save`, then `load`": lambda: (wb.save(fit, "fit.zarr"), wb.load("fit.zarr")),
        "`to_table`": partial(wb.to_table, study),
        "`ioc`": partial(wb.ioc, fit),
        "`summarize`": partial(wb.summarize, scores),
        "`ladder`": partial(wb.ladder, study),
        "`observer_curve`": partial(wb.observer_curve, study),
        "`compare_groups`": partial(wb.compare_groups, halves, "group"),
        "`areas_of_interest`": partial(wb.areas_of_interest, fit, box),
        "`areas_of_interest`, by trial": partial(wb.areas_of_interest, halves, box, by="trial"),
        "`looks_over_time`": partial(wb.looks_over_time, halves, box),
        "`compare`, over time": partial(wb.compare, looks, False, by="group"),
        "`difference_map`": partial(wb.difference_map, halves, "group"),
        "`predict` and `score` †": partial(wb.score, few, maps),
        "`fit` with a model †": partial(wb.fit, few, model=maps),
        "`plots.density`, exported": lambda: wb.plots.export(
            wb.plots.density(few, wb.densities(fit)), "a.png"
        ),
        "`posner.design` †": partial(wb.posner.design, few, repeats=4),
        "`posner.cell_scores` †": partial(wb.posner.cell_scores, maps),
        "`posner.validate` †": partial(wb.posner.validate, trials, cells),
        "`read_gaze` †": partial(wb.read_gaze, "gaze.csv"),
        "`gaze_quality` †": partial(wb.gaze_quality, gaze),
        "`detect_fixations` †": partial(wb.detect_fixations, gaze),
        "`choose_window` †": partial(wb.choose_window, gaze),
        "LOSO dashboard: a slider": moving(loso, "bandwidth", lambda px: px + 1),
        "LOSO dashboard: the next image": partial(loso.press, "→"),
        "Posner dashboard: the exclusions †": moving(
            posner, "rt_range", lambda ends: (ends[0], ends[1] - 10)
        ),
        "Detection dashboard: a slider †": moving(detection, "threshold", lambda odds: odds + 0.1),
        "Experiment dashboard: the margin": moving(experiment, "margin", lambda deg: deg + 0.25),
        "`workbench fit`": partial(python, "-m", "workbench", "fit", "table.csv"),
        "`workbench detect` †": partial(python, "-m", "workbench", "detect", "gaze.csv"),
    }


def moving(board, key, change):
    """Move a control to a value that it has not had, and wait for all that follows."""
    board.state.wait()

    def move():
        board.set(**{key: change(board.settings[key])})
        board.state.wait()

    return move


def python(*arguments, **environment):
    subprocess.run(
        [sys.executable, *arguments], check=True, capture_output=True, env=os.environ | environment
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    large, small = wb.load_dataset("eyecrowd"), wb.simulate_study(6, 8, seed=9)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for work in calls(
            *[wb.simulate_study(3, 7, seed=8)] * 2
        ).values():  # loads the compiled code
            work()
        inputs = {"Small": (small, small), "Large": (large, large.isel(image=slice(0, 500, 25)))}
        times = {
            size: {name: duration(once(work)) for name, work in calls(*given).items()}
            for size, given in inputs.items()
        }
        publish(
            "interfaces",
            [
                {"Call": name} | {size: own[name] for size, own in times.items()}
                for name in times["Small"]
            ],
        )
        starts = {
            f"`{code}`": seconds(partial(python, "-c", code), 2)
            for code in ("import workbench", "import xarray, dask.array")
        }
        starts["`workbench fit demo`, the first time"] = once(
            partial(python, "-m", "workbench", "fit", "demo", NUMBA_CACHE_DIR=folder)
        )
        starts["`workbench fit demo`, later"] = once(
            partial(python, "-m", "workbench", "fit", "demo", NUMBA_CACHE_DIR=folder)
        )
        publish(
            "start-up",
            [{"In a new process": name, "Time": duration(time)} for name, time in starts.items()],
        )
