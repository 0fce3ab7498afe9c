"""The trials that an analysis can use."""

import numpy as np
import pandas as pd
import xarray as xr

from workbench.io.stimuli import PICTURE_SUFFIXES, match_names
from workbench.posner.cell_scores import cell_scores

MAX_SOAS = 20


def _require(trials: object, names: tuple[str, ...]) -> pd.DataFrame:
    if not isinstance(trials, xr.Dataset):
        raise ValueError(f"Expected the result of read_trials, but got a {type(trials).__name__}.")
    if missing := [name for name in names if name not in trials]:
        raise ValueError(
            f"The trials have no {' or '.join(missing)}. Name the column with "
            "read_trials(columns=)."
        )
    rows = pd.DataFrame(
        {name: trials[name].values for name in (*names, "soa") if name in trials}
    ).dropna()
    if rows.empty:
        raise ValueError(f"No trial is left. Excluded: {trials.attrs.get('excluded')}.")
    if "soa" in rows and rows["soa"].nunique() > MAX_SOAS:
        raise ValueError(
            f"There are {rows['soa'].nunique()} different SOAs. Name the column of planned ones "
            f"with read_trials(columns={{'soa': ...}})."
        )
    return rows


def trial_scores(
    trials: xr.Dataset, maps: xr.DataArray
) -> tuple[pd.DataFrame, xr.DataArray, np.ndarray]:
    """The usable rows, the cell scores of their images, and each row's position among those images."""
    rows = _require(trials, ("rt", "subject", "image", "soa", "cell"))
    scores = cell_scores(maps, trials.attrs.get("grid", (3, 3)))
    image, labels = pd.factorize(rows["image"])
    known = {str(label): label for label in scores["image"].values}
    names = match_names(list(map(str, labels)), known, "maps", PICTURE_SUFFIXES).values()
    return (
        rows,
        scores.sel(image=[known[n] for n in names]).transpose("image", "cell", "model", "method"),
        image,
    )
