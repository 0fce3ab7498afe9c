"""Gaze as plain arrays in degrees, one trial at a time."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from workbench import schema
from workbench.runtime import scheduling
from workbench.schema import ragged

_LEAST_SAMPLES = 150_000  # in a task; fewer are done before dask has started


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


def trial_scales(gaze: xr.Dataset) -> np.ndarray:
    """Each trial's pixels per degree.

    Where those are unknown, the screen's longer side is 30 degrees, or else the gaze's range.
    """
    scales = gaze.variables["px_per_degree"].values.astype(float)
    unknown = np.isnan(scales)
    if not unknown.any():
        return scales
    side = schema.assumed_sides(gaze)
    if np.isnan(side[unknown]).any():
        extent = max(map(_extent, ragged.unpadded(gaze, "time", ["x", "y"])))
        side = np.nan_to_num(side, nan=extent or 1)
    return np.where(unknown, side / schema.ASSUMED_DEGREES, scales)


def y_stretches(gaze: xr.Dataset) -> np.ndarray:
    """Each trial's pixels per degree along y over those along x: 1, unless its picture was stretched."""
    if "y_stretch" in gaze.variables:
        return gaze.variables["y_stretch"].values.reshape(-1)
    return np.ones(gaze.sizes.get("trial", 1))


def _extent(rows: list[np.ndarray]) -> float:
    """The range of the positions without outliers, or 0 if all are lost."""
    positions = np.concatenate(rows)
    known = positions[~np.isnan(positions)]
    return np.ptp(np.percentile(known, [1, 99])) if len(known) else 0


def traces_of(gaze: xr.Dataset, scales: np.ndarray | None = None) -> list[Trace]:
    """Each trial's trace. Pass the `trial_scales` if they are at hand."""
    if scales is None:
        scales = trial_scales(gaze)
    rows = ragged.unpadded(gaze, "time", Trace._fields)
    return [
        Trace(time.astype(float, copy=False), x / scale, y / (scale * stretch))
        for time, x, y, scale, stretch in zip(*rows, scales, y_stretches(gaze), strict=True)
    ]


def over_traces[Result](
    function: Callable[..., Result], traces: Sequence[Trace], *others: Sequence[Any], stage: str
) -> list[Result]:
    """As ``map``, on all cores and with progress. A task has many trials, as one is too quick."""

    def for_part(part: slice) -> list[Result]:
        return list(map(function, traces[part], *(own[part] for own in others), strict=True))

    parts = scheduling.split_evenly(np.array([len(trace.time) for trace in traces]), _LEAST_SAMPLES)
    if len(parts) == 1:
        return for_part(parts[0])
    results = scheduling.run_products([partial(for_part, part) for part in parts], stage)
    return [result for of_part in results for result in of_part]
