"""Run the compiled kernels through small analyses, and save the results in the .npz file named.

test_builds.py runs this in processes that compile differently, or not at all.
"""

import sys
from unittest import mock

import numba
import numpy as np

import workbench as wb
from workbench.density.compiled import binning

SIZE = (50, 37)  # neither is a whole number of vectors


def analyse():
    study = wb.simulate_study(3, 4, 7, size=SIZE, seed=2)
    maps = wb.predict(study, "spectral_residual")
    fits = {
        "nested": wb.fit(study),
        "tilted": wb.fit(study, model=maps),
        # Only without a background are the far tails needed, and only without a prior the scan.
        "bare": wb.fit(study, components=[], parameters="per_image", validation="loso"),
    }
    with mock.patch.object(binning, "MANY_POINTS", 20):
        fits["binned"] = wb.fit(wb.simulate_study(1, 17, 3, size=SIZE))

    results = {}
    for name, fit in fits.items():
        results[f"{name} log_likelihood"] = fit.log_likelihood.values
        results[f"{name} bandwidth"] = fit.bandwidth.values
    for name in ("nested", "tilted"):
        results[f"{name} density"] = wb.densities(fits[name]).values
        consistency = wb.ioc(fits[name])
        for metric in ("auc", "nss"):
            results[f"{name} {metric}"] = consistency[metric].values
    scores = wb.score(study, maps)
    for metric in ("auc", "sauc", "nss", "cc", "sim", "kl", "log_likelihood"):
        results[f"score {metric}"] = scores[metric].values
    gaze = wb.simulate_gaze(study.isel(image=[0]))
    for method in ("adaptive", "ivt", "idt", "window"):
        fixations = wb.detect_fixations(gaze, method=method, forced_start="keep")
        results[f"{method} onset"] = fixations.onset.values
    return results


if __name__ == "__main__":
    build = "python" if numba.config.DISABLE_JIT else numba.config.CPU_NAME or "native"
    np.savez(sys.argv[1], build=build, **analyse())
