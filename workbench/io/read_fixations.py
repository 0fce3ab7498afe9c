"""Read a table with one row a fixation."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import xarray as xr

from workbench import schema
from workbench.io.aligned_tables import with_alignment
from workbench.io.study import warn_of_dropped
from workbench.io.tables.columns import FIXATION_SPELLINGS, FURTHER_SPELLINGS
from workbench.io.tables.labels import coded_labels
from workbench.io.trackers import formats
from workbench.io.trackers.as_study import as_study, on_trial_clocks
from workbench.io.trackers.eyes import EYES_AVERAGED, of_one_eye
from workbench.io.trackers.reading import read_all
from workbench.io.trackers.recording import checked_options
from workbench.io.variable_names import with_own_names
from workbench.schema import history


def read_fixations(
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
    forced_start: str = "detect",
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> xr.Dataset:
    r"""Read a table with one row a fixation, or a tracker's own fixations, into a study.

    Parameters
    ----------
    source
        A text table, an .xlsx workbook or a DataFrame; a list of them; or a folder. It needs columns
        for image, x and y, and for the subject unless each has a file or folder of their own. Other
        columns are kept. Also the trackers' files that list fixations, pysaliency's
        ``fixations.hdf5``, and the JSON files of COCO-Search18 and COCO-Freeview.
    size, stimuli
        The pictures' width and height in pixels, or their folder, unless the table has width and
        height columns. If both are given, they were shown at that size. For pysaliency, `stimuli` is
        its stimuli file (by default ``stimuli.hdf5`` beside the fixations).
    screen, scaling
        The screen's width and height in pixels, if positions refer to it, and how the pictures were
        scaled on it, as in `read_gaze`.
    px_per_degree, screen_cm, distance_cm
        Pixels per degree of visual angle, or the geometry that gives them, as in `read_gaze`.
    units, origin, y_axis
        For positions that are not pixels from the top left corner, as in `read_gaze`.
    time_unit
        For times whose header has no unit, as in `read_gaze`.
    columns
        Names that are not recognised by themselves, such as ``{"subject": "who"}``.
    eye
        ``"left"`` or ``"right"``, in a file with both. By default the left.
    start_message, end_message, images, subject_from
        When each picture was shown, which it was, and who saw it, as in `read_gaze`.
    forced_start
        ``"detect"`` leaves out first fixations that share one place, such as a fixation cross.
        ``"drop"`` leaves out every trial's first fixation, and ``"keep"`` none.
    decimal, encoding
        ``"."`` or ``","`` where that is ambiguous, and the text encoding if it is not UTF-8.

    Returns
    -------
    The study, whose onsets count from each trial's start. Fixations that were left out are counted
    in a warning and in ``attrs["dropped_*"]``. `report` gives those counts and every assumption.
    The table of an aligned study gives an aligned study again.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("looks.csv").write_text(
    ...     "Picture;Participant;Fix X;Fix Y;Duration [s]\n"
    ...     "cat.jpg;01;410,5;280;0,25\n"
    ...     "cat.jpg;02;120;95,5;0,31\n"
    ... )
    >>> study = wb.read_fixations("looks.csv", size=(800, 600), px_per_degree=24)
    >>> wb.to_table(study)[["image", "subject", "x", "y", "duration"]]
         image subject      x      y  duration
    0  cat.jpg      01  410.5  280.0     250.0
    1  cat.jpg      02  120.0   95.5     310.0
    """
    options = checked_options(locals(), {**FIXATION_SPELLINGS, **FURTHER_SPELLINGS})
    schema.check_choice("forced_start", forced_start, ("detect", "keep", "drop"))
    recording = read_all(source, formats.with_fixations, options._replace(uses_samples=False))
    fixations = with_alignment(recording.fixations, options.notes)
    is_kept = of_one_eye(coded_labels(fixations["eye"]), fixations["trial"].to_numpy(), options)
    fixations, trials = on_trial_clocks(
        with_own_names(fixations[is_kept].drop(columns="eye"), is_gaze=False),
        with_own_names(recording.trials, is_gaze=False),
    )

    notes = options.notes
    notes.withdraw(EYES_AVERAGED)  # the samples are not used
    sentences = [f"Fixations were read from {notes.attrs.pop('origin')}.", *notes.sentences()]
    study = as_study(
        fixations,
        trials,
        forced_start,
        **notes.attrs,
        history=history.with_step({}, "read", *sentences),
    )
    notes.warn()
    return warn_of_dropped(study)
