"""Simulated raw gaze, whose true events are known."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.export import to_table
from workbench.io.trackers.as_gaze import as_gaze
from workbench.io.trackers.recording import SACCADE_MEASURES, Recording
from workbench.runtime.for_each import for_each
from workbench.schema import Columns, history
from workbench.simulation import eye

_UNKNOWN_DURATION = 250  # ms
_OPEN_SHARE = 0.1  # of a saccade with a blink, before the eyelid closes and after it opens
_PEAK_OVER_MEAN = 1.875  # the speeds of a minimum-jerk movement
_TRIAL_COLUMNS = ["subject", "image", "width", "height", "px_per_degree", "stimulus"]


def simulate_gaze(
    study: xr.Dataset | None = None,
    *,
    rate: float = 500,
    noise: float = 0.05,
    drift: float = 0.2,
    blinks: float = 0.03,
    seed: int = 0,
) -> xr.Dataset:
    """Simulate a tracker's samples for a study's fixations, or for 100 directed fixations.

    Saccades follow the main sequence and end in an oscillation. The true fixations, saccades and
    blinks stand in for the tracker's.

    Parameters
    ----------
    study
        Its fixations, with their durations, are replayed. By default one observer looks at targets
        at least 2 degrees apart.
    rate
        Samples a second.
    noise, drift
        The SD in degrees of the tracker's autocorrelated noise, and of the eye's random walk over a
        second.
    blinks
        The share of saccades that come with a blink.
    seed
        The same seed gives the same samples.

    Returns
    -------
    What `read_gaze` would give, marked as simulated.

    Examples
    --------
    >>> gaze = wb.simulate_gaze(wb.simulate_study(2, 3), rate=250)
    >>> gaze.sizes["trial"], gaze["time"].values[0, :3].tolist()
    (6, [0.0, 4.0, 8.0])
    """
    if not 10 <= rate <= 5000 or min(noise, drift, blinks) < 0:
        raise ValueError("rate must be from 10 to 5000 Hz, and noise, drift and blinks at least 0.")
    random = np.random.default_rng(seed)
    settings = eye.Settings(1000 / rate, noise, drift)
    rows = _directed_fixations(random) if study is None else _fixations_of(study)
    by_trial = rows.groupby(["image", "subject", "trial"], sort=False)
    columns = schema.as_columns(rows[["x", "y", "duration", "px_per_degree"]])

    def simulate(own: np.ndarray) -> tuple[Columns, Columns, Columns]:
        fixations = {name: values[own] for name, values in columns.items()}
        samples, path = _simulate_trial(fixations, settings, blinks, random)
        fixations["onset"] = path.end - fixations["duration"]
        movements = _true_movements(path, fixations["px_per_degree"][0], settings.step)
        return samples, fixations, movements

    of_trials = list(rows.groupby(by_trial.ngroup()).indices.values())
    tables = zip(*for_each(simulate, of_trials, stage="Simulating"), strict=True)
    samples, fixations, movements = map(_stacked, tables)
    trials = by_trial.head(1)[_TRIAL_COLUMNS].reset_index(drop=True)
    trials = trials.astype({"width": float, "height": float})
    recording = Recording("simulation", trials, samples, fixations.assign(eye=""))
    recording = recording._replace(movements=movements.assign(eye=""))
    gaze = as_gaze(recording, dataset="simulation", simulated=1)
    sentence = (
        f"Gaze was simulated at {rate:g} Hz, with {noise:g}° of noise, {drift:g}° of drift a second "
        f"and blinks in {blinks:.0%} of saccades (seed {seed}), which gave {schema.contents_of(gaze)}."
    )
    return gaze.assign_attrs(history=history.with_step({}, "simulate", sentence))


def _stacked(tables: Sequence[Columns]) -> pd.DataFrame:
    """Each trial's table in one, with its position as ``trial``."""
    columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    trial = np.arange(len(tables)).repeat([len(table["x"]) for table in tables])
    return pd.DataFrame(columns | {"trial": trial}, copy=False)


def _directed_fixations(random: np.random.Generator) -> pd.DataFrame:
    """One observer's 100 fixations on a grid of 7 x 5 targets, which are 2.5 degrees apart."""
    count = 100
    columns = 7
    rows = 5
    targets = columns * rows
    target = np.cumsum(random.integers(1, targets, count)) % targets  # never the same twice running
    row, column = np.divmod(target, columns)
    return pd.DataFrame(
        {
            "x": 272 + 80 * column,
            "y": 224 + 80 * row,
            "duration": 120 + random.gamma(3, 60, count),
            "image": "",
            "subject": "sim01",
            "trial": 1,
            "width": 1024.0,
            "height": 768.0,
            "px_per_degree": 32.0,
            "stimulus": "",
        }
    )


def _fixations_of(study: xr.Dataset) -> pd.DataFrame:
    study = schema.require_study(study)
    study = study.assign_coords(px_per_degree=("image", schema.px_per_degree(study)))
    rows = to_table(study, per="fixation").fillna({"duration": _UNKNOWN_DURATION})
    return rows.assign(stimulus=rows["image"].map(study["stimulus"].to_series()))


def _simulate_trial(
    fixations: Columns, settings: eye.Settings, blinks: float, random: np.random.Generator
) -> tuple[Columns, eye.Scanpath]:
    """The samples and their truth. A saccade and its oscillation lead to each fixation."""
    scale = fixations["px_per_degree"][0]
    duration = fixations["duration"]
    targets = np.column_stack([fixations["x"], fixations["y"]]) / scale
    jumps = np.diff(targets, axis=0, prepend=targets[:1])
    blinking = random.random(len(duration)) < blinks
    flight = eye.flight_time(np.hypot(*jumps.T)) + np.where(blinking, eye.BLINK, 0)
    approach = np.append(0, flight[1:] + eye.OSCILLATION)
    ends = np.cumsum(approach + duration)
    onsets = ends - duration
    open_share = np.where(blinking, _OPEN_SHARE, eye.NO_BLINK)
    open_share[0] = eye.NO_BLINK

    path = eye.Scanpath(targets, onsets - approach, flight, open_share, ends)
    time, position = eye.record(path, settings, random)
    x, y = position.T * scale
    return {"x": x, "y": y, "pupil": np.full(len(time), np.nan), "time": time}, path


def _true_movements(path: eye.Scanpath, scale: float, step: float) -> Columns:
    """The saccade or blink that leads to each fixation but the first, timed to the nearest sample."""
    launch = path.launch[1:]
    flight = path.flight[1:]
    onset = step * np.ceil(launch / step - 0.5)
    end = step * np.ceil((launch + flight) / step - 0.5)
    amplitude = np.hypot(*np.diff(path.target, axis=0).T)
    peak_velocity = _PEAK_OVER_MEAN * 1000 * amplitude / flight
    places = path.target * scale
    measures = np.column_stack([places[:-1], places[1:], amplitude, peak_velocity])
    is_blink = path.open_share[1:] != eye.NO_BLINK
    measures[is_blink] = np.nan
    movements = dict(zip(SACCADE_MEASURES, measures.T, strict=True))
    movements |= {"kind": np.where(is_blink, "blink", "saccade"), "onset": onset}
    movements["duration"] = end - onset
    return {name: values[end > onset] for name, values in movements.items()}
