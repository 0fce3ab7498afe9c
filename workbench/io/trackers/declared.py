"""One reader for every tracker's table, driven by the declarations in data/formats.toml."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.io.tables import loading
from workbench.io.tables.columns import (
    FIXATION_SPELLINGS,
    GAZE_SPELLINGS,
    MILLISECONDS,
    candidates,
    match_columns,
    unit_of,
)
from workbench.io.tables.labels import as_flags
from workbench.io.tables.numbers import as_numbers, find_decimal_mark
from workbench.io.trackers.clocks import _evident_tick, milliseconds, spread_repeats
from workbench.io.trackers.declarations import PLAIN, _formats, identify
from workbench.io.trackers.eyes import one_eye
from workbench.io.trackers.fixations import runs_as_fixations
from workbench.io.trackers.recording import EVENT_COLUMNS, Recording
from workbench.io.trackers.trials import _split_trials

_TEXT = {
    "subject",
    "trial",
    "image",
    "keep",
    "valid",
    "left_valid",
    "right_valid",
    "fixation_valid",
    "fixation_eye",
}


def load(
    source: object, given: Mapping[str, str], encoding: str, plain: Any = GAZE_SPELLINGS
) -> pd.DataFrame:
    """A table from the row that looks most like a tracker's header, or else like the `plain` roles."""

    def rate(header: Sequence[str]) -> tuple[int, bool]:
        known = len(identify(header)[1])
        return (100 + known, True) if known else (len(candidates(header, plain, given)), False)

    return loading.load(source, rate, encoding)


def read_table(
    table: pd.DataFrame,
    given: Mapping[str, str],
    eye: str | None,
    decimal: str | None,
    time_unit: str | None,
) -> Recording:
    """The samples, fixations and trials in a tracker's table or a plain one."""
    name, roles = identify(list(table.columns))
    declared = _formats().get(name, {"valid": ["1", "true", "valid", "yes"]})
    if name == PLAIN:
        two_eyes = candidates(table.columns, GAZE_SPELLINGS, given).keys() & {"left_x", "right_x"}
        roles = match_columns(
            table.columns, GAZE_SPELLINGS, given, ["time"] + ["x", "y"] * (not two_eyes)
        )
    else:  # what users added to the export, such as the picture's name
        extra = {
            role: FIXATION_SPELLINGS[role]
            for role in ("image", "subject", "trial")
            if role in given or (role == "image" and role not in roles)
        }
        roles |= match_columns(table.columns, extra, {r: given[r] for r in given if r in extra}, ())
    rows = table[list(roles.values())].set_axis(list(roles), axis=1)
    if "keep" in rows:
        rows = rows[_among(rows["keep"], declared["keep"])]
    numbers = [role for role in roles if role not in _TEXT]
    decimal = decimal or find_decimal_mark([rows[role] for role in numbers], tracker=name != PLAIN)
    clock = "time" if "time" in roles else "fixation_onset"
    rows = rows.assign(
        **{
            role: _numbers(rows[role].rename(roles[role]), decimal, role == clock)
            for role in numbers
        }
    )
    rows = rows[
        rows.filter(regex="(^|_)x$").notna().any(axis=1) | ("time" in rows and rows["time"].notna())
    ]
    if "time" in rows:
        # Some tools pad a recording with rows of zeros; events between samples have no validity.
        is_padding = (
            (rows["time"] == 0)
            & (rows["time"].cummax() > 0)
            & (rows.filter(["x", "y"]) == 0).all(axis=1)
            & ("x" in rows)
        )
        is_event = (rows.filter(["left_valid"]) == "").any(axis=1) & rows.filter(
            regex="^(left_|right_)?x$"
        ).isna().all(axis=1)
        rows = rows[rows["time"].notna() & ~is_padding & ~is_event]
    if rows.empty:
        raise ValueError("The table has a header but no samples or fixations.")

    stated = time_unit or unit_of(roles.get(clock, ""))
    tick = MILLISECONDS.get(stated) or declared.get("tick") or _evident_tick(rows[clock])
    rows, trials = _split_trials(rows.assign(**{clock: rows.get(clock, np.nan)}), clock, tick)
    trial, times = rows["trial"].to_numpy(), rows[clock].to_numpy()
    rows[clock], origin = milliseconds(
        times, tick, rows.groupby("trial")[clock].transform("min").to_numpy()
    )
    trials["clock_origin"] = origin[np.unique(trial, return_index=True)[1]]
    preamble = table.attrs.get("preamble", "")
    for role, key in (("subject", "Subject|Participant"), ("image", "Stimulus")):
        if role not in roles and (
            match := re.search(rf"^(?:## )?(?:{key}):\s*(\S.*)", preamble, re.M)
        ):
            trials[role] = match[1].strip()
    screen = re.search(r"(?:Screen resolution|Calibration Area):\s*(\d+)\D+(\d+)", preamble)

    samples = (
        _samples(rows, declared, eye, decimal)
        if "time" in rows
        else pd.DataFrame(columns=["trial", "time", "x", "y", "pupil"])
    )
    if "fixation_duration" in rows:
        unit = MILLISECONDS.get(unit_of(roles["fixation_duration"]))
        rows["fixation_duration"] *= unit or declared.get("fixation_tick", declared.get("tick", 1))
    if clock == "time" and "fixation_onset" in rows:
        rows["fixation_onset"] *= tick
    size = (float(screen[1]), float(screen[2])) if screen else None
    flags = declared.get("fraction", False), declared.get("y_up", False)
    return Recording(name, trials, samples, _fixations(rows, samples, declared), size, *flags)


def _among(column: pd.Series, values: list[str]) -> np.ndarray:
    return as_flags(column).isin(values).to_numpy()


def _numbers(column: pd.Series, decimal: str, is_clock: bool) -> np.ndarray:
    values = as_numbers(column, decimal)
    # Nanoseconds since 1970 have more digits than a float.
    if is_clock and (values > 2**53).all() and column.astype(str).str.fullmatch(r"\d{1,19}").all():
        return column.to_numpy().astype(np.int64)
    return values


def _samples(
    rows: pd.DataFrame, declared: dict[str, Any], eye: str | None, decimal: str
) -> pd.DataFrame:
    eyes = {}
    for name, prefix in (("both", ""), ("left", "left_"), ("right", "right_")):
        if f"{prefix}x" in rows:
            eyes[name] = rows.reindex(
                columns=[prefix + part for part in ("x", "y", "pupil")]
            ).to_numpy(float, copy=True)
            if (flags := rows.get(f"{prefix}valid")) is not None:
                rule = declared["valid"]
                valid = (
                    _among(flags, rule)
                    if isinstance(rule, list)
                    else as_numbers(flags, decimal) >= rule
                )
                eyes[name][~valid] = np.nan
    samples = pd.DataFrame(one_eye(eyes, eye), columns=["x", "y", "pupil"])
    if "pupil" not in rows and "x" in rows and len(pupils := rows.filter(like="_pupil").columns):
        samples["pupil"] = rows[pupils].where(rows[pupils] > 0).mean(axis=1)
    return samples.assign(trial=rows["trial"], time=spread_repeats(rows["time"].to_numpy(float)))


def _fixations(rows: pd.DataFrame, samples: pd.DataFrame, declared: dict[str, Any]) -> pd.DataFrame:
    if "media_fixation_x" in rows:
        rows = rows.assign(
            fixation_x=rows["media_fixation_x"] + rows.get("left", 0),
            fixation_y=rows["media_fixation_y"] + rows.get("top", 0),
        )
    if "fixation_x" not in rows:
        return runs_as_fixations(samples, rows.get("fixation", np.nan))
    if "fixation_valid" in rows:
        rows = rows[_among(rows["fixation_valid"], declared["in_fixation"])]
    table = rows.filter(regex="^fixation_|^trial$").rename(
        columns=lambda name: name.removeprefix("fixation_")
    )
    if "onset" not in table:
        table["onset"] = rows["time"]
    if "fixation" in rows:  # one row a sample, of which the last knows the whole fixation
        groups = table.groupby([rows[key].to_numpy() for key in ("trial", "fixation")], sort=False)
        table = groups.last().assign(onset=groups["onset"].first())
    eye = (
        table["eye"].astype(str).str.upper().str.extract(r"\b([LR])")[0].fillna("")
        if "eye" in table
        else ""
    )
    return table.assign(eye=eye).reindex(columns=EVENT_COLUMNS).reset_index(drop=True)
