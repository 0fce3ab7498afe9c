"""Harder fits against the plain one, and how fits grow. Run: python -m benchmarks.fitting"""

import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.interfaces import python
from benchmarks.report import duration, once, peak_bytes, publish, seconds
from workbench.density import cached_fit
from workbench.density.compiled import binning

VIEWERS = 5
FIXATIONS = 10  # of each viewer


def against(job, work, reference, plain, repeats=3):
    """A row for two jobs that take turns, so that a busy machine slows both."""
    work()
    plain()
    own, unit = np.min([(once(work), once(plain)) for _ in range(repeats)], axis=0)
    return row(job, own, reference, unit)


def row(job, own, reference, unit):
    times = {"Job": job, "Time": duration(own), "Against": reference, "Its time": duration(unit)}
    return times | {"Ratio": f"{own / unit:.1f}×"}


def new_ladder(study):
    cached_fit._remembered.clear()
    wb.ladder(study)


def first_and_later_command():
    with tempfile.TemporaryDirectory() as cache:
        command = partial(python, "-m", "workbench", "fit", "demo", NUMBA_CACHE_DIR=cache)
        return once(command), seconds(command, 2)


def harder_fits():
    osie = wb.load_dataset("osie")
    few = osie.isel(image=slice(0, 700, 7))
    maps = wb.predict(few, "spectral_residual").compute()
    video = wb.load_dataset("hevc-video")
    default = "OSIE's default fit", partial(wb.fit, osie)
    first, later = first_and_later_command()
    return [
        against(
            "`fit` of 100 OSIE images, with plain maps as model",
            partial(wb.fit, few, model=maps),
            "their default fit",
            partial(wb.fit, few),
            repeats=5,
        ),
        against("`ladder` on OSIE", partial(new_ladder, osie), *default),
        against("`fit` of hevc-video's 13,020 frames", partial(wb.fit, video), *default),
        row("The first `workbench fit demo`", first, "a later one", later),
    ]


def crowdsourced(fixations):
    """Each subject sees one image."""
    rows = wb.to_table(wb.simulate_study(fixations // (VIEWERS * FIXATIONS), VIEWERS, FIXATIONS))
    rows = rows.assign(subject=rows.image + rows.subject)
    return wb.read_fixations(rows[["image", "subject", "x", "y", "width", "height"]])


def growth(job, sizes, work_for):
    """Rows with time and memory, and how each compares with linear growth from the first size."""
    works = [work_for(size) for size in sizes]
    times = np.array([seconds(work) for work in works])
    peaks = np.array([peak_bytes(work) for work in works])
    linear = np.array(sizes) / sizes[0]
    return pd.DataFrame(
        {
            "Job": job,
            "Fixations": [f"{size:,}" for size in sizes],
            "Time": map(duration, times),
            "Over linear": [f"{ratio:.2f}×" for ratio in times / times[0] / linear],
            "Peak memory": [f"{peak / 1e6:.3g} MB" for peak in peaks],
            "Over linear ": [f"{ratio:.2f}×" for ratio in peaks / peaks[0] / linear],
        }
    )


def five_viewers(folder):
    sizes = [10_000, 100_000]
    studies = {size: crowdsourced(size) for size in sizes}
    fits = {size: wb.fit(study) for size, study in studies.items()}

    def save_and_load(size):
        wb.save(fits[size], folder / f"{size}.zarr")
        return wb.load(folder / f"{size}.zarr")

    def store_size(size):
        files = [path for path in (folder / f"{size}.zarr").rglob("*") if path.is_file()]
        return f"a store of {sum(path.stat().st_size for path in files) / 1e6:.3g} MB"

    fitting = growth("`fit`, five viewers an image", sizes, lambda n: partial(wb.fit, studies[n]))
    saving = growth("`save` and `load` that fit", sizes, lambda n: partial(save_and_load, n))
    return pd.concat([fitting, saving.assign(Result=[store_size(size) for size in sizes])])


def one_image():
    subjects = [100, 200, 201, 400, 1_200, 2_400]
    studies = {n * FIXATIONS: wb.simulate_study(1, n, FIXATIONS, seed=11) for n in subjects}
    table = growth(
        "`fit`, one image with 10 a subject", list(studies), lambda n: partial(wb.fit, studies[n])
    )
    return table.assign(Result=[error(study) for study in studies.values()])


def error(study):
    """Exact nested refits grow with the cube of the subjects, so the larger ones go without."""
    validation = "nested" if study.sizes["fixation"] < 3_000 else "loso"
    default = wb.fit(study).log_likelihood
    with mock.patch.object(binning, "MANY_POINTS", np.inf):
        exact = wb.fit(study, validation=validation).log_likelihood
    return f"{float((default - exact)[0]):+.4f} bit from exact `{validation}`"


if __name__ == "__main__":
    publish("fitting", harder_fits())
    with tempfile.TemporaryDirectory() as temporary:
        publish("growth-fits", pd.concat([five_viewers(Path(temporary)), one_image()]))
