"""Eye tracking in the Brain Imaging Data Structure."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.io.files import read_json, read_text
from workbench.io.tables.columns import (
    MILLISECONDS,
)
from workbench.io.tables.numbers import as_numbers
from workbench.io.trackers.declared import read_table
from workbench.io.trackers.fixations import runs_as_fixations
from workbench.io.trackers.recording import Recording, px_per_degree


def read_bids(path: Path, encoding: str) -> Recording:
    """A headerless ``*_physio.tsv.gz``, with its sidecar, its ``physioevents`` and the screen's size."""

    def beside(file: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
        sidecar = file.with_name(file.name.split(".")[0] + ".json")
        described = read_json(sidecar, encoding)
        if not isinstance(described, dict) or "Columns" not in described:
            raise ValueError(f"{sidecar.name} does not list the Columns of {file.name}. Add them.")
        lines = [line.split("\t") for line in read_text(file, encoding).splitlines() if line]
        return pd.DataFrame(lines, columns=described["Columns"], dtype=object), described

    table, described = beside(path)
    unit = described.get("timestamp", {}).get("Units", "")
    if "timestamp" not in table:
        table["timestamp"], unit = np.arange(len(table)) / described["SamplingFrequency"], "s"
    recording = read_table(table, {}, None, ".", unit)
    if subject := re.search(r"sub-([^_]+)", path.name):
        recording.trials["subject"] = subject[1]
    if (file := path.with_name(path.name.replace("_physio.", "_physioevents."))).exists():
        events, about = beside(file)
        events = events[events["trial_type"] == "fixation"]
        onset = as_numbers(events["onset"], ".") * (
            MILLISECONDS.get(unit, 1) if about.get("OnsetSource") == "timestamp" else np.nan
        )
        time, number = recording.samples["time"].to_numpy(), np.full(len(recording.samples), np.nan)
        for n, (start, seconds) in enumerate(
            zip(onset, as_numbers(events["duration"], "."), strict=True)
        ):
            number[slice(*np.searchsorted(time, [start, start + 1000 * seconds]))] = n
        recording = recording._replace(fixations=runs_as_fixations(recording.samples, number))
    task = path.with_name(re.sub(r"(_recording-[^_]+)?_physio\..*", "_events.json", path.name))
    shown = read_json(task, encoding).get("StimulusPresentation", {}) if task.exists() else {}
    if all(
        isinstance(shown.get(key), list | float | int)
        for key in ("ScreenResolution", "ScreenSize", "ScreenDistance")
    ):
        recording.trials["px_per_degree"] = px_per_degree(
            shown["ScreenResolution"][0],
            shown["ScreenSize"][0],
            np.ravel(shown["ScreenDistance"])[-1],
        )
    return recording._replace(format="BIDS", screen=shown.get("ScreenResolution"))
