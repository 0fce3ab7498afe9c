"""From trackers' files to gaze in image coordinates."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.stimuli import list_files, match_stimuli
from workbench.io.study import MAX_SLOTS, check_pair
from workbench.io.tables import loading
from workbench.io.tables.columns import GAZE_SPELLINGS, MILLISECONDS, roles_first
from workbench.io.trackers import bids, declared, eyelink, lund
from workbench.io.trackers.recording import Recording
from workbench.io.trackers.recording import px_per_degree as mean_px_per_degree

SUFFIXES = (".asc", ".gz", ".csv", ".tsv", ".txt", ".xls", ".xlsx", ".mat")
_FRAME = ["left", "top", "shown_width", "shown_height", "anchor", "anchor_x", "anchor_y"]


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


def name_of(source: object) -> str:
    """A file's name without its suffixes."""
    return (
        Path(Path(source).name.removesuffix(".gz")).stem
        if isinstance(source, str | PathLike)
        else "table"
    )


def own_format(source: object) -> str | None:
    """The kind of a file that is not a table with a header."""
    name = (
        Path(source).name.lower().removesuffix(".gz") if isinstance(source, str | PathLike) else ""
    )
    return next((end for end in (".asc", "_physio.tsv", ".mat") if name.endswith(end)), None)


def read_recording(
    source: Any,
    given: Mapping[str, str],
    eye: str | None,
    start_message: str | None,
    decimal: str | None,
    time_unit: str | None,
    encoding: str,
) -> Recording:
    """One file or table, in its own coordinates."""
    schema.check_choice("eye", eye, (None, "left", "right"))
    if not (kind := own_format(source)):
        return declared.read_table(
            declared.load(source, given, encoding), given, eye, decimal, time_unit
        )
    path = Path(source).expanduser()
    if kind == ".asc":
        return eyelink.read_asc(path, eye, start_message)
    return lund.read_lund(path) if kind == ".mat" else bids.read_bids(path, encoding)


def onto_images(
    recording: Recording,
    name: str,
    screen: tuple[int, int] | None,
    size: tuple[int, int] | None,
    stimuli: str | PathLike[str] | None,
    px_per_degree: float | None,
) -> Recording:
    """Move a recording from screen to picture coordinates, and complete its trials' descriptions."""
    trials = recording.trials.copy()
    for column, default in {"subject": name, "image": "", "label": "", "stimulus": ""}.items():
        trials[column] = loading.as_labels(trials[column]) if column in trials else default
    trials["subject"] = trials["subject"].replace("", name)
    trials = trials.reindex(
        columns=list(dict.fromkeys([*trials, *_FRAME, "width", "height", "px_per_degree"]))
    )
    named = trials["image"] != ""
    if stimuli is not None and named.any():
        found = match_stimuli(list(trials["image"][named].unique()), stimuli).loc[
            trials["image"][named]
        ]
        for axis in ("width", "height"):
            trials[f"shown_{axis}"] = trials[f"shown_{axis}"].fillna(trials[axis])
        trials.loc[named, list(found)] = found.values
    if size is not None:
        trials[["width", "height"]] = check_pair("size", size)
    stated = screen or recording.screen or (np.nan, np.nan)
    whole = np.broadcast_to(check_pair("screen", stated).astype(float), (len(trials), 2))

    def first_known(*choices: Any) -> np.ndarray:
        return np.select([~np.isnan(choice) for choice in choices], choices, np.nan)

    own, shown, corner, anchor = (
        trials[pair].to_numpy(float)
        for pair in (["width", "height"], _FRAME[2:4], _FRAME[:2], _FRAME[5:])
    )
    mode = trials[["anchor"]].to_numpy()
    placed = named.any() and not np.isnan(np.fmax(corner, anchor)[named]).any()
    shown = first_known(np.where(mode == "FILL", whole, shown), own, whole)
    own, whole = first_known(own, shown), first_known(whole, shown)
    corner = first_known(
        corner, anchor - shown / 2 * (mode == "CENTER"), (whole - shown) / 2, 0 * np.nan_to_num(own)
    )
    scale = np.nan_to_num(own / shown, nan=1)
    if recording.fraction and np.isnan(whole).any():
        raise ValueError(
            f"The coordinates in {name} run from 0 to 1. Pass screen=(width, height) in pixels."
        )

    def moved(rows: pd.DataFrame) -> pd.DataFrame:
        trial, position = rows["trial"].to_numpy(int), rows[["x", "y"]].to_numpy(float, copy=True)
        if recording.y_up:
            position[:, 1] = 1 - position[:, 1]
        if recording.fraction:
            position *= whole[trial]
        if corner.any() or (scale != 1).any():
            position = (position - corner[trial]) * scale[trial]
        return rows.assign(trial=trial, x=position[:, 0], y=position[:, 1])

    samples = moved(recording.samples)
    some = samples[["x", "y"]].iloc[:: len(samples) // 5000 + 1].dropna().abs()
    if (
        len(some)
        and (some <= 1.5).all(axis=1).mean() > 0.9
        and np.fmax.reduce([*own.ravel(), 2 * (px_per_degree or 0)]) > 16
    ):
        raise ValueError(
            f"The coordinates in {name} look like fractions. Pass units='fraction' and screen=."
        )
    if px_per_degree is not None and not px_per_degree > 0:
        raise ValueError(f"px_per_degree must be a positive number, not {px_per_degree}.")
    degrees = px_per_degree or trials["px_per_degree"].fillna(trials["px_per_degree"].median())
    trials = trials.drop(columns=_FRAME).assign(
        width=own[:, 0], height=own[:, 1], px_per_degree=degrees * scale[:, 0]
    )
    fixations = moved(recording.fixations)
    return recording._replace(trials=trials, samples=samples, fixations=fixations, placed=placed)


def as_gaze(recordings: Sequence[Recording], **attrs: Any) -> xr.Dataset:
    """Pad recordings into one Dataset."""
    trials = pd.concat([recording.trials for recording in recordings], ignore_index=True)
    trials["clock_origin"] = (
        trials.get("clock_origin", pd.Series(0, trials.index)).fillna(0).astype(np.int64)
    )
    offsets = np.cumsum([0, *(len(recording.trials) for recording in recordings)])
    variables = {}
    for part, dim, prefix in (("samples", "sample", ""), ("fixations", "event", "tracker_")):
        pieces = [getattr(recording, part) for recording in recordings]
        trial = np.concatenate(
            [rows["trial"].to_numpy(int) + n for rows, n in zip(pieces, offsets, strict=False)]
        )
        counts = np.bincount(trial, minlength=len(trials))
        if len(trials) * counts.max() > MAX_SLOTS:
            raise ValueError(
                f"Trials times the longest trial's samples is over {MAX_SLOTS:,}. Read fewer "
                "files at once."
            )
        filled = np.arange(max(counts.max(), 1)) < counts[:, None]
        for name in pieces[0].columns.drop("trial"):
            kind, blank = (object, "") if name == "eye" else (float, np.nan)
            values = np.full(filled.shape, blank, kind)
            values[filled] = np.concatenate([rows[name].to_numpy(kind) for rows in pieces])
            variables[prefix + name] = xr.Variable(("trial", dim), values, fastpath=True)
    coords = {
        name: (
            "trial",
            column.to_numpy() if column.dtype.kind in "fi" else loading.as_labels(column),
        )
        for name, column in trials.items()
    }
    gaze = xr.Dataset(variables, coords | {"trial": np.arange(len(trials))})
    if all(recording.placed for recording in recordings):
        attrs["placed_by_file"] = 1
    return schema.finish(gaze, format=recordings[0].format, **attrs)


def as_study_rows(
    fixations: pd.DataFrame, trials: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows and images for `build_study`, from fixations whose `trial` is a position in `trials`."""
    per_image = ["width", "height", "px_per_degree", "stimulus"]
    rows = fixations.join(
        trials.drop(columns=[*per_image, "clock_origin"], errors="ignore"), "trial"
    )
    images = (
        trials[trials["image"] != ""]
        .groupby("image")
        .agg(dict.fromkeys(per_image, "first") | {"px_per_degree": "median"})
    )
    rows = rows[rows["image"] != ""].rename(columns={"label": "trial_label"})
    return rows.assign(trial=rows["trial"] + 1.0), images
