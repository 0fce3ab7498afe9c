"""The labelled recordings of Andersson et al. (2017)."""

from pathlib import Path

import pandas as pd
from scipy.io import loadmat

from workbench.io.trackers.declared import read_table
from workbench.io.trackers.fixations import runs_as_fixations
from workbench.io.trackers.recording import Recording, px_per_degree


def read_lund(path: Path) -> Recording:
    """A recording of Andersson et al. (2017). Its coder's fixations stand in for the tracker's."""
    try:
        data = loadmat(path, simplify_cells=True)["ETdata"]
        table = pd.DataFrame(data["pos"], columns=["time", "pupil", "_", "x", "y", "label"])
    except Exception as error:  # the MAT parser has many errors of its own
        raise ValueError(
            f"{path.name} has no ETdata, as Lund's files do. Export time, x and y as a table."
        ) from error
    table = (
        table[table["time"] > 0]
        if table["time"].notna().any()
        else table.assign(time=table.index * 1e6 / data["sampFreq"])
    )
    recording = read_table(table.drop(columns="label"), {}, None, ".", "us")
    recording.trials["subject"] = path.stem.split("_")[0]
    recording.trials["px_per_degree"] = px_per_degree(
        data["screenRes"][0], data["screenDim"][0], data["viewDist"]
    )
    number = (table["label"].diff() != 0).cumsum().where(table["label"] == 1).to_numpy()
    fixations = runs_as_fixations(recording.samples, number)
    return recording._replace(format="Lund", fixations=fixations, screen=tuple(data["screenRes"]))
