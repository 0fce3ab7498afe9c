"""Recordings as a study's rows."""

import pandas as pd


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
