"""From trackers' files to gaze in image coordinates."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.files import name_of
from workbench.io.stimuli import list_files
from workbench.io.tables.columns import GAZE_SPELLINGS, MILLISECONDS, roles_first
from workbench.io.trackers.as_gaze import as_gaze
from workbench.io.trackers.as_study import as_study_rows as as_study_rows
from workbench.io.trackers.formats import SUFFIXES, read_recording
from workbench.io.trackers.formats import own_format as own_format
from workbench.io.trackers.placement import onto_images
from workbench.io.trackers.recording import px_per_degree as mean_px_per_degree


def read_gaze(
    source: Any,
    *,
    px_per_degree: float | None = None,
    screen: tuple[int, int] | None = None,
    screen_cm: float | None = None,
    distance_cm: float | None = None,
    size: tuple[int, int] | None = None,
    stimuli: str | PathLike[str] | None = None,
    images: Mapping[str, str] | None = None,
    eye: str | None = None,
    start_message: str | None = None,
    columns: Mapping[str, str] | None = None,
    units: str = "pixels",
    time_unit: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> xr.Dataset:
    """Read raw gaze from a tracker's export, or from a table of time, x and y.

    Parameters
    ----------
    source
        A file or DataFrame, a list of them, or a folder. The format is recognised. Without a
        subject in it, a file's name is the subject.
    px_per_degree
        Screen pixels per degree. Or give the screen's width `screen_cm` and the viewing
        `distance_cm`. EyeLink and BIDS files state it.
    screen
        The screen's width and height in pixels, if the file does not state them.
    size, stimuli
        The pictures' size, or their folder. A picture is taken to be centred on the screen and
        unscaled, unless the file says otherwise. Without either, it fills the screen.
    images
        Each trial's picture by the trial's label, if the file does not name it.
    eye
        ``"left"`` or ``"right"``. By default two eyes are averaged.
    start_message
        In an ASC file, the message at which the picture appears, such as ``"SYNCTIME"``.
    columns, units, decimal, encoding
        As in `read_fixations`.
    time_unit
        ``"s"``, ``"ms"``, ``"us"`` or ``"ns"``. By default the header or the sampling rate shows
        it.

    Returns
    -------
    ``time`` (ms), ``x``, ``y`` and ``pupil`` over (trial, sample), with NaN for lost samples, and
    the tracker's own fixations as ``tracker_*`` over (trial, event). Coordinates are the picture's.
    """
    schema.check_choice("time_unit", time_unit, (None, *MILLISECONDS))
    schema.check_choice("units", units, ("pixels", "fraction"))
    given = roles_first(columns, GAZE_SPELLINGS)
    if isinstance(source, str | PathLike) and Path(source).expanduser().is_dir():
        source = [
            path for path in list_files(source, SUFFIXES).values() if "events." not in path.name
        ]
    parts = []
    for part in source if isinstance(source, list | tuple) else [source]:
        recording = read_recording(part, given, eye, start_message, decimal, time_unit, encoding)
        if recording.samples.empty:
            raise ValueError(
                f"{name_of(part)} holds no samples. If it lists fixations, use read_fixations."
            )
        recording = recording._replace(fraction=recording.fraction or units == "fraction")
        if (screen_cm is None) != (distance_cm is None) or (
            screen_cm and not (screen or recording.screen)
        ):
            raise ValueError(
                "Degrees from the geometry need screen, screen_cm and distance_cm together."
            )
        scale = px_per_degree
        if screen_cm and distance_cm:
            scale = mean_px_per_degree(
                (screen or recording.screen or (0, 0))[0], screen_cm, distance_cm
            )
        if images is not None:
            labels = recording.trials.get("label", pd.Series(recording.trials.index.astype(str)))
            recording.trials["image"] = labels.map({str(key): name for key, name in images.items()})
        parts.append(onto_images(recording, name_of(part), screen, size, stimuli, scale))
    if not parts:
        raise ValueError("The list of recordings is empty. Check the pattern that found them.")
    return as_gaze(parts)
