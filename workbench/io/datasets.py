"""Turn the catalogue's published files into studies."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.io import loadmat

from workbench import schema
from workbench.io import catalogue
from workbench.io.study import build_study, natural_order
from workbench.simulation.observers import simulate_study


def load_dataset(name: str, *, forced_start: str | None = None) -> xr.Dataset:
    """Load a study from the catalogue, downloading its fixations on first use.

    Parameters
    ----------
    name
        One of `list_datasets()`. ``"demo"`` is simulated, and needs no download.
    forced_start
        As in `read_fixations`. The default follows the dataset's procedure.

    Notes
    -----
    A picture is downloaded only when something needs its pixels.
    """
    schema.check_choice("The dataset", name, catalogue.entries())
    entry = catalogue.entries()[name]
    credit = {"dataset": name, "citation": entry["citation"], "licence": entry["licence"]}
    if name == "demo":
        return simulate_study().assign_attrs(credit)

    rows = _READERS[entry["reader"]](*(catalogue.fetch(name, file) for file in entry["files"]))
    rows[["x", "y"]] -= entry.get("first_pixel", 0)
    per_image = [column for column in ("width", "height") if column in rows]
    images = rows.groupby("image")[per_image].first().loc[natural_order(rows["image"].unique())]
    if "size" in entry:
        images[["width", "height"]] = entry["size"]
    images["px_per_degree"] = entry.get("px_per_degree")
    if "stimuli" in entry:
        images["stimulus"] = catalogue.location(name, entry["stimuli"]) + images.index
    rule = forced_start or entry["forced_start"]
    return build_study(rows.drop(columns=per_image), images, rule, **credit)


def stack_scanpaths(scanpaths: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """One row a fixation, from one dictionary a trial. Scalars repeat along the trial's arrays."""
    scanpaths = list(scanpaths)
    lengths = [np.size(scanpath["x"]) for scanpath in scanpaths]

    def column(name: str) -> np.ndarray:
        values = [scanpath[name] for scanpath in scanpaths]
        if isinstance(values[0], str):
            return np.repeat(np.array(values, dtype=object), lengths)
        if all(np.ndim(value) == 0 for value in values):
            return np.repeat(np.array(values, dtype=float), lengths)
        return np.concatenate([np.ravel(value) for value in values], dtype=float)

    return pd.DataFrame({name: column(name) for name in scanpaths[0]})


def _read_osie(path: Path) -> pd.DataFrame:
    return stack_scanpaths(
        {
            "image": image["img"],
            "subject": f"{number:02d}",
            "x": viewing["fix_x"],
            "y": viewing["fix_y"],
            "duration": viewing["fix_duration"],
        }
        for image in loadmat(path, simplify_cells=True)["fixations"]
        for number, viewing in enumerate(image["subjects"], start=1)
    )


_READERS: dict[str, Callable[..., pd.DataFrame]] = {"osie": _read_osie}
