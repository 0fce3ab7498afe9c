"""Pad recordings into one Dataset of gaze."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.study import MAX_SLOTS
from workbench.io.tables.labels import as_labels, as_subjects
from workbench.io.trackers.recording import Recording


def as_gaze(recordings: Sequence[Recording], **attrs: Any) -> xr.Dataset:
    """Samples over (trial, sample), and the tracker's fixations over (trial, event)."""
    trial_counts = [len(recording.trials) for recording in recordings]
    samples = _padded([recording.samples for recording in recordings], trial_counts, "sample")
    fixations = _padded([recording.fixations for recording in recordings], trial_counts, "event")
    variables = samples | {f"tracker_{name}": values for name, values in fixations.items()}
    gaze = xr.Dataset(variables, _trial_coords(recordings))
    if all(recording.placed_by_file for recording in recordings):
        attrs["placed_by_file"] = 1
    return schema.finish(gaze, format=recordings[0].format, **attrs)


def _padded(
    tables: Sequence[pd.DataFrame], trial_counts: Sequence[int], dim: str
) -> dict[str, xr.Variable]:
    """Each column of the recordings' tables, over (trial, `dim`)."""
    rows_per_trial = np.concatenate(
        [
            np.bincount(table["trial"].to_numpy(int), minlength=count)
            for table, count in zip(tables, trial_counts, strict=True)
        ]
    )
    longest = max(rows_per_trial.max(), 1)
    if len(rows_per_trial) * longest > MAX_SLOTS:
        raise ValueError(
            f"Trials times the longest trial's samples is over {MAX_SLOTS:,}. Read fewer "
            "files at once."
        )
    is_filled = np.arange(longest) < rows_per_trial[:, None]
    variables = {}
    for name in tables[0].columns.drop("trial"):
        blank = np.array("", object) if name == "eye" else np.array(np.nan)
        values = np.full(is_filled.shape, blank)
        values[is_filled] = np.concatenate([table[name].to_numpy(values.dtype) for table in tables])
        variables[name] = xr.Variable(("trial", dim), values, fastpath=True)
    return variables


def _trial_coords(recordings: Sequence[Recording]) -> dict[str, Any]:
    trials = pd.concat([recording.trials for recording in recordings], ignore_index=True)
    if "clock_origin" not in trials:
        trials["clock_origin"] = 0
    trials["clock_origin"] = trials["clock_origin"].fillna(0).astype(np.int64)
    coords = {}
    for name, column in trials.items():
        if column.dtype.kind in "fi":
            values = column.to_numpy()
        elif name == "subject":  # two files may spell one person differently
            values = as_subjects(column)
        else:
            values = as_labels(column)
        coords[name] = ("trial", values)
    return coords | {"trial": np.arange(len(trials))}
