"""Read a table with one row a fixation."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.datasets import coco, pysaliency
from workbench.io.files import name_of
from workbench.io.stimuli import match_stimuli
from workbench.io.study import build_study, check_pair, warn_of_dropped
from workbench.io.tables.columns import (
    FIXATION_SPELLINGS,
    candidates,
    roles_first,
)
from workbench.io.tables.fixations import _NUMBERS, _PER_IMAGE, _read_rows
from workbench.io.tables.numbers import as_numbers_or_labels
from workbench.io.trackers import declared
from workbench.io.trackers.as_study import as_study_rows
from workbench.io.trackers.declarations import PLAIN, identify
from workbench.io.trackers.formats import own_format, read_recording
from workbench.io.trackers.placement import onto_images

Source: TypeAlias = str | PathLike[str] | pd.DataFrame


def read_fixations(
    source: Source | Sequence[Source],
    *,
    size: tuple[int, int] | None = None,
    stimuli: str | PathLike[str] | None = None,
    px_per_degree: float | None = None,
    columns: Mapping[str, str] | None = None,
    units: str = "pixels",
    origin: str = "corner",
    y_axis: str = "down",
    screen: tuple[int, int] | None = None,
    forced_start: str = "detect",
    eye: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> xr.Dataset:
    """Read a table with one row a fixation into a study of the images that it names.

    Parameters
    ----------
    source
        A text table, an .xlsx workbook or a DataFrame; or a list of them, such as one file a
        subject. It needs columns for image, subject, x and y. Other columns are kept. Also
        pysaliency's ``fixations.hdf5``, the trackers' files that list fixations, and the JSON files
        of COCO-Search18 and COCO-Freeview.
    size
        Every image's width and height in pixels. Not needed with `stimuli`, or if the table has
        width and height columns.
    stimuli
        The folder with the pictures. If `size` is given too, they were shown at that size. For
        pysaliency, its stimuli file (by default ``stimuli.hdf5`` beside the fixations).
    px_per_degree
        Pixels per degree of visual angle.
    columns
        Names that are not recognised by themselves, such as ``{"subject": "who"}``.
    units
        ``"pixels"``, or ``"fraction"`` for coordinates from 0 to 1.
    origin
        Whether (0, 0) is a ``"corner"`` or the ``"center"``.
    y_axis
        Whether y grows ``"down"`` or ``"up"``.
    screen
        The screen's width and height, if coordinates refer to a screen on which each image was
        centred and not scaled.
    forced_start
        ``"detect"`` leaves out first fixations that share one place, such as a fixation cross.
        ``"drop"`` leaves out every trial's first fixation, and ``"keep"`` none.
    eye
        ``"left"`` or ``"right"``, in a tracker's file with both. By default the left.
    decimal
        ``"."`` or ``","``, for the rare table in which that is ambiguous.
    encoding
        The text encoding, if it is not UTF-8.

    Returns
    -------
    The study. Fixations that were left out are counted in a warning and in ``attrs["dropped_*"]``.
    """
    schema.check_choice("units", units, ("pixels", "fraction"))
    schema.check_choice("origin", origin, ("corner", "center"))
    schema.check_choice("y_axis", y_axis, ("down", "up"))
    schema.check_choice("decimal", decimal, (None, ".", ","))
    given = roles_first(columns, FIXATION_SPELLINGS)
    sources: list[Any] = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise ValueError("The list of tables is empty. Check the pattern that found them.")
    name = Path(sources[0]).name if isinstance(sources[0], str | PathLike) else "table"
    known = None
    if name.lower().endswith(pysaliency.SUFFIXES):
        paths = [Path(part).expanduser() for part in sources]
        known = pysaliency.read_images(Path(stimuli or paths[0].with_name("stimuli.hdf5")))
        sources, stimuli = [pysaliency.read_rows(path, known.index) for path in paths], None
    elif name.lower().endswith(".json"):
        sources = [coco.read_rows(Path(part).expanduser(), encoding) for part in sources]
        size = size or coco.SIZE
    reading = {"eye": eye, "decimal": decimal, "encoding": encoding}
    placing = {"screen": screen, "size": size, "stimuli": stimuli, "px_per_degree": px_per_degree}
    loaded, placed = zip(
        *(_as_table(part, given, reading, placing) for part in sources), strict=True
    )
    if all(placed):
        given, screen, px_per_degree = {}, None, None
    elif any(placed):
        raise ValueError("The list mixes trackers' files with plain tables. Read each kind apart.")
    parts = [_read_rows(table, given, decimal) for table in loaded]
    rows = pd.concat(parts, ignore_index=True)
    for column in rows.columns.difference([*_NUMBERS, "image", "subject"]):
        rows[column] = as_numbers_or_labels(rows[column], parts[0].attrs["decimal"])
    if rows.empty:
        raise ValueError("The table has a header but no fixations.")

    images = _images(rows, known, size, stimuli, px_per_degree)
    sizes = images[["width", "height"]].to_numpy(float)[images.index.get_indexer(rows["image"])]
    frame = sizes if screen is None else np.broadcast_to(check_pair("screen", screen), sizes.shape)
    position = rows[["x", "y"]].to_numpy() * (frame if units == "fraction" else 1)
    if origin == "center":
        position += frame / 2
    if y_axis == "up":
        position[:, 1] = frame[:, 1] - position[:, 1]
    rows[["x", "y"]] = position - (frame - sizes) / 2

    marks = {"simulated": 1} if {"simulated", "true_log_likelihood"} & set(rows) else {}
    if "placed_by_file" in rows and (rows.pop("placed_by_file") == 1).all():
        marks["placed_by_file"] = 1
    rows = rows.drop(columns=[*_PER_IMAGE, "simulated"], errors="ignore")
    return warn_of_dropped(build_study(rows, images, forced_start, dataset=name, **marks))


def _as_table(
    source: Source, given: dict[str, str], reading: dict[str, Any], placing: dict[str, Any]
) -> tuple[pd.DataFrame, bool]:
    """A table with one row a fixation, and whether it came from a tracker, in picture coordinates."""
    eye, decimal, encoding = reading["eye"], reading["decimal"], reading["encoding"]
    if own_format(source):
        recording = read_recording(source, {}, eye, None, decimal, None, encoding)
    else:
        table = declared.load(source, given, encoding, FIXATION_SPELLINGS)
        name = identify(list(table.columns))[0]
        # Data Viewer's report is an ordinary table with the user's variables, once it names
        # pictures.
        names_pictures = "image" in candidates(table.columns, FIXATION_SPELLINGS, given)
        if name == PLAIN or (name.endswith("Viewer fixations") and names_pictures):
            return table, False
        recording = declared.read_table(table, given, eye, decimal, None)
    fixations, trials = recording.fixations, recording.trials
    if fixations.empty:
        raise ValueError(
            f"{name_of(source)} lists no fixations. Use read_gaze and detect_fixations."
        )
    if (
        not trials.get("image", pd.Series()).fillna("").any()
    ):  # never pool what may be different pictures
        owner = trials.get("subject", name_of(source))
        trials["image"] = owner + pd.Series(trials.index + 1).map(", trial {}".format)
    placed = onto_images(recording, name_of(source), **placing)
    if placed.trials["width"].isna().any():
        raise ValueError("The images' size is unknown. Pass screen=, size= or stimuli=.")
    rows = placed.fixations
    # Both eyes' fixations would count each look twice.
    chosen = eye[0].upper() if eye else rows.groupby("trial")["eye"].transform("min")
    starts = (
        (placed.samples if len(placed.samples) else rows.rename(columns={"onset": "time"}))
        .groupby("trial")["time"]
        .min()
    )
    rows = rows[(rows["eye"] == chosen) | (rows["eye"] == "")].drop(columns="eye")
    rows, images = as_study_rows(rows.assign(trial_start=rows["trial"].map(starts)), placed.trials)
    rows = rows.assign(placed_by_file=int(placed.placed))
    return rows.join(images.drop(columns="stimulus"), "image"), True


def _images(
    rows: pd.DataFrame,
    known: pd.DataFrame | None,
    size: tuple[int, int] | None,
    stimuli: str | PathLike[str] | None,
    px_per_degree: float | None,
) -> pd.DataFrame:
    """Each image's size, scale and picture: from the arguments, or else from the table."""
    labels = schema.natural_order(rows["image"].unique())
    grouped = rows.groupby("image")[[name for name in _PER_IMAGE if name in rows]]
    images = grouped.first().reindex(labels)
    overridden = ["width", "height"] * (size is not None) + ["px_per_degree"] * bool(px_per_degree)
    varying = (
        grouped.nunique().drop(columns=overridden, errors="ignore") > 1 if images.size else None
    )
    if varying is not None and varying.any(axis=None):
        raise ValueError(
            f"The {varying.any().idxmax()} of the image {varying.any(axis=1).idxmax()!r} differs "
            "between rows. Give each image one value, or pass it as an argument."
        )
    if known is not None:
        images = known.loc[labels]
    if stimuli is not None:
        images = match_stimuli(labels, stimuli).assign(**images)
    if size is not None:
        images[["width", "height"]] = check_pair("size", size)
    if px_per_degree is not None:
        images["px_per_degree"] = px_per_degree
    if not {"width", "height"} <= set(images):
        raise ValueError(
            "The images' size is unknown. Pass size=(width, height) or stimuli=folder, or add "
            "width and height columns."
        )
    return images
