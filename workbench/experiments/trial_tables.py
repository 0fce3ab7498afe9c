"""Gaze or a study as a table with a row a trial, and the way back to the data of some of them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.events.gaze_quality import as_study_columns, is_judged, measure_trials
from workbench.events.traces import require_gaze, traces_of
from workbench.io import empty_trials
from workbench.schema import ragged

FIXATIONS = "fixations in the trial"  # a column that gaze lacks
_OF_FIXATIONS = ["x", "y", "order", "onset", "duration", "pupil", "shift_x", "shift_y"]


class Trials(NamedTuple):
    """Some data's trials."""

    table: pd.DataFrame  # the subject, image, trial, quality and variables, as a study names them
    only: Callable[[np.ndarray], xr.Dataset]  # the data of the rows that are true


def trials_of(data: xr.Dataset) -> Trials:
    """The trials of gaze, of a study, or of fixations that are on no known picture."""
    if isinstance(data, xr.Dataset) and "sample" in data.dims:
        return _of_recording(require_gaze(data))
    if isinstance(data, xr.Dataset) and {"trial", "fixation"} <= set(data.dims):
        return _of_recording(data)
    study = schema.require_study(data)
    if schema.is_fit(study):
        raise ValueError(
            "This is a fit, whose results belong to all its fixations. Exclude from the study, and "
            "fit again."
        )
    return _of_study(study)


def _of_recording(data: xr.Dataset) -> Trials:
    """The trials of data that has a trial dimension."""
    if "trial_number" not in data.variables:  # fix the numbers now, or later trials would move up
        subjects = data["subject"].to_series()
        numbers = subjects.groupby(subjects.to_numpy()).cumcount() + 1.0
        data = data.assign_coords(trial_number=("trial", numbers.to_numpy()))
    names = [name for name, one in data.variables.items() if one.dims == ("trial",)]
    columns = {name: data.variables[name].values for name in names if name != "trial"}
    if "sample" in data.dims:
        columns.update(as_study_columns(measure_trials(data, traces_of(data))))
    else:
        columns[FIXATIONS] = ragged.count_filled(data.variables["x"])
    table = pd.DataFrame(columns).rename(columns={"trial_number": "trial", "label": "trial_label"})
    table = table[is_judged(data)].reset_index(drop=True)
    return Trials(table, partial(_recording_with_only, data))


def _recording_with_only(data: xr.Dataset, is_kept: np.ndarray) -> xr.Dataset:
    """Those who stay keep their time between pictures."""
    is_trial = is_judged(data)
    subjects = pd.Index(data["subject"].values)
    stays = subjects.isin(subjects[is_trial][is_kept])
    stays[is_trial] = is_kept
    markers = {"sample": "time", "event": "tracker_onset", "fixation": "x"}
    return ragged.select_trials(data, stays, markers)


class StudyTrials(NamedTuple):
    """A study's trials, and its fixations without padding."""

    table: pd.DataFrame  # the trials that have fixations, and then those that have none
    rows: pd.DataFrame
    image: np.ndarray  # of each row, its position in the study
    slot: np.ndarray
    trial: np.ndarray  # of each row, its position in `table`


def study_trials(study: xr.Dataset, pictures: np.ndarray) -> StudyTrials:
    """The trials with their variables. `pictures` labels the images, with one label a clip."""
    names = [name for name, one in study.variables.items() if "fixation" in one.dims]
    names = [name for name in names if name != "fixation"]
    image, slot, columns = schema.to_rows(study, names)
    rows = pd.DataFrame(columns)
    described = rows.drop(columns=_OF_FIXATIONS, errors="ignore")
    described = described.assign(image=pictures[image], trial=rows.get("trial", 1.0))
    by_trial = described.groupby(["subject", "image", "trial"], dropna=False, sort=False)
    trial = by_trial.ngroup().to_numpy()

    is_constant = (described.groupby(trial).nunique() <= 1).all()
    table = described.loc[:, is_constant].groupby(trial).first()
    is_video = schema.image_unit(study) == "clip"  # whose frames repeat each fixation
    table[FIXATIONS] = rows["order"].groupby(trial).nunique() if is_video else np.bincount(trial)
    table[empty_trials.TRACKED] = True
    empty = empty_trials.of_study(study, table, pictures)
    if len(empty):
        empty = _with_later_variables(empty.filter(list(table)).assign(**{FIXATIONS: 0}), table)
        table = pd.concat([table, empty], ignore_index=True)
    table = table.join(_of_pictures(study, pictures, taken=table.columns), on="image")
    return StudyTrials(table, rows, image, slot, trial)


def _with_later_variables(empty: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Empty trials with the variables of participants and pictures that were added since reading."""
    for owner in ("subject", "image"):
        by_owner = table.groupby(owner)[list(table.columns.difference(empty.columns))]
        empty = empty.join(by_owner.first().loc[:, (by_owner.nunique() <= 1).all()], on=owner)
    return empty


def _of_study(study: xr.Dataset) -> Trials:
    pictures = schema.clusters(study)
    table, rows, image, _, trial = study_trials(study, pictures)

    def only(is_kept: np.ndarray) -> xr.Dataset:
        shown = table["image"][is_kept]
        stays = pd.Index(pictures).isin(shown) | ~pd.Index(pictures).isin(table["image"])
        position = np.cumsum(stays) - 1
        own = is_kept[trial]
        kept = _with_rows(study.isel(image=stays), rows[own], position[image[own]])
        kept.attrs.pop(empty_trials.ATTRIBUTE, None)
        left = table[is_kept]
        has_fixations = left.pop(FIXATIONS).to_numpy() > 0
        return kept.assign_attrs(empty_trials.as_attrs(left, has_fixations))

    return Trials(table, only)


def _of_pictures(study: xr.Dataset, pictures: np.ndarray, taken: pd.Index) -> pd.DataFrame:
    """The variables that have one value for each picture."""
    names = [name for name, one in study.variables.items() if one.dims == ("image",)]
    columns = {name: study[name].values for name in names if name not in taken}
    table = pd.DataFrame(columns, index=range(len(pictures)))
    by_picture = table.groupby(pictures)
    return by_picture.first().loc[:, (by_picture.nunique() <= 1).all()]


def _with_rows(study: xr.Dataset, rows: pd.DataFrame, image: np.ndarray) -> xr.Dataset:
    """The study with these fixations in place of its own, and no more padding than they need."""
    padded = schema.from_rows(rows, image, schema.image_coords(study))
    for name in rows:
        padded.variables[name].attrs = dict(study.variables[name].attrs)
    others = study.drop_dims("fixation")
    joined = padded.assign(others.data_vars).assign_coords(others.coords).assign_attrs(study.attrs)
    return joined if study["x"].chunks else joined.compute()
