"""Detect fixations, saccades and blinks in raw gaze."""

from collections import Counter

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.events import describe
from workbench.events.all_spans import all_spans
from workbench.events.blinks import LONGEST_BLINK, SHORTEST_BLINK
from workbench.events.detectors.signals import sampling_step
from workbench.events.listed import Listed, listed_events, lists_fixations
from workbench.events.motion import Motion, motion_of
from workbench.events.saccades import measure_saccades
from workbench.events.spans import KINDS, Segments, segment
from workbench.events.traces import Trace, require_gaze, traces_of, trial_scales, y_stretches
from workbench.io.trackers.as_study import on_trial_clocks
from workbench.io.trackers.recording import SACCADE_MEASURES
from workbench.io.variable_names import free_name
from workbench.runtime import progress
from workbench.runtime.compiling import compiled
from workbench.runtime.for_each import for_each
from workbench.schema import Columns, history, ragged

_TIMES = ["onset", "duration"]
_PLACES = slice(4)  # among the SACCADE_MEASURES


def detect_events(
    gaze: xr.Dataset,
    *,
    method: str = "adaptive",
    threshold: float | None = None,
    min_duration: float | None = None,
    window: xr.Dataset | None = None,
) -> xr.Dataset:
    """Find the fixations, saccades and blinks in raw gaze.

    The fixations are those of `detect_fixations`, before a study leaves out any that are off the
    image or at a forced start. No events overlap. The oscillation after a saccade and a long loss
    belong to none.

    Parameters
    ----------
    gaze
        From `read_gaze`.
    method, threshold, min_duration, window
        As in `detect_fixations`. ``"tracker"`` takes the file's saccades and blinks too, if it lists
        them.

    Returns
    -------
    Over (trial, event), in order of time: the ``kind`` ("fixation", "saccade" or "blink"), the
    ``onset`` from the trial's start and the ``duration``. A fixation has ``x``, ``y`` and, if it was
    recorded, its mean ``pupil``. A saccade goes from ``x``, ``y`` to ``end_x``, ``end_y``, and has an
    ``amplitude`` (deg), a ``direction`` (deg; 0 is right, 90 up, 180 left) and a ``peak_velocity``
    (deg/s). Those are NaN if the trial's start or end cut it off. The trials' variables are
    coordinates. Events while no picture was shown are left out, and counted in `report`.

    Examples
    --------
    >>> events = wb.detect_events(wb.simulate_gaze(blinks=0))  # 100 fixations
    >>> wb.to_table(events)["kind"].value_counts().to_dict()
    {'fixation': 100, 'saccade': 99}
    """
    gaze = require_gaze(gaze)
    if window is not None:
        method = "window"
    if method == "tracker" and not (lists_fixations(gaze) or "listed_onset" in gaze):
        raise ValueError("This gaze lists no events of its tracker's. Leave out method=.")
    with progress.reporting():  # one bar for all the stages
        scales = trial_scales(gaze)
        traces = traces_of(gaze, scales)
        segments = segment(gaze, traces, method, threshold, min_duration, window)
        trials = describe.describe_trials(gaze, traces)

        spans = [own.fixations for own in segments]
        fixations = describe.describe_fixations(gaze, traces, spans, scales, trials)
        saccades, blinks = _describe_movements(gaze, traces, segments, scales, trials)
    table, trials = on_trial_clocks(_in_order(fixations, saccades, blinks), trials)

    has_picture = trials["image"] != ""
    is_shown = has_picture[table["trial"]]
    sentences = _how_found(method, segments, has_picture) + _counts(table["kind"], is_shown)
    attrs = describe.after_detection(gaze, method, threshold, min_duration, window, *sentences)
    attrs["dropped_without_picture"] = int((~is_shown).sum())

    names = [name for name in schema.EVENT_MEANINGS if name in table]
    for name in trials.keys() & names:
        trials[free_name(name, [*names, *trials])] = trials.pop(name)
    shown = {name: values[is_shown] for name, values in table.items()}
    events = describe.over_trials(shown, names, "event", trials, gaze["trial"].values)
    for name in names:
        long_name, units = schema.EVENT_MEANINGS[name]
        events.variables[name].attrs = {"long_name": long_name, "units": units}
    return schema.finish(ragged.select_trials(events, has_picture, markers={}), **attrs)


def _describe_movements(
    gaze: xr.Dataset,
    traces: list[Trace],
    segments: list[Segments],
    scales: np.ndarray,
    trials: Columns,
) -> tuple[Columns, Columns]:
    """A table of the saccades and one of the blinks, in pixels and on the file's clock."""
    ends = trials["trial_end"].astype(float)
    is_listed = [own.blinks is not None for own in segments]
    lists = {kind: listed_events(gaze, kind) for kind in KINDS[1:] if any(is_listed)}
    stretches = y_stretches(gaze)

    def rows_of(trial: int, trace: Trace) -> tuple[np.ndarray, np.ndarray]:
        motion = motion_of(*trace)
        _, saccades, blinks = all_spans(trace, motion, segments[trial])
        measures = _measures(trace, motion, saccades, scales[trial], stretches[trial])
        if is_listed[trial]:
            listed = _as_listed(lists["saccade"][trial], measures, trace.time)
            return listed, np.column_stack(lists["blink"][trial][:2])
        timing = describe.span_times(trace.time, saccades, ends[trial])
        return np.hstack([timing, measures]), _blink_times(trace.time, blinks, ends[trial])

    rows = for_each(rows_of, range(len(traces)), traces, stage="Measuring saccades")
    saccade_rows, blink_rows = map(list, zip(*rows, strict=True))
    table = describe.by_trials(saccade_rows, _TIMES + SACCADE_MEASURES)
    return table | {"direction": _directions(table, stretches)}, describe.by_trials(
        blink_rows, _TIMES
    )


def _measures(
    trace: Trace, motion: Motion, saccades: np.ndarray, scale: float, stretch: float
) -> np.ndarray:
    measures = measure_saccades(motion, np.isnan(trace.x), saccades)
    measures[:, _PLACES] *= scale * np.array([1, stretch, 1, stretch])
    return measures


def _as_listed(saccades: Listed, from_samples: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The file's times and measures. A coder gives only times, and then the samples give the rest."""
    measures = saccades.measures.copy()
    if len(time):
        is_whole = (saccades.onset > time[0]) & (saccades.onset + saccades.duration <= time[-1])
        is_wanted = is_whole & np.isnan(measures).all(axis=1)
        measures[is_wanted] = from_samples[is_wanted]
    return np.column_stack([saccades.onset, saccades.duration, measures])


@compiled
def _blink_times(time: np.ndarray, blinks: np.ndarray, trial_end: float) -> np.ndarray:
    """Onsets and durations. A blink fills the time between its neighbours, as it may lack rows."""
    step = sampling_step(time)
    final = len(time) - 1
    rows = np.empty((len(blinks), 2))
    for n in range(len(blinks)):
        first, last = blinks[n]
        onset = describe.sample_end(time, first - 1, step, trial_end) if first else time[0]
        end = time[last + 1] if last < final else describe.sample_end(time, last, step, trial_end)
        rows[n, 0] = onset
        rows[n, 1] = end - onset
    return rows


def _directions(saccades: Columns, stretches: np.ndarray) -> np.ndarray:
    """Degrees from 0 to 360, anticlockwise as seen on the screen, where y grows downwards."""
    right = saccades["end_x"] - saccades["x"]
    up = (saccades["y"] - saccades["end_y"]) / stretches[saccades["trial"]]
    return np.where((right != 0) | (up != 0), np.degrees(np.arctan2(up, right)) % 360, np.nan)


def _in_order(*tables: Columns) -> pd.DataFrame:
    """The tables of the three `KINDS` as one."""
    events = pd.concat(map(pd.DataFrame, tables), ignore_index=True)
    events["kind"] = np.array(KINDS, object).repeat([len(table["trial"]) for table in tables])
    return events.iloc[np.lexsort([events["onset"], events["trial"]])]


def _how_found(method: str, segments: list[Segments], has_picture: np.ndarray) -> list[str]:
    """The history's sentences on the saccades and blinks."""
    shown = [own for own, is_shown in zip(segments, has_picture, strict=True) if is_shown]
    unlisted = [own for own in shown if own.blinks is None]
    sentences = []
    if len(unlisted) < len(shown):
        sentences.append("So were saccades and blinks. A saccade around a blink was left out.")
    if not unlisted:
        return sentences
    if method == "tracker":
        trials = history.counted(len(unlisted), "trial")
        sentences.append(f"In {trials} only fixations were listed, so the rest was derived.")
    if any(own.saccades is not None for own in unlisted):
        sentences.append("The same detector gave the saccades, without their oscillations.")
    else:
        sentences.append(
            "Saccades were found between the fixations from the speed's profile, and ended where "
            "their oscillation began."
        )
    touching = sum(np.sum(own.fixations[1:, 0] == own.fixations[:-1, 1] + 1) for own in unlisted)
    if touching:
        fixations = history.counted(touching, "fixation")
        sentences.append(f"No sample was left for a saccade before {fixations}.")
    sentences.append(
        f"Blinks were losses of {SHORTEST_BLINK:g} to {LONGEST_BLINK:g} ms, or shorter ones at "
        "which the eyelid showed, with its movement on both sides."
    )
    return sentences


def _counts(kinds: np.ndarray, is_shown: np.ndarray) -> list[str]:
    """The history's sentence on what is in the result, and what is not."""

    def in_words(chosen: np.ndarray) -> str:
        counts = Counter(chosen)
        parts = [history.counted(counts[kind], kind) for kind in KINDS if kind in counts]
        return history.listed(parts) or "no events"

    if is_shown.all():
        return [f"This gave {in_words(kinds)}."]
    return [
        f"Leaving out {in_words(kinds[~is_shown])} while no picture was shown gave "
        f"{in_words(kinds[is_shown])}."
    ]
