"""A tracker's own fixations."""

import numpy as np
import pandas as pd

from workbench.io.trackers.recording import EVENT_COLUMNS


def runs_as_fixations(samples: pd.DataFrame, number: np.ndarray) -> pd.DataFrame:
    """Fixations from a number at each of their samples, and NaN elsewhere."""
    groups = samples.assign(number=number).groupby(["trial", "number"], sort=False)
    table = groups.agg(
        onset=("time", "first"), end=("time", "last"), x=("x", "mean"), y=("y", "mean")
    )
    step = samples["time"].diff().median()
    return table.assign(duration=table["end"] - table["onset"] + step, eye="").reset_index()[
        EVENT_COLUMNS
    ]
