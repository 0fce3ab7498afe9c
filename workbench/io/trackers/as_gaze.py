"""Recordings as gaze."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.study import MAX_SLOTS
from workbench.io.tables.labels import as_labels
from workbench.io.trackers.recording import Recording


def as_gaze(recordings: Sequence[Recording], **attrs: Any) -> xr.Dataset:
    """Pad recordings into one Dataset."""
    trials = pd.concat([recording.trials for recording in recordings], ignore_index=True)
    trials["clock_origin"] = (
        trials.get("clock_origin", pd.Series(0, trials.index)).fillna(0).astype(np.int64)
    )
    offsets = np.cumsum([0, *(len(recording.trials) for recording in recordings)])
    variables = {}
    for part, dim, prefix in (("samples", "sample", ""), ("fixations", "event", "tracker_")):
        pieces = [getattr(recording, part) for recording in recordings]
        trial = np.concatenate(
            [rows["trial"].to_numpy(int) + n for rows, n in zip(pieces, offsets, strict=False)]
        )
        counts = np.bincount(trial, minlength=len(trials))
        if len(trials) * counts.max() > MAX_SLOTS:
            raise ValueError(
                f"Trials times the longest trial's samples is over {MAX_SLOTS:,}. Read fewer "
                "files at once."
            )
        filled = np.arange(max(counts.max(), 1)) < counts[:, None]
        for name in pieces[0].columns.drop("trial"):
            kind, blank = (object, "") if name == "eye" else (float, np.nan)
            values = np.full(filled.shape, blank, kind)
            values[filled] = np.concatenate([rows[name].to_numpy(kind) for rows in pieces])
            variables[prefix + name] = xr.Variable(("trial", dim), values, fastpath=True)
    coords = {
        name: (
            "trial",
            column.to_numpy() if column.dtype.kind in "fi" else as_labels(column),
        )
        for name, column in trials.items()
    }
    gaze = xr.Dataset(variables, coords | {"trial": np.arange(len(trials))})
    if all(recording.placed for recording in recordings):
        attrs["placed_by_file"] = 1
    return schema.finish(gaze, format=recordings[0].format, **attrs)
