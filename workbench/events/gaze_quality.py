"""How good a recording is."""

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.events.spans import find_spans, in_fixation
from workbench.events.traces import Trace, require_gaze, traces


def gaze_quality(gaze: xr.Dataset) -> xr.Dataset:
    """Each trial's real ``sampling_rate``, ``loss`` and precision.

    ``loss`` is the share of the expected samples that are lost or missing. ``precision_rms``
    (between successive samples) and ``precision_sd`` are medians over the detected fixations, in
    degrees.
    """
    gaze = require_gaze(gaze)
    found, _ = traces(gaze)

    def measure(trace: Trace, spans: np.ndarray) -> list[float]:
        steps = np.diff(trace.time)
        if not (steps > 0).any():
            return [np.nan] * 5
        step = steps[steps < 1.5 * np.quantile(steps[steps > 0], 0.9)].mean()  # stamps jitter
        expected = max(len(trace.time), round(steps.sum() / step) + 1)
        fixation = np.searchsorted(spans[:, 0], np.arange(len(trace.time)), "right")
        points = pd.DataFrame({"x": trace.x, "y": trace.y, "fixation": fixation})[
            in_fixation(trace, spans)
        ]
        jumps = (
            (points.groupby("fixation").diff() ** 2)
            .sum(axis=1, skipna=False)
            .groupby(points["fixation"])
            .mean()
        )
        spread = points.groupby("fixation").var().sum(axis=1)
        loss = 1 - np.isfinite(trace.x).sum() / expected
        return [
            1000 / step,
            steps.sum() + step,
            loss,
            np.sqrt(jumps).median(),
            np.sqrt(spread).median(),
        ]

    values = np.array(list(map(measure, found, find_spans(gaze, found)))).T
    names = ("sampling_rate", "length", "loss", "precision_rms", "precision_sd")
    report = xr.Dataset(
        {n: ("trial", v) for n, v in zip(names, values, strict=True)},
        {n: gaze[n].variable for n in ("trial", "subject", "image")},
    )
    for name, unit in zip(names, ("Hz", "ms", "1", "deg", "deg"), strict=True):
        report[name].attrs = {"long_name": name.replace("_", " "), "units": unit}
    return schema.finish(report, **schema.provenance(gaze), **schema.degrees_note(gaze))
