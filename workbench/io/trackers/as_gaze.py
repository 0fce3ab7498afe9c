"""Pad a recording into a Dataset of gaze."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.tables.labels import as_labels
from workbench.io.trackers.recording import EVENT_COLUMNS, MOVEMENT_COLUMNS, Recording
from workbench.io.variable_names import with_own_names
from workbench.schema import ragged


def as_gaze(recording: Recording, **attrs: Any) -> xr.Dataset:
    """Samples over (trial, sample), and the tracker's fixations over (trial, event).

    Its saccades and blinks, if it lists any, are over (trial, listed_event).
    """
    trials = len(recording.trials)
    samples = _padded(recording.samples, trials, "sample")
    fixations = recording.fixations[EVENT_COLUMNS].sort_values("trial", kind="stable")
    listed = _padded(fixations, trials, "event")
    variables = samples | {f"tracker_{name}": values for name, values in listed.items()}
    if len(recording.movements):
        movements = recording.movements[MOVEMENT_COLUMNS].sort_values(["trial", "onset"])
        listed = _padded(movements, trials, "listed_event")
        variables |= {f"listed_{name}": values for name, values in listed.items()}
    gaze = xr.Dataset(variables, _trial_coords(recording.trials))
    return schema.finish(gaze, format=recording.format, **attrs)


def _padded(table: pd.DataFrame, trials: int, dim: str) -> dict[str, xr.Variable]:
    """Each column of a table that is sorted by trial, over (trial, `dim`)."""
    rows_per_trial = np.bincount(table["trial"].to_numpy(int), minlength=trials)
    variables = {}
    for name in table.columns.drop("trial"):
        values = table[name].to_numpy(object if name in ("eye", "kind") else float)
        rows = ragged.split_trials(values, rows_per_trial)
        variables[name] = schema.variable(("trial", dim), ragged.pad_trials(rows))
    return variables


def _trial_coords(trials: pd.DataFrame) -> dict[str, Any]:
    origins = trials.get("clock_origin", pd.Series(0, trials.index))
    trials = with_own_names(trials.assign(clock_origin=origins.fillna(0).astype(np.int64)))
    coords = {
        name: ("trial", column.to_numpy() if column.dtype.kind in "fi" else as_labels(column))
        for name, column in trials.items()
    }
    return coords | {"trial": np.arange(len(trials))}
