"""Large tables against pandas, and gaze with one long trial. Run: python -m benchmarks.reading"""

import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import pandas as pd

import workbench as wb
from benchmarks import big_files
from benchmarks.report import duration, peak_bytes, publish

GERMAN = {"sep": ";", "decimal": ","}
HOUR = [6000] * 600  # samples in each trial
GAZE_BYTES = 900_000 * 4 * 8  # time, x, y and pupil
read_fixations = partial(wb.read_fixations, size=big_files.SCREEN, px_per_degree=35)
read_gaze = partial(wb.read_gaze, screen=big_files.SCREEN, px_per_degree=35)


def processor_seconds(*works, repeats=3):
    """The least time of each over all threads, as pandas parses on several. They take turns."""
    best = [float("inf")] * len(works)
    for _ in range(repeats + 1):
        for n, work in enumerate(works):
            began = time.process_time()
            work()
            best[n] = min(best[n], time.process_time() - began)
    return best


def against_pandas(what, read, table, files=1, **form):
    """A row for this table, written in this form into so many files."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{n}.csv") for n in range(files)]
        size = len(table) // files
        for n, path in enumerate(paths):
            table.iloc[n * size : (n + 1) * size].to_csv(path, index=False, **form)
        theirs, ours = processor_seconds(
            lambda: pd.concat([pd.read_csv(path, **form) for path in paths]), partial(read, paths)
        )
    times = {"`pandas.read_csv`": duration(theirs), "Ours": duration(ours)}
    return {"Table": what} | times | {"Ratio": f"{ours / theirs:.1f}×"}


def reading():
    fixations = big_files.fixations()
    million = partial(against_pandas, read=read_fixations, table=fixations)
    yield million("A million fixations with text labels")
    yield million("With semicolons and decimal commas", **GERMAN)
    yield million("With 20 more columns", table=big_files.wide_fixations())
    yield million("In random order", table=fixations.sample(frac=1, random_state=0))
    yield million("In 100 files", files=100)
    yield million("30,000 fixations in 100 files", table=fixations[:30_000], files=100)

    samples = big_files.samples(HOUR)
    hour = partial(against_pandas, read=read_gaze, table=samples)
    yield hour("An hour at 1000 Hz with text labels")
    yield hour("With semicolons and decimal commas", **GERMAN)
    yield hour("Only time, x and y", table=samples[["time", "x", "y"]])
    yield hour("In 20 files", files=20)
    tobii = big_files.as_tobii(samples[:900_000])
    yield hour("15 minutes in 34 of Tobii Pro Lab's columns", table=tobii, sep="\t")


def jobs_on(lengths, folder):
    """What users do with an ASC file whose trials have these lengths."""
    path = folder / f"{len(lengths)}.asc"
    store = path.with_suffix(".zarr")
    big_files.write_asc(big_files.samples(lengths), path)
    gaze = wb.read_gaze(path)
    return {
        "`read_gaze`": partial(wb.read_gaze, path),
        "`gaze_quality`": partial(wb.gaze_quality, gaze),
        "`exclude`": partial(wb.exclude, gaze, max_loss=0.15),
        "`detect_fixations`": partial(wb.detect_fixations, gaze),
        "`detect_events`": partial(wb.detect_events, gaze),
        "`label_samples`": partial(wb.label_samples, gaze),
        "`to_table`": partial(wb.to_table, gaze),
        "`save`": partial(wb.save, gaze, store),
        "`load`": partial(wb.load, store),
    }


def growth(folder):
    """900,000 samples, as 300 trials of 3 s, and as 300 of 1 s and one of ten minutes."""
    even = jobs_on([3000] * 300, folder)
    uneven = jobs_on([1000] * 300 + [600_000], folder)
    for name in even:
        # Reading and loading make the gaze. The others need it in memory too.
        held = 0 if name in ("`read_gaze`", "`load`") else GAZE_BYTES
        usual_time, own_time = processor_seconds(even[name], uneven[name])
        usual_peak, own_peak = (held + peak_bytes(jobs[name]) for jobs in (even, uneven))
        yield {
            "Call": name,
            "Time": duration(own_time),
            "Times that of even trials": f"{own_time / usual_time:.1f}×",
            "Peak memory": f"{own_peak / 1e6:.0f} MB",
            "Times theirs": f"{own_peak / usual_peak:.1f}×",
        }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    publish("reading", list(reading()))
    with tempfile.TemporaryDirectory() as folder:
        publish("growth-gaze", list(growth(Path(folder))))
