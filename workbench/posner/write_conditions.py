"""Trial lists as files for PsychoPy and OpenSesame."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from PIL import Image

from workbench import schema
from workbench.io.export import write_table
from workbench.io.filenames import is_clutter, portable_names
from workbench.io.pixels import stimulus
from workbench.posner.design import trial_rows
from workbench.posner.grid import cell_centres


def write_conditions(
    design: xr.Dataset, study: xr.Dataset, folder: str | PathLike[str], *, program: str = "psychopy"
) -> None:
    """Write one conditions file a list, and the pictures, into a new folder.

    In the files, ``image_file`` is the picture. ``probe_x`` and ``probe_y`` count from its centre
    in its pixels. ``soa`` and ``interval`` are in ms. Log every column, and `read_trials` needs no
    help.

    Parameters
    ----------
    design
        From `design`.
    study
        The one that it was made for, with the pictures.
    folder
        A new or empty one.
    program
        For ``"psychopy"``, ``probe_y`` counts upwards and the times are also given in seconds. For
        ``"opensesame"`` it counts downwards.

    Examples
    --------
    >>> import os
    >>> study = wb.simulate_study(3, 2, size=(90, 60))
    >>> wb.posner.write_conditions(wb.posner.design(study, subjects=2), study, "conditions")
    >>> sorted(os.listdir("conditions"))
    ['images', 'list-01.csv', 'list-02.csv']
    """
    schema.check_choice("program", program, ("psychopy", "opensesame"))
    folder = Path(folder).expanduser()
    if folder.exists() and not all(is_clutter(entry.name) for entry in folder.iterdir()):
        raise ValueError(f"{folder} is not empty. Choose a new folder.")
    rows = trial_rows(design)
    offsets = _probe_offsets(rows, study, design.attrs["grid"])
    if program == "psychopy":
        offsets[:, 1] *= -1
    rows[["probe_x", "probe_y"]] = offsets.round(1) + 0.0  # adding 0 turns -0.0 into 0.0
    rows[["grid_rows", "grid_columns"]] = design.attrs["grid"]
    if program == "psychopy":
        rows[["soa_in_s", "interval_in_s"]] = rows[["soa", "interval"]] / 1000
    names = portable_names(rows["image"].unique())
    rows["image_file"] = "images/" + rows["image"].map(names).str.replace(" ", "%20") + ".png"
    (folder / "images").mkdir(parents=True)
    for label, file in rows[["image", "image_file"]].drop_duplicates().values:
        Image.fromarray(stimulus(study, label).values).save(folder / file, compress_level=1)
    for number, own in rows.groupby("list"):
        write_table(own.rename(columns={"list": "list_number"}), folder / f"list-{number:02d}.csv")


def _probe_offsets(rows: pd.DataFrame, study: xr.Dataset, grid: tuple[int, int]) -> np.ndarray:
    """Each probe's pixels right of and below its picture's centre; 0 on a catch trial."""
    sizes = schema.image_sizes(study.sel(image=rows["image"].to_numpy(object)))
    offsets = (cell_centres(grid)[rows["cell"]] - 0.5) * sizes
    offsets[rows["catch"] == 1] = 0
    return offsets
