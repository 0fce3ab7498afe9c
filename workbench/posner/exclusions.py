"""Which trials are left out, and why."""

import re

import numpy as np
import pandas as pd
import xarray as xr

from workbench.io.tables import loading

SOA_TOLERANCE = 25  # ms; a frame and a half at 60 Hz
_YES = ("1", "true", "yes", "y", "t", "correct", "practice", "catch")


def keep_range(trials: xr.Dataset, rt_range: tuple[float, float]) -> xr.Dataset:
    """Leave out the trials whose reaction time in ms is outside the range, and count them."""
    rt, (low, high) = trials["rt"].values, rt_range
    excluded = dict(trials.attrs.get("excluded", {}))
    for reason, outside in (("too_fast", rt < low), ("too_slow", rt > high)):
        if outside.any():
            excluded[reason] = excluded.get(reason, 0) + int(outside.sum())
    return trials.isel(trial=(rt >= low) & (rt <= high)).assign_attrs(excluded=excluded)


def _reasons(rows: pd.DataFrame) -> np.ndarray:
    """Why each row is unusable, or ""."""

    def says(names: str, words: tuple[str, ...]) -> pd.Series:
        columns = [name for name in rows if re.fullmatch(names, name, re.I)]
        return pd.DataFrame(
            {name: loading.as_flags(rows[name]).isin(words) for name in columns}, rows.index
        ).any(axis=1)

    described = rows.filter(["soa", "cell", "validity", "image", "subject"])
    timing = (
        rows.filter(["achieved_soa"]).sub(rows.get("soa", np.nan), axis=0).abs() > SOA_TOLERANCE
    )
    checks = {
        "practice": says("practice", _YES)
        | says("phase|block(_?type)?|part|task|trial_?type", ("practice", "practise")),
        "catch": says("catch", _YES) | says("cell", ("-1",)),
        "not_a_trial": (described.isna() | (described == "")).any(axis=1),
        # These have no reaction time either, and explain that better than a time-out.
        **{reason: says("status", (reason,)) for reason in ("anticipation", "focus_lost")},
        "timeout": rows["rt"].isna()
        | says("status|response(_type)?|timed?_?out", ("timeout", "none"))
        | says("timed?_?out", ("1", "true", "yes")),
        "wrong_answer": says("correct", ("0", "false", "no", "incorrect")),
        "late_probe": timing.any(axis=1),
    }
    return np.select([check.to_numpy(bool) for check in checks.values()], list(checks), "")
