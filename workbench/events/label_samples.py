"""A detector's verdict on each sample, beside the file's."""

from typing import Any

import numpy as np
import xarray as xr

from workbench import schema
from workbench.events.agreement import sample_kappa
from workbench.events.all_spans import all_spans
from workbench.events.motion import motion_of
from workbench.events.spans import KINDS, Settings, fixation_numbers, segment, settings_for
from workbench.events.traces import require_gaze, traces_of, trial_scales
from workbench.schema import history, ragged

PER_TRIAL = ("tracker_kappa", "used_px_per_degree")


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
    scales = trial_scales(gaze)
    traces = traces_of(gaze, scales)
    detected = segment(gaze, traces, method, threshold, min_duration, window)
    listed = segment(gaze, traces, "tracker")

    names = [f"{source}_{kind}" for source in ("detected", "listed") for kind in KINDS]
    labels: dict[str, list[np.ndarray]] = {name: [] for name in names}
    agreement = np.full(len(traces), np.nan)
    for trial, time in enumerate(ragged.trial_rows(gaze.variables["time"])):
        trace = traces[trial]
        slots = ragged.filled_slots(time)
        own_spans = [*all_spans(trace, motion_of(*trace), detected[trial]), *listed[trial]]
        for name, spans in zip(names, own_spans, strict=True):
            row = np.full(ragged.slots_needed(slots), -1, np.int32)
            if spans is not None and len(spans):
                row[slots] = fixation_numbers(len(trace.time), spans)
            labels[name].append(row)
        if len(listed[trial].fixations):
            both = detected[trial].fixations, listed[trial].fixations
            agreement[trial] = sample_kappa(*both, trace.time)

    padded = {name: ragged.pad_trials(rows, gaze.sizes["sample"]) for name, rows in labels.items()}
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
