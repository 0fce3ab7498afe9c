"""Gaze as plain arrays, one trial at a time."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from workbench import schema


class Trace(NamedTuple):
    """One trial without padding, in milliseconds and degrees."""

    time: np.ndarray
    x: np.ndarray
    y: np.ndarray


def require_gaze(gaze: object) -> xr.Dataset:
    """Check that this is gaze, and restore a trial dimension that selecting removed."""
    if not isinstance(gaze, xr.Dataset) or "sample" not in gaze.dims or "time" not in gaze:
        raise ValueError("Expected the result of read_gaze or simulate_gaze.")
    if not gaze["trial"].size:
        raise ValueError("The selection holds no trials. Select at least one.")
    return schema.over_images(gaze, "trial")


def traces(gaze: xr.Dataset) -> tuple[list[Trace], np.ndarray]:
    """Each trial's trace, and its pixels per degree.

    Where those are unknown, the picture's longer side, or else the gaze's range, is 30 degrees.
    """
    time, x, y = (gaze.variables[name].values for name in ("time", "x", "y"))
    scales = gaze.variables["px_per_degree"].values.astype(float)
    if np.isnan(scales).any():
        extent = max(
            np.diff(np.percentile(v[~np.isnan(v)], [1, 99]))[0] if (v == v).any() else 0
            for v in (x, y)
        )
        side = np.nan_to_num(np.fmax(gaze["width"].values, gaze["height"].values), nan=extent or 1)
        scales = np.where(np.isnan(scales), side / schema.ASSUMED_DEGREES, scales)
    found = []
    for n, scale in enumerate(scales):
        real = ~np.isnan(time[n])
        kept = slice(np.count_nonzero(real)) if real[: np.count_nonzero(real)].all() else real
        found.append(Trace(time[n, kept].astype(float), x[n, kept] / scale, y[n, kept] / scale))
    return found, scales
