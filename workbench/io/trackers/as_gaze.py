"""Pad a recording into a Dataset of gaze."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io import runs
from workbench.io.tables.labels import as_labels
from workbench.io.trackers.recording import EVENT_COLUMNS, MOVEMENT_COLUMNS, Recording
from workbench.io.variable_names import with_own_names
from workbench.runtime.for_each import for_each
from workbench.schema import ragged


def as_gaze(recording: Recording, **attrs: Any) -> xr.Dataset:
    """Samples over (trial, sample), and the tracker's fixations over (trial, event).

    Its saccades and blinks, if it lists any, are over (trial, listed_event).
    """
    trials = len(recording.trials)
    samples = _padded(recording.samples, list(recording.samples), trials, "sample")
    listed = _padded(recording.fixations, EVENT_COLUMNS, trials, "event")
    variables = samples | {f"tracker_{name}": values for name, values in listed.items()}
    if len(recording.movements):
        movements = recording.movements.sort_values("onset", kind="stable")
        listed = _padded(movements, MOVEMENT_COLUMNS, trials, "listed_event")
        variables |= {f"listed_{name}": values for name, values in listed.items()}
    gaze = xr.Dataset(variables, _trial_coords(recording.trials))
    return schema.finish(gaze, format=recording.format, **attrs)


def _padded(table: pd.DataFrame, names: list[str], trials: int, dim: str) -> dict[str, xr.Variable]:
    """These columns over (trial, `dim`), with each trial's rows in the table's order."""
    trial = table["trial"].to_numpy(int)
    by_trial = runs.in_order(trial)
    rows_per_trial = np.diff(np.searchsorted(trial[by_trial], np.arange(trials + 1)))

    def padded(name: str) -> xr.Variable:
        values = table[name].to_numpy(object if name in ("eye", "kind") else float)[by_trial]
        rows = ragged.split_trials(values, rows_per_trial)
        return schema.variable(("trial", dim), ragged.pad_trials(rows))

    names = [name for name in names if name != "trial"]
    return dict(zip(names, for_each(padded, names, stage="Arranging"), strict=True))


def _trial_coords(trials: pd.DataFrame) -> dict[str, Any]:
    origins = trials.get("clock_origin", pd.Series(0, trials.index))
    trials = with_own_names(trials.assign(clock_origin=origins.fillna(0).astype(np.int64)))
    coords = {name: schema.variable("trial", _values(column)) for name, column in trials.items()}
    return coords | {"trial": np.arange(len(trials))}


def _values(column: pd.Series) -> np.ndarray:
    return column.to_numpy(copy=True) if column.dtype.kind in "fi" else as_labels(column)
