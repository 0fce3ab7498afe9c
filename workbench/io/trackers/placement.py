"""From the screen to the picture."""

from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from workbench.io.stimuli import match_stimuli
from workbench.io.study import check_pair
from workbench.io.tables.labels import as_labels
from workbench.io.trackers.recording import Recording

_FRAME = ["left", "top", "shown_width", "shown_height", "anchor", "anchor_x", "anchor_y"]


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
        trials[column] = as_labels(trials[column]) if column in trials else default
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
