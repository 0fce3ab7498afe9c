"""Rate detectors without ground truth."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from workbench import schema
from workbench.events import agreement, criteria
from workbench.events.detectors import Window
from workbench.events.listed import lists_fixations
from workbench.events.spans import METHODS, find_spans
from workbench.events.traces import require_gaze, traces_of
from workbench.runtime import progress
from workbench.runtime.for_each import for_each
from workbench.schema import history

_PARAMETERS = 2  # k in the published BIC: a threshold and a shortest fixation
_EUCLIDEAN = Window(1.0, 1.0)  # only its distance is used, on which the size has no bearing


def compare_detectors(
    gaze: xr.Dataset, detectors: Mapping[str, Mapping[str, Any]] | None = None
) -> xr.Dataset:
    """Rate detectors without ground truth, by the criteria of `choose_window`.

    Parameters
    ----------
    gaze
        From `read_gaze`.
    detectors
        Names, each with its options of `detect_fixations`. By default each method at its defaults.

    Returns
    -------
    ``criterion``, ``published_bic`` (lower is better in both), ``error`` and ``n_fixations`` over
    detector. ``kappa`` and ``event_f1`` are the agreement with the fixations that the file lists,
    sample by sample and fixation by fixation, or NaN if it lists none. They leave out trials with no
    listed fixation, and the time between pictures.

    Notes
    -----
    Where a file's fixations follow each other without a saccade, as with Tobii's older filters,
    ``kappa`` takes 80 ms around each change of fixation as one, for the file and the detector alike.

    Examples
    --------
    >>> detectors = {"default": {}, "too strict": {"method": "idt", "threshold": 0.3}}
    >>> rated = wb.compare_detectors(wb.simulate_gaze(), detectors)
    >>> rated["criterion"].idxmin().item()
    'default'
    """
    gaze = require_gaze(gaze)
    if not detectors:
        methods = [method for method in METHODS if method != "tracker" or lists_fixations(gaze)]
        detectors = {method: {"method": method} for method in methods}
    traces = traces_of(gaze)

    def rate(options: Mapping[str, Any]) -> tuple[np.ndarray, agreement.Agreement]:
        spans = find_spans(gaze, traces, **options)
        by_trial = [
            criteria.trial_sums(*trace, own_evidence.per_sample, own_spans, _EUCLIDEAN)
            for trace, own_evidence, own_spans in zip(traces, evidence, spans, strict=True)
        ]
        return np.sum(by_trial, axis=0), agreement.over_trials(
            [spans[trial] for trial in compared],
            [listed[trial] for trial in compared],
            [traces[trial].time for trial in compared],
        )

    with progress.reporting():  # one bar for all the stages
        evidence = for_each(criteria.evidence_of_rest, traces, stage="Measuring")
        listed = find_spans(gaze, traces, "tracker")
        compared = _trials_to_compare(gaze, listed)
        steps = {f"Detector {n}": options for n, options in enumerate(detectors.values(), 1)}
        sums, agreements = zip(*progress.in_steps(rate, steps), strict=True)

    observations = sum(own.observations for own in evidence)
    ratings = criteria.from_sums(np.array(sums), observations, _PARAMETERS)
    ratings["kappa"], ratings["event_f1"] = np.transpose(agreements)
    variables = {name: ("detector", values) for name, values in ratings.items()}
    result = xr.Dataset(variables, {"detector": list(detectors)})
    rated = [
        f"{history.named(name)} ({history.as_options(options) or 'the defaults'})"
        for name, options in detectors.items()
    ]
    step = f"Fixation detectors were rated by how well they describe the samples: {history.listed(rated)}."
    attrs = schema.after_step(gaze, "detectors", step, degrees=schema.degrees_note(gaze))
    return schema.finish(result, **attrs)


def _trials_to_compare(gaze: xr.Dataset, listed: list[np.ndarray]) -> np.ndarray:
    """The trials with listed fixations. If any of them shows a picture, only those that do."""
    has_list = np.array([len(spans) > 0 for spans in listed])
    on_picture = has_list & (gaze["image"].values != "")
    return np.flatnonzero(on_picture if on_picture.any() else has_list)
