"""Figures of raw gaze and fixation detection."""

from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from workbench import schema
from workbench.events import criteria
from workbench.events.detectors.signals import sampling_step
from workbench.events.label_samples import label_samples
from workbench.events.traces import require_gaze, trial_scales
from workbench.plots import layers
from workbench.plots.charts import limits, wrapped
from workbench.plots.theme import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    VERMILION,
    degrees,
    dots,
    framed,
    lines,
    titled,
)
from workbench.schema.ragged import filled_slots

_COLUMNS = 1500  # about twice the pixels that a trace is drawn on
_MOST_BARS = 15_000
# How far below the curves these lie, as shares of the curves' range.
_DEPTHS = {"detected": 0.04, "listed": 0.12}
_FRAME_DEPTH = 0.18
_DECADES = 3  # that the criterion's colours cover


def trace(
    gaze: xr.Dataset,
    trial: int = 0,
    *,
    seconds: tuple[float, float] = (0, 5),
    size: tuple[int, int] = (640, 200),
    **options: Any,
) -> hv.Overlay:
    """A stretch of one trial in degrees, over bars for the detected events and the file's own.

    Parameters
    ----------
    gaze
        From `read_gaze`; or from `label_samples`, whose events are drawn without detecting again.
    trial
        The trial's position, from 0.
    seconds
        The stretch in view, from the trial's start. As much again is drawn on either side, to pan to.
    size
        The frame's width and height in screen pixels.
    **options
        Those of `label_samples`, to detect with.

    Returns
    -------
    An overlay of two curves and two rows of bars: the detector's, and below it the file's. Long
    curves are thinned, and keep their peaks.

    Examples
    --------
    >>> figure = wb.plots.trace(wb.simulate_gaze(), seconds=(0, 2), method="ivt")
    >>> [layer.label for layer in figure]
    ['across', 'down', 'detected fixation', 'true fixation', 'saccade', 'blink']
    """
    gaze = require_gaze(gaze)
    if options or "detected_saccade" not in gaze:
        # An assumed scale depends on every trial, so it is fixed before one is picked.
        scaled = gaze.assign_coords(px_per_degree=("trial", trial_scales(gaze)))
        labelled = label_samples(scaled.isel(trial=[trial]), **options)
        labelled.attrs |= schema.degrees_note(gaze.isel(trial=[trial]))
        return trace(labelled, seconds=seconds, size=size)

    # Plain arrays, since a dashboard pays for `isel` at every step of a pan.
    one = {
        name: np.asarray(v.data[trial])[()]
        for name, v in gaze.variables.items()
        if "trial" in v.dims
    }
    real = filled_slots(one["time"])
    time = one["time"][real]
    origin = time[0] if len(time) else 0
    start, stop = origin + 1000 * np.array(seconds)
    width = stop - start
    in_view = slice(*np.searchsorted(time, [start, stop]))
    in_reach = slice(*np.searchsorted(time, [start - width, stop + width]))
    elapsed = (time[in_reach] - origin) / 1000
    step = max(1, len(elapsed) // _COLUMNS)

    x = one["x"][real]
    y = one["y"][real]
    scale = one["used_px_per_degree"]
    y = y / one.get("y_stretch", 1)
    drawn = []
    for name, pixels, colour in (("across", x, BLUE), ("down", y, ORANGE)):
        curve = hv.Curve(_thinned(elapsed, pixels[in_reach] / scale, step), label=name)
        drawn.append(lines(curve, colour, 1.2))
    low, high = limits(x[in_view][::step] / scale, y[in_view][::step] / scale)
    sample_length = sampling_step(time) / 1000
    for label, colour, names in (
        ("detected fixation", GREEN, ["detected_fixation"]),
        (f"{_who_listed(gaze)} fixation", GREY, ["listed_fixation"]),
        ("saccade", VERMILION, ["detected_saccade", "listed_saccade"]),
        ("blink", INK, ["detected_blink", "listed_blink"]),
    ):
        bars = []
        for name in names:
            level = low - _DEPTHS[name.partition("_")[0]] * (high - low)
            bars.append(_bars(elapsed, one[name][real][in_reach], level, sample_length))
        drawn.append(lines(hv.Segments(np.vstack(bars), label=label), colour, 8))
    return framed(
        drawn,
        titled(gaze, f"{one['subject']} {one['image']}"),
        size,
        xlim=seconds,
        ylim=(low - _FRAME_DEPTH * (high - low), high),
        pan=True,
        xlabel="time (s)",
        ylabel=f"position ({degrees(gaze)})",
        legend="right",
    )


def _thinned(time: np.ndarray, values: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest of every `step` values, both at the time of the first."""
    starts = np.arange(0, len(time), step)
    extremes = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
    return time[starts].repeat(2), extremes.ravel()


def _bars(time: np.ndarray, numbers: np.ndarray, level: float, sample_length: float) -> np.ndarray:
    """A row of x0, y0, x1 and y1 for each numbered event: a bar as long as all its samples."""
    outside = np.int32(-1)
    in_event = numbers != outside
    starts = time[in_event & (np.diff(numbers, prepend=outside) != 0)][:_MOST_BARS]
    ends = time[in_event & (np.diff(numbers, append=outside) != 0)][:_MOST_BARS]
    levels = np.full(len(starts), level)
    return np.column_stack([starts, levels, ends + sample_length, levels])


def _who_listed(gaze: xr.Dataset) -> str:
    if gaze.attrs.get("simulated"):
        return "true"
    return "coder" if gaze.attrs.get("format") == "Lund" else "tracker"


def criterion(
    chosen: xr.Dataset, group: str | None = None, *, size: tuple[int, int] = (300, 200)
) -> hv.Overlay:
    """The criterion of `choose_window` over its grid, for one group, with the best window marked.

    Parameters
    ----------
    chosen
        From `choose_window`.
    group
        A participant, or whatever else got a window. By default the first.
    size
        The frame's width and height in screen pixels.

    Returns
    -------
    An overlay of an image and a point. Colour is the excess over the best window's criterion, as a
    share of the worst's and on a log scale.

    Examples
    --------
    >>> figure = wb.plots.criterion(wb.choose_window(wb.simulate_gaze(rate=120)))
    >>> figure.opts.get().kwargs["title"]
    'Criterion for sim01 (simulated)'
    """
    one = chosen.isel(group=0) if group is None else chosen.sel(group=group)
    values = (
        one[criteria.VARIABLES[chosen.attrs["chosen_by"]]].transpose("interval", "radius").values
    )
    excess = values - np.fmin.reduce(values, axis=None)
    greatest = np.fmax.reduce(excess, axis=None) or 1
    shades = np.log10(10.0**-_DECADES + excess / greatest)

    # The candidates are unevenly spaced, so the axes count them and the ticks name them.
    radii = one.indexes["radius"]
    intervals = one.indexes["interval"]
    right = len(radii) - 0.5
    top = len(intervals) - 0.5
    surface = layers.with_colour_bar(
        hv.Image(shades[::-1], bounds=(-0.5, -0.5, right, top)),
        "excess",
        cmap="viridis_r",
        clim=(-_DECADES, 0),
        ticks=[(-_DECADES, "best"), (-2, "1%"), (-1, "10%"), (0, "worst")],
    )
    best = radii.get_loc(one["best_radius"].item()), intervals.get_loc(one["best_interval"].item())
    title = f"Criterion for {one['group'].item()}"
    if one["on_edge"]:
        title += ", best on the edge"
    return framed(
        [surface, dots(hv.Points([best]), VERMILION, 11, edge=INK)],
        wrapped(titled(chosen, title), size[0]),
        size,
        xlim=(-0.5, right),
        ylim=(-0.5, top),
        xticks=[(n, f"{radius:g}") for n, radius in enumerate(radii)][::2],
        yticks=[(n, f"{interval:g}") for n, interval in enumerate(intervals)],
        xlabel=f"radius ({degrees(chosen)})",
        ylabel="interval (ms)",
    )
