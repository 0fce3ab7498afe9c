"""A detector's verdict on each sample, beside the file's."""

from typing import Any

import numpy as np
import xarray as xr

from workbench import schema
from workbench.events.agreement import sample_kappa
from workbench.events.all_spans import all_spans
from workbench.events.motion import motion_of
from workbench.events.spans import (
    KINDS,
    Segments,
    Settings,
    fixation_numbers,
    segment,
    settings_for,
)
from workbench.events.traces import Trace, require_gaze, traces_of, trial_scales
from workbench.runtime import progress
from workbench.runtime.for_each import for_each
from workbench.schema import history, ragged

PER_TRIAL = ("tracker_kappa", "used_px_per_degree")
_NAMES = [f"{source}_{kind}" for source in ("detected", "listed") for kind in KINDS]


def label_samples(
    gaze: xr.Dataset,
    *,
    method: str = "adaptive",
    threshold: float | None = None,
    min_duration: float | None = None,
    window: xr.Dataset | None = None,
) -> xr.Dataset:
    """Say which event each sample belongs to, by a detector and by the file's own list.

    Use it to inspect a detector: no fixation is left out, and `plots.trace` draws the result.

    Parameters
    ----------
    gaze
        From `read_gaze`.
    method, threshold, min_duration, window
        As in `detect_fixations`.

    Returns
    -------
    The gaze with ``detected_fixation`` and ``listed_fixation`` over (trial, sample), which count a
    trial's fixations from 0 and are -1 outside them; and likewise ``detected_saccade``,
    ``detected_blink``, ``listed_saccade`` and ``listed_blink``. Over trial, ``tracker_kappa`` is
    Cohen's kappa of the two sets of fixations (NaN if the file lists none), and
    ``used_px_per_degree`` the known or assumed scale. The attributes hold the ``threshold`` and
    ``min_duration``, if the detector used them.

    Examples
    --------
    >>> labelled = wb.label_samples(wb.simulate_gaze())  # 100 fixations
    >>> labelled["detected_fixation"].max().item() + 1, labelled.attrs["threshold"]
    (100, 1.0)
    >>> round(labelled["tracker_kappa"].item(), 1)
    0.9
    """
    gaze = require_gaze(gaze)
    if window is not None:
        method = "window"
    with progress.reporting():  # one bar for all the stages
        scales = trial_scales(gaze)
        traces = traces_of(gaze, scales)
        detected = segment(gaze, traces, method, threshold, min_duration, window)
        listed = segment(gaze, traces, "tracker")
        times = ragged.trial_rows(gaze.variables["time"])
        rows = for_each(_labels, times, traces, detected, listed, stage="Labelling")
        agreement = for_each(_agreement, traces, detected, listed, stage="Comparing")
        padded = {
            name: ragged.pad_trials(own, gaze.sizes["sample"])
            for name, own in zip(_NAMES, zip(*rows, strict=True), strict=True)
        }

    labelled = gaze.assign({name: (("trial", "sample"), own) for name, own in padded.items()})
    labelled = labelled.assign(
        tracker_kappa=("trial", agreement),
        used_px_per_degree=("trial", scales, {"units": "px/deg"}),
    )
    # Gaze that was labelled before holds the settings of that time.
    attrs: dict[str, Any] = {k: v for k, v in gaze.attrs.items() if k not in Settings._fields}
    settings: dict[str, Any] = {"method": method}
    if method != "tracker" and window is None:
        settings |= settings_for(method, threshold, min_duration)._asdict()
    step = f"Samples were labelled by a fixation detector ({history.as_options(settings)})."
    attrs |= settings | {"history": history.with_step(schema.provenance(gaze), "label", step)}
    labelled.attrs = attrs | schema.degrees_note(gaze)
    return labelled


def _labels(time: np.ndarray, trace: Trace, detected: Segments, listed: Segments) -> np.ndarray:
    """A row for each of the `_NAMES`, along one trial's `time`, which may have padding."""
    slots = ragged.filled_slots(time)
    rows = np.full((len(_NAMES), ragged.slots_needed(slots)), -1, np.int32)
    own_spans = [*all_spans(trace, motion_of(*trace), detected), *listed]
    for row, spans in zip(rows, own_spans, strict=True):
        if spans is not None and len(spans):
            row[slots] = fixation_numbers(len(trace.time), spans)
    return rows


def _agreement(trace: Trace, detected: Segments, listed: Segments) -> float:
    if not len(listed.fixations):
        return np.nan
    return sample_kappa(detected.fixations, listed.fixations, trace.time)
