"""A recording's fixations as the rows of a study."""

import pandas as pd

from workbench.io.trackers.recording import Recording

# How an image's value follows from those of the trials that showed it.
_PER_IMAGE = {"width": "first", "height": "first", "px_per_degree": "median", "stimulus": "first"}


def as_study_rows(
    fixations: pd.DataFrame, trials: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows and images for `build_study`, from fixations whose `trial` is a position in `trials`.

    Trials without a picture are left out.
    """
    per_trial = trials.drop(columns=[*_PER_IMAGE, "clock_origin"], errors="ignore")
    rows = fixations.join(per_trial, on="trial")
    rows = rows[rows["image"] != ""].rename(columns={"label": "trial_label"})
    images = trials[trials["image"] != ""].groupby("image").agg(_PER_IMAGE)
    return rows.assign(trial=rows["trial"] + 1.0), images  # a study counts its trials from 1


def with_image_names(recording: Recording, default_subject: str) -> Recording:
    """If no trial names its picture, make each an image of its own, so that none are pooled."""
    trials = recording.trials
    if "image" in trials and trials["image"].fillna("").any():
        return recording
    subject = trials.get("subject", default_subject)
    names = subject + pd.Series(trials.index + 1).map(", trial {}".format)
    return recording._replace(trials=trials.assign(image=names))


def as_fixation_table(recording: Recording, eye: str | None) -> pd.DataFrame:
    """One eye's fixations as a plain table, from a recording that `onto_images` has moved."""
    if recording.trials["width"].isna().any():
        raise ValueError("The images' size is unknown. Pass screen=, size= or stimuli=.")
    fixations = _of_one_eye(recording.fixations, eye)
    fixations = fixations.assign(trial_start=fixations["trial"].map(_trial_starts(recording)))
    rows, images = as_study_rows(fixations, recording.trials)
    return rows.join(images.drop(columns="stimulus"), on="image")


def _of_one_eye(fixations: pd.DataFrame, eye: str | None) -> pd.DataFrame:
    """Both eyes' fixations would count each look twice."""
    # By default "L" in the trials that have it, as it sorts before "R".
    letter = eye[0].upper() if eye else fixations.groupby("trial")["eye"].transform("min")
    is_kept = (fixations["eye"] == letter) | (fixations["eye"] == "")
    return fixations[is_kept].drop(columns="eye")


def _trial_starts(recording: Recording) -> pd.Series:
    if recording.samples.empty:
        return recording.fixations.groupby("trial")["onset"].min()
    return recording.samples.groupby("trial")["time"].min()
