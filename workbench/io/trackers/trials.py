"""Trials."""

import numpy as np
import pandas as pd

from workbench.io.tables.labels import as_labels

_PLACEMENT = ["left", "top", "shown_width", "shown_height", "width", "height"]
_NO_PICTURE = ("No media", "Eyetracker Calibration", "-")


def _split_trials(rows: pd.DataFrame, clock: str, tick: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A trial ends where subject, trial or picture changes, or the clock starts again."""
    labels = {role: as_labels(rows[role]) for role in ("subject", "trial", "image") if role in rows}
    rows = rows.assign(**labels).reset_index(drop=True)
    owners = [role for role in ("subject", "trial") if role in labels]
    owner = (
        rows.groupby(owners, sort=False).ngroup().to_numpy() if owners else np.zeros(len(rows), int)
    )
    shuffled = (rows[clock].groupby(owner).diff() * tick < -100).mean() > 0.3
    order = (
        np.lexsort([rows[clock], owner])
        if shuffled and clock == "time"
        else np.argsort(owner, kind="stable")
    )
    rows, owner = rows.iloc[order], owner[order]
    picture = pd.factorize(rows["image"])[0] if "image" in rows else owner
    restarts = (rows[clock].diff() * tick < -100).to_numpy() & ("fixation_eye" not in rows)
    is_new = (np.diff(owner, prepend=-1) != 0) | (np.diff(picture, prepend=-1) != 0) | restarts
    trials = (
        rows[is_new].filter(list(labels)).rename(columns={"trial": "label"}).reset_index(drop=True)
    )
    rows = rows.assign(trial=np.cumsum(is_new) - 1)
    trials = trials.join(rows.filter([*_PLACEMENT, "trial"]).groupby("trial").first())
    if "image" in trials:
        trials["image"] = trials["image"].replace(list(_NO_PICTURE), "")
    return rows.sort_values(["trial", clock], kind="stable").reset_index(drop=True), trials
