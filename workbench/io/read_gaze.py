"""From trackers' files to gaze in image coordinates."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.files import name_of
from workbench.io.tables.columns import GAZE_SPELLINGS, roles_first
from workbench.io.trackers import formats, placement
from workbench.io.trackers.as_gaze import as_gaze
from workbench.io.trackers.recording import ReadOptions, Recording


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
        Screen pixels per degree of visual angle. EyeLink and BIDS files state it.
    screen
        The screen's width and height in pixels, if the file does not state them.
    screen_cm, distance_cm
        The screen's width and the viewing distance in cm, which together replace `px_per_degree`.
    size, stimuli
        The pictures' width and height in pixels, or their folder. A picture is taken to be centred
        on the screen and unscaled, unless the file says otherwise. Without either, it fills the
        screen.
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

    Examples
    --------
    An 800 x 600 picture in the middle of the screen, and a sample that the tracker lost:

    >>> import pandas as pd
    >>> table = pd.DataFrame({"time [s]": [0, 0.004, 0.008], "x": [512, 0, 515], "y": [384, 0, 380]})
    >>> gaze = wb.read_gaze(table, screen=(1024, 768), size=(800, 600), px_per_degree=35)
    >>> wb.to_table(gaze)[["time", "x", "y"]]
       time      x      y
    0   0.0  400.0  300.0
    1   4.0    NaN    NaN
    2   8.0  403.0  296.0
    """
    schema.check_choice("units", units, ("pixels", "fraction"))
    options = ReadOptions(
        columns=roles_first(columns, GAZE_SPELLINGS),
        eye=eye,
        start_message=start_message,
        time_unit=time_unit,
        decimal=decimal,
        encoding=encoding,
    )
    options.check()
    recordings = []
    for part in _list_sources(source):
        name = name_of(part)
        recording = formats.read_recording(part, options)
        if recording.samples.empty:
            raise ValueError(f"{name} holds no samples. If it lists fixations, use read_fixations.")
        if units == "fraction":
            recording = recording._replace(fraction=True)
        if images is not None:
            recording = _with_images(recording, images)
        measured = _from_geometry(screen or recording.screen, screen_cm, distance_cm)
        display = placement.Display(screen, size, stimuli, measured or px_per_degree)
        recordings.append(placement.onto_images(recording, name, display))
    return as_gaze(recordings)


def _list_sources(source: Any) -> list[Any]:
    if isinstance(source, str | PathLike) and Path(source).expanduser().is_dir():
        source = formats.recordings_in(source)
    if not isinstance(source, list | tuple):
        return [source]
    if not source:
        raise ValueError("The list of recordings is empty. Check the pattern that found them.")
    return list(source)


def _with_images(recording: Recording, images: Mapping[str, str]) -> Recording:
    """Name each trial's picture by its label or, if trials have none, by its position."""
    trials = recording.trials
    labels = trials["label"] if "label" in trials else pd.Series(trials.index.astype(str))
    names = labels.map({str(label): name for label, name in images.items()})
    return recording._replace(trials=trials.assign(image=names))


def _from_geometry(
    screen: tuple[float, float] | None, screen_cm: float | None, distance_cm: float | None
) -> float | None:
    """Screen pixels per degree, if the user has measured the set-up."""
    if screen_cm is None and distance_cm is None:
        return None
    if not (screen and screen_cm and distance_cm):
        raise ValueError(
            "Degrees from the geometry need screen, screen_cm and distance_cm together."
        )
    return placement.px_per_degree(screen[0], screen_cm, distance_cm)
