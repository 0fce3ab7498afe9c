"""From trackers' files to gaze in image coordinates."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import xarray as xr

from workbench import schema
from workbench.io.tables.columns import GAZE_SPELLINGS
from workbench.io.trackers import formats
from workbench.io.trackers.as_gaze import as_gaze
from workbench.io.trackers.reading import read_all
from workbench.io.trackers.recording import checked_options
from workbench.runtime import progress
from workbench.schema import history


def read_gaze(
    source: Any,
    *,
    size: tuple[int, int] | None = None,
    stimuli: str | PathLike[str] | None = None,
    screen: tuple[int, int] | None = None,
    scaling: str | float | None = None,
    px_per_degree: float | None = None,
    screen_cm: float | None = None,
    distance_cm: float | None = None,
    units: str | None = None,
    origin: str | None = None,
    y_axis: str = "down",
    time_unit: str | None = None,
    columns: Mapping[str, str] | None = None,
    eye: str | None = None,
    start_message: str | None = None,
    end_message: str | None = None,
    images: Mapping[Any, str] | None = None,
    subject_from: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> xr.Dataset:
    """Read raw gaze from a tracker's export, or from a table of time, x and y.

    What the files or your options say is used. What had to be assumed is in `report`, and anything
    else is an error that names the option to give.

    Parameters
    ----------
    source
        A file or DataFrame, a list of them, or a folder. The format is recognised.
    size, stimuli
        The pictures' width and height in pixels, or their folder. If both are given, they were
        shown at that size. Without either, each image is the whole screen.
    screen
        The screen's width and height in pixels, if positions refer to it and the file does not say.
    scaling
        How the pictures were put in the middle of that screen: ``"fit"`` (as large as it allows),
        ``"stretch"`` (over all of it), a factor, or ``"none"``. By default as the file says, or
        else unscaled.
    px_per_degree
        Screen pixels per degree of visual angle. EyeLink and BIDS files state it.
    screen_cm, distance_cm
        The screen's width and the viewing distance in cm, which together replace `px_per_degree`.
    units
        ``"pixels"``, ``"fraction"`` (0 to 1), ``"percent"`` or ``"degrees"``, if the header does
        not say. By default pixels.
    origin, y_axis
        Whether (0, 0) is a ``"corner"`` (the default) or the ``"center"``, and whether y grows
        ``"down"`` or ``"up"``.
    time_unit
        ``"s"``, ``"ms"``, ``"us"``, ``"100ns"`` or ``"ns"``. By default the header or the data
        shows it.
    columns
        Names that are not recognised by themselves, such as ``{"subject": "who"}``. In an ASC file
        they are trial variables, as in ``{"image": "scene_file"}``, and in BIDS columns of events.tsv.
    eye
        ``"left"`` or ``"right"``. By default two eyes' samples are averaged.
    start_message, end_message
        The messages at which a picture appears and goes, such as ``"SYNCTIME"`` and
        ``"blank_screen"``.
    images
        Each trial's picture by the trial's label, if the file does not name it.
    subject_from
        Where a path names its participant: ``"file"``, ``"folder"``, or a regular expression with a
        group, such as ``"(p[0-9]+)_"``. By default the data does, or else whichever of the file and
        the folder differs between the files.
    decimal
        ``"."`` or ``","``, for the rare table in which that is ambiguous.
    encoding
        The text encoding, if it is not UTF-8.

    Returns
    -------
    ``time`` (ms on the file's clock), ``x``, ``y`` and ``pupil`` over (trial, sample), with NaN for
    lost samples, and the tracker's own fixations as ``tracker_*`` over (trial, event). Its saccades
    and blinks, if any, are ``listed_*``. Coordinates are the picture's. Each trial has its
    ``subject``, ``image``, ``trial_start``, ``trial_end`` and variables.
    The time before and after a picture is kept as trials whose ``image`` is "".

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
    options = checked_options(locals(), GAZE_SPELLINGS)
    notes = options.notes
    with progress.reporting():  # one bar for all the stages
        recording = read_all(source, formats.with_samples, options)
        origin_of_data = notes.attrs.pop("origin")
        gaze = as_gaze(recording, **notes.attrs)
    sentences = [
        f"Gaze was read from {origin_of_data}.",
        *notes.sentences(),
        history.degrees_sentence(schema.degrees_note(gaze)),
        _summary(gaze, len(recording.samples)),
    ]
    notes.warn()
    return gaze.assign_attrs(history=history.with_step({}, "read", *sentences))


def _summary(gaze: xr.Dataset, samples: int) -> str:
    """The history's last sentence, for gaze that has so many samples in all."""
    contents = schema.contents_of(gaze)
    if contents and (others := samples - contents.points):
        without = history.counted(others, "sample")
        return f"Setting aside {without} while no picture was shown left {contents}."
    return f"Reading left {contents}."
