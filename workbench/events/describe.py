"""What `detect_fixations` and `detect_events` share: the measures of fixations, trials and settings."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.events import label_samples
from workbench.events.detectors.signals import MAX_GAP, sampling_step
from workbench.events.detectors.trimming import TRIMMING_IN_WORDS
from workbench.events.detectors.velocity_threshold import velocity_threshold_in_words
from workbench.events.gaze_quality import as_study_columns, measure_trials
from workbench.events.spans import settings_for
from workbench.events.traces import Trace, y_stretches
from workbench.io.trackers.reading import own_images
from workbench.runtime.compiling import compiled
from workbench.schema import Columns, history, ragged

_FIXATION_COLUMNS = ["onset", "duration", "x", "y", "pupil"]


def after_detection(
    gaze: xr.Dataset,
    method: str,
    threshold: float | None,
    min_duration: float | None,
    window: xr.Dataset | None,
    *sentences: str,
) -> dict[str, Any]:
    """A result's attributes: the settings, and the history with these further sentences."""
    attrs: dict[str, Any] = {"method": Path(method).name}
    if threshold:
        attrs["threshold"] = threshold
    if min_duration:
        attrs["min_duration"] = min_duration
    degrees = schema.degrees_note(gaze)
    how = _how_detected(method, threshold, min_duration, window)
    return attrs | schema.after_step(gaze, "detect", how, *sentences, degrees=degrees) | degrees


def _how_detected(
    method: str, threshold: float | None, min_duration: float | None, window: xr.Dataset | None
) -> str:
    if method == "tracker":
        return "Fixations were those that the tracker had marked."
    if window is not None:
        chosen = "Fixations were detected in spatiotemporal windows that were chosen from the data."
        return f"{chosen} {TRIMMING_IN_WORDS}" if window.attrs["chosen_by"] == "sound" else chosen
    threshold, min_duration = settings_for(method, threshold, min_duration)
    if method == "ivt":
        return velocity_threshold_in_words(threshold, min_duration)
    detected = f"Fixations of at least {min_duration:g} ms, across losses of up to {MAX_GAP:g} ms,"
    detected += " were detected by"
    if method == "idt":
        return f"{detected} a dispersion threshold (I-DT) of {threshold:g}°."
    if method == "window":
        return f"{detected} a window with a radius of {threshold:g}°. {TRIMMING_IN_WORDS}"
    if method == "adaptive":
        classifier = "the workbench's classifier (fitted to coders' labels of two public datasets)"
    else:
        classifier = f"the classifier in {history.named(Path(method).name)}"
    return f"{detected} {classifier}, which saw a movement from odds of {threshold:g} against rest."


def describe_fixations(
    gaze: xr.Dataset,
    traces: list[Trace],
    spans: list[np.ndarray],
    scales: np.ndarray,
    trials: Columns,
) -> Columns:
    """A row a fixation, in pixels and on the file's clock. ``pupil`` is there if any has one."""
    if "pupil" in gaze:
        (pupils,) = ragged.unpadded(gaze, "time", ["pupil"])
    else:
        pupils = [np.full(len(trace.time), np.nan) for trace in traces]
    rows = []
    for trial, (trace, sizes, own) in enumerate(zip(traces, pupils, spans, strict=True)):
        rows.append(_fixation_rows(*trace, sizes, own, scales[trial], trials["trial_end"][trial]))
    table = by_trials(rows, _FIXATION_COLUMNS)
    table["y"] *= y_stretches(gaze)[table["trial"]]
    if np.isnan(table["pupil"]).all():
        del table["pupil"]
    return table


def by_trials(rows: list[np.ndarray], columns: list[str]) -> Columns:
    """Each trial's rows in one table, with the trial's position as ``trial``."""
    trial = np.arange(len(rows)).repeat([len(own) for own in rows])
    return dict(zip(columns, np.vstack(rows).T, strict=True)) | {"trial": trial}


@compiled
def _fixation_rows(
    time: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    pupil: np.ndarray,
    spans: np.ndarray,
    scale: float,
    trial_end: float,
) -> np.ndarray:
    """The `_FIXATION_COLUMNS` of each span."""
    rows = np.empty((len(spans), 5))
    timing = span_times(time, spans, trial_end)
    for n in range(len(spans)):
        own = slice(spans[n, 0], spans[n, 1] + 1)
        rows[n, 0] = timing[n, 0]
        rows[n, 1] = timing[n, 1]
        rows[n, 2] = np.nanmean(x[own]) * scale
        rows[n, 3] = np.nanmean(y[own]) * scale
        rows[n, 4] = np.nanmean(pupil[own])
    return rows


@compiled
def span_times(time: np.ndarray, spans: np.ndarray, trial_end: float) -> np.ndarray:
    """Each span's onset and duration. It lasts to the end of its last sample."""
    step = sampling_step(time)
    rows = np.empty((len(spans), 2))
    for n in range(len(spans)):
        onset = time[spans[n, 0]]
        rows[n, 0] = onset
        rows[n, 1] = sample_end(time, spans[n, 1], step, trial_end) - onset
    return rows


@compiled
def sample_end(time: np.ndarray, i: int, step: float, trial_end: float) -> float:
    """A sample lasts until the next, so that events never overlap; or one step, before a gap."""
    if i + 1 < len(time) and time[i + 1] - time[i] < 1.5 * step:
        return time[i + 1]
    return trial_end if time[i] < trial_end < time[i] + step else time[i] + step


def describe_trials(gaze: xr.Dataset, traces: list[Trace]) -> Columns:
    """A row a trial. Gaze that was simulated, or saved in format 1, lacks bounds and numbers."""
    names = [name for name, variable in gaze.variables.items() if variable.dims == ("trial",)]
    names = [name for name in names if name not in ("trial", "y_stretch", *label_samples.PER_TRIAL)]
    trials: Columns = {name: gaze.variables[name].values for name in names}
    trials |= as_study_columns(measure_trials(gaze, traces))
    if "trial_start" not in trials:
        times = [trace.time if len(trace.time) else np.array([np.nan]) for trace in traces]
        trials["trial_start"] = np.array([time[0] for time in times])
        trials["trial_end"] = np.array([time[-1] + sampling_step(time) for time in times])
    has_names = (trials["image"] != "").any()
    if "trial_number" not in trials or not has_names:
        subjects = pd.Series(trials["subject"])
        count = subjects.groupby(subjects).cumcount() + 1.0
        trials["trial_number"] = count.to_numpy()
        if not has_names:
            trials["image"] = own_images(subjects, count).to_numpy(object)
    return trials


def over_trials(
    rows: Columns, names: Iterable[str], dim: str, trials: Columns, numbers: np.ndarray
) -> xr.Dataset:
    """These columns padded over (trial, `dim`), with the trials' variables as coordinates.

    The rows are sorted by trial.
    """
    counts = np.bincount(rows["trial"], minlength=len(numbers))
    variables = {}
    for name in names:
        padded = ragged.pad_trials(ragged.split_trials(rows[name], counts))
        variables[name] = schema.variable(("trial", dim), padded)
    coords = {name: schema.variable("trial", values) for name, values in trials.items()}
    return xr.Dataset(variables, coords | {"trial": numbers})
