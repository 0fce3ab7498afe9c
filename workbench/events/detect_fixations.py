"""Detect fixations in gaze, and report the data's quality."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.events import detectors
from workbench.events.spans import find_spans
from workbench.events.traces import require_gaze, traces
from workbench.io.read_gaze import as_study_rows
from workbench.io.study import build_study, warn_of_dropped


def detect_fixations(
    gaze: xr.Dataset,
    *,
    method: str = "adaptive",
    threshold: float | None = None,
    min_duration: float | None = None,
    window: xr.Dataset | None = None,
    forced_start: str = "detect",
) -> xr.Dataset:
    """Find the fixations in raw gaze.

    Parameters
    ----------
    gaze
        From `read_gaze`.
    method
        ``"adaptive"`` sets its smoothing and thresholds by the local noise, and leaves out blinks
        and the oscillations after saccades. ``"ivt"`` and ``"idt"`` are the classic velocity and
        dispersion thresholds, ``"window"`` is Thrash and Barisic's, and ``"tracker"`` takes the
        file's.
    threshold
        For adaptive, in multiples of the typical speed; for I-VT, in deg/s (30); for I-DT, the
        dispersion in degrees (1); for window, the radius in degrees (1).
    min_duration
        The shortest fixation in ms: 40, 60, 100 and 60 for those four.
    window
        The result of `choose_window`, to use each participant's best window.
    forced_start
        As in `read_fixations`.

    Returns
    -------
    A study, if the recording names its pictures and their size is known; trials without a picture
    are left out. Otherwise ``onset``, ``duration``, ``x`` and ``y`` over (trial, fixation). Onsets
    are on the recording's clock, and a study has the ``trial_start`` too.
    """
    gaze = require_gaze(gaze)
    method = method if window is None else "window"
    found, scales = traces(gaze)
    spans = find_spans(gaze, found, method, threshold, min_duration, window)
    parts = [
        detectors.describe(*trace, own) * (1, 1, scale, scale)
        for trace, own, scale in zip(found, spans, scales, strict=True)
    ]
    names, counts = ("onset", "duration", "x", "y"), np.array(list(map(len, parts)))
    settings: dict[str, Any] = {"method": method} | {
        key: value
        for key, value in (("threshold", threshold), ("min_duration", min_duration))
        if value
    }
    settings |= schema.provenance(gaze) | schema.degrees_note(gaze)
    coords = {name: c for name, c in gaze.variables.items() if c.dims == ("trial",)}
    named = coords["image"].values != ""
    if counts[named].any() and not np.isnan(coords["width"].values[named]).any():
        trials = pd.DataFrame({name: c.values for name, c in coords.items() if name != "trial"})
        trials["trial_start"] = [trace.time[0] if len(trace.time) else np.nan for trace in found]
        table = pd.DataFrame(np.vstack(parts), columns=names).assign(
            trial=np.arange(len(parts)).repeat(counts)
        )
        rows, images = as_study_rows(table, trials)
        settings["dropped_without_picture"] = len(table) - len(rows)
        settings["placed_by_file"] = gaze.attrs.get("placed_by_file", 0)
        return warn_of_dropped(
            build_study(
                rows, images.loc[schema.natural_order(images.index)], forced_start, **settings
            )
        )
    values = np.full((4, len(parts), max(counts.max(), 1)), np.nan)
    values[:, np.arange(values.shape[2]) < counts[:, None]] = np.vstack(parts).T
    variables = {
        name: (("trial", "fixation"), part) for name, part in zip(names, values, strict=True)
    }
    return schema.finish(xr.Dataset(variables, coords), **settings)
