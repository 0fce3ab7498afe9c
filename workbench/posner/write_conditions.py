"""Trial lists as files for PsychoPy and OpenSesame."""

import re
from collections.abc import Iterable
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
from workbench.runtime.for_each import for_each

# Builder calls its first routine `trial` and an image component `image`. Both programs can run as
# JavaScript, which reserves `catch`. `read_trials` knows these names, and prefers `image_` to
# `image_file`.
_COLUMN_NAMES = {
    "list": "list_number",
    "trial": "trial_number",
    "image": "image_",
    "catch": "is_catch",
}
_PSYCHOPY_SCREEN = (1.6, 1.0)  # in `height` units; it fits 16:10 and wider screens
_OPENSESAME_SCREEN = (1024, 768)  # its default, in pixels
# Text that either program evaluates as code, or takes for a number, a flag or a missing value.
_NOT_KEPT_AS_TEXT = re.compile(
    r"\[.*\]|.*(\[=?\w+\]|\[=|\{|\\n).*"
    r"|(?![1-9]\d{0,14}$|0$)[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?"
    r"|true|false|none|null|n/?a|nan|inf",
    re.IGNORECASE,
)


def write_conditions(
    design: xr.Dataset, study: xr.Dataset, folder: str | PathLike[str], *, program: str = "psychopy"
) -> None:
    """Write one conditions file a list, and the pictures, into a new folder.

    In the files, ``image_file`` is the picture and ``image_`` its name in the study. ``probe_x``
    and ``probe_y`` count from its centre. ``soa`` and ``interval`` are in ms. Run the rows in
    their order and log every column, and `read_trials` needs no help.

    Parameters
    ----------
    design
        From `design`.
    study
        The one that it was made for, with the pictures.
    folder
        A new or empty one.
    program
        For ``"psychopy"``, positions are in its ``height`` units and count upwards. Give the picture
        the size ``image_width`` by ``image_height``. The times are also given in seconds. For
        ``"opensesame"``, positions are in pixels and count downwards, and a picture is shrunk if it
        does not fit 1024 x 768.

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
    _check_names(rows["image"].unique())
    grid = design.attrs["grid"]

    largest = _OPENSESAME_SCREEN if program == "opensesame" else None
    pictures = _write_pictures(study, rows["image"].unique(), folder, largest).loc[rows["image"]]
    sizes = pictures[["width", "height"]].to_numpy()
    # Fractions of the picture, right of and below its centre.
    offsets = cell_centres(grid)[rows["cell"]] - 0.5
    offsets[rows["catch"] == 1] = 0

    rows["image_file"] = pictures["file"].to_numpy()
    if program == "psychopy":
        sizes = sizes * np.min(_PSYCHOPY_SCREEN / sizes, axis=1, keepdims=True)
        rows[["image_width", "image_height"]] = _rounded(sizes, 4)
        rows[["probe_x", "probe_y"]] = _rounded(offsets * sizes * (1, -1), 4)
        rows[["soa_in_s", "interval_in_s"]] = rows[["soa", "interval"]] / 1000
    else:
        rows[["probe_x", "probe_y"]] = _rounded(offsets * sizes, 1)
    rows[["grid_rows", "grid_columns"]] = grid
    for number, own in rows.groupby("list"):
        write_table(own.rename(columns=_COLUMN_NAMES), folder / f"list-{number:02d}.csv")


def _check_names(images: Iterable[str]) -> None:
    for image in images:
        if _NOT_KEPT_AS_TEXT.fullmatch(str(image)):
            raise ValueError(
                f"PsychoPy and OpenSesame would take the image name {image!r} for a number or for "
                "code, and log something else. Give the images names such as '007.jpg', without "
                "brackets or braces, with study.assign_coords(image=[...])."
            )


def _write_pictures(
    study: xr.Dataset, images: Iterable[str], folder: Path, largest: tuple[int, int] | None
) -> pd.DataFrame:
    """Save the pictures, no larger than `largest`. Gives each one's file, width and height."""

    def write(image: str, name: str) -> tuple[str, int, int]:
        picture = Image.fromarray(stimulus(study, image).values)
        picture.thumbnail(largest or picture.size)
        file = f"images/{name.replace(' ', '%20')}.png"
        # Only now, so that a study without pictures leaves no folder behind.
        (folder / "images").mkdir(parents=True, exist_ok=True)
        picture.save(folder / file, compress_level=1)
        return file, *picture.size

    names = portable_names(images)
    written = for_each(write, list(names), list(names.values()), stage="Writing pictures")
    return pd.DataFrame(written, list(names), ["file", "width", "height"])


def _rounded(values: np.ndarray, decimals: int) -> np.ndarray:
    return values.round(decimals) + 0.0  # adding 0 turns -0.0 into 0.0
