"""Which trials are left out, and why."""

import re

import numpy as np
import pandas as pd
import xarray as xr

from workbench.io.tables.labels import as_flags
from workbench.posner.grid import NO_PROBE

SOA_TOLERANCE = 25  # ms; a frame and a half at 60 Hz
_YES = ("1", "true", "yes", "y", "t", "correct", "practice", "catch")
_PHASE_COLUMNS = "phase|block(_?type)?|part|task|trial_?type"
_TIMEOUT_COLUMNS = "timed?_?out"


def keep_range(trials: xr.Dataset, rt_range: tuple[float, float]) -> xr.Dataset:
    """Leave out the trials whose reaction time is outside a range, and count them.

    Parameters
    ----------
    trials
        From `read_trials` or `simulate`.
    rt_range
        The shortest and the longest time to keep, in ms.

    Returns
    -------
    The other trials. ``attrs["excluded"]`` counts these as ``too_fast`` and ``too_slow``.

    Examples
    --------
    >>> import pandas as pd
    >>> trials = wb.posner.read_trials(pd.DataFrame({"rt": [120, 300, 350, 900]}))
    >>> wb.posner.keep_range(trials, (150, 800)).attrs["excluded"]
    {'too_fast': 1, 'too_slow': 1}
    """
    rt = trials["rt"].values
    low, high = rt_range
    excluded = dict(trials.attrs.get("excluded", {}))
    for reason, outside in (("too_fast", rt < low), ("too_slow", rt > high)):
        if outside.any():
            excluded[reason] = excluded.get(reason, 0) + int(outside.sum())
    return trials.isel(trial=(rt >= low) & (rt <= high)).assign_attrs(excluded=excluded)


def exclusion_reasons(rows: pd.DataFrame) -> np.ndarray:
    """The first reason why each row of a log is unusable, or ""."""

    def says(columns: str, *words: str) -> np.ndarray:
        """Whether any column whose name matches that pattern holds one of the words."""
        found = np.zeros(len(rows), bool)
        for name in rows:
            if re.fullmatch(columns, name, re.IGNORECASE):
                found |= as_flags(rows[name]).isin(words).to_numpy(bool)
        return found

    conditions = rows.filter(["soa", "cell", "validity", "image", "subject"])
    timed_out = (
        rows["rt"].isna().to_numpy()
        | says(f"status|response(_type)?|{_TIMEOUT_COLUMNS}", "timeout", "none")
        | says(_TIMEOUT_COLUMNS, "1", "true", "yes")
    )
    checks = {
        "practice": says("practice", *_YES) | says(_PHASE_COLUMNS, "practice", "practise"),
        "catch": says("catch", *_YES) | says("cell", str(NO_PROBE)),
        "not_a_trial": (conditions.isna() | (conditions == "")).any(axis=1).to_numpy(bool),
        # These two have no reaction time either, and explain that better than a time-out.
        "anticipation": says("status", "anticipation"),
        "focus_lost": says("status", "focus_lost"),
        "timeout": timed_out,
        "wrong_answer": says("correct", "0", "false", "no", "incorrect"),
    }
    if "achieved_soa" in rows and "soa" in rows:
        soa_error = (rows["achieved_soa"] - rows["soa"]).abs()
        checks["late_probe"] = (soa_error > SOA_TOLERANCE).to_numpy(bool)
    return np.select(list(checks.values()), list(checks), "")


RT_RANGE = (100, 1000)  # ms; the reaction times that are kept by default
