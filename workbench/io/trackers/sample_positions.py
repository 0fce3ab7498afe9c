"""One position a sample, from a table's eyes and their flags. Columns are named after their roles."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workbench.io.runs import changes
from workbench.io.trackers import lost_samples
from workbench.io.trackers.blocks import LABEL_ROLES
from workbench.io.trackers.declarations import PLAIN, TableFormat
from workbench.io.trackers.eyes import EYE_COLUMNS, eye_letters, one_eye
from workbench.io.trackers.recording import SAMPLE_COLUMNS, ReadOptions, no_rows

_PREFIXES = {"both": "", "left": "left_", "right": "right_"}
_LEAST_TURNS = 0.2  # a row; one eye may have been recorded in only some of the trials


def with_eyes_side_by_side(rows: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Where each eye has a row of its own, join the two rows of each moment."""
    if "eye" not in rows or "x" not in rows:
        return rows
    letters = eye_letters(rows["eye"])
    has_sides = "L" in letters or "R" in letters
    eyes = {"L": "left_", "R": "right_"} if has_sides else {"0": "left_", "1": "right_"}
    is_asked_for = has_sides and options.eye is not None
    if not is_asked_for and not (set(eyes) <= set(letters) and _take_turns(rows, letters)):
        return rows
    keys = [rows[role] for role in (*LABEL_ROLES, "time") if role in rows]
    repeat = rows.groupby([*keys, letters], sort=False, dropna=False).cumcount()
    moment = rows.groupby([*keys, repeat], sort=False, dropna=False).ngroup()
    own_columns = list(rows.filter([*EYE_COLUMNS, "valid"]))
    joined = rows[~moment.duplicated()].drop(columns=["eye", *own_columns])
    for letter, prefix in eyes.items():
        own = rows.loc[letters == letter, own_columns].set_axis(moment[letters == letter])
        joined[[prefix + name for name in own_columns]] = own.reindex(
            moment[joined.index]
        ).set_axis(joined.index)
    return joined


def _take_turns(rows: pd.DataFrame, letters: np.ndarray) -> bool:
    """Two eyes do from sample to sample. The eyes of a face that is looked at do not."""
    keys = [pd.factorize(rows[role])[0] for role in LABEL_ROLES if role in rows]
    in_time = pd.factorize(letters)[0][np.lexsort([rows["time"], *keys])]
    return bool(changes(in_time).mean() > _LEAST_TURNS)


def as_samples(
    rows: pd.DataFrame,
    roles: Mapping[str, str],
    table_format: TableFormat,
    decimal: str,
    options: ReadOptions,
) -> pd.DataFrame:
    """One position a sample. Lost ones are NaN."""
    eyes = {}
    for name, prefix in _PREFIXES.items():
        if f"{prefix}x" in rows:
            columns = [prefix + column for column in EYE_COLUMNS]
            eyes[name] = rows.reindex(columns=columns).to_numpy(float, copy=True)
            is_lost = lost_samples.has_lost_code(eyes[name][:, :2])
            eyes[name][is_lost] = np.nan
            sentence = "A code such as (0, 0) or (-1, -1) marked {} as lost."
            options.notes.count(sentence, is_lost.sum(), "position")
    if not eyes:
        return no_rows(SAMPLE_COLUMNS)
    _blank_invalid(eyes, rows, roles, table_format, decimal, options)
    samples = pd.DataFrame(one_eye(eyes, options), rows.index, EYE_COLUMNS, copy=False)

    # Some trackers combine the eyes' positions, but not their pupils.
    pupils = rows.filter(like=f"{options.eye or ''}_pupil")
    if "x" in rows and "pupil" not in rows and not pupils.empty:
        samples["pupil"] = pupils.where(pupils > 0).mean(axis=1)
    return samples.assign(trial=rows["trial"], time=rows["time"]).reset_index(drop=True)


def _blank_invalid(
    eyes: Mapping[str, np.ndarray],
    rows: pd.DataFrame,
    roles: Mapping[str, str],
    table_format: TableFormat,
    decimal: str,
    options: ReadOptions,
) -> None:
    """Apply the flags. An eye without its own has the common one, and the reverse."""
    role_of = {name: f"{_PREFIXES[name]}valid" for name in eyes}
    role_of = {name: role if role in rows else "valid" for name, role in role_of.items()}
    pairs = [(name, role) for name, role in role_of.items() if role in rows]
    if "both" in eyes and "valid" not in rows and table_format is PLAIN:
        pairs += [("both", role) for role in ("left_valid", "right_valid") if role in rows]
    if not pairs:
        return
    # The eyes are judged together, as one of them may have had a single code throughout.
    flags = pd.concat([rows[role] for _, role in pairs])
    flags = flags.rename(roles.get(pairs[0][1]) or roles.get("valid"))
    if table_format is PLAIN:
        has_position = np.concatenate([~np.isnan(eyes[name][:, 0]) for name, _ in pairs])
        is_valid = lost_samples.evident_validity(flags, has_position, decimal, options.notes)
    else:
        is_valid = lost_samples.declared_validity(flags, table_format, decimal)
    is_valid = is_valid.reshape(len(pairs), -1)
    for name in {name for name, _ in pairs}:
        own = is_valid[[eye == name for eye, _ in pairs]]
        eyes[name][~own.any(axis=0)] = np.nan
