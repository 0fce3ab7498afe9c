"""A recording's trials, with their pictures and variables, going by the experiment's messages."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import PureWindowsPath
from typing import Any

import pandas as pd

from workbench.io.tables.columns import FIXATION_SPELLINGS, candidates, match_columns
from workbench.io.trackers.cutting import cut
from workbench.io.trackers.marks import Mark, find_marks
from workbench.io.trackers.recording import ReadOptions, Recording
from workbench.io.trackers.screens import Showing, showings_in
from workbench.io.trackers.sections import Section, sections_of
from workbench.io.variable_names import VARIABLE


def by_messages(recording: Recording, options: ReadOptions, is_table: bool) -> Recording:
    """The recording with a row in `trials` for each showing, and for the times between them."""
    blocks = recording.trials
    names_are_pictures = is_table and "image" not in blocks
    marks = find_marks(recording.messages, options, names_are_pictures)
    variable_roles = {} if is_table else options.columns
    if not marks and not variable_roles:
        return recording
    sections = sections_of(marks, len(blocks))
    variables = _variables(sections)
    labels = _labels(sections, variables, variable_roles, options)
    variables = _shared_within_trials(variables, sections)
    names = labels["image"].tolist() if "image" in labels else [""] * len(sections)
    is_named = "image" in variable_roles or options.images is not None

    bounds = blocks[["trial_start", "trial_end"]].to_numpy()
    rows = []
    for number, section in enumerate(sections):
        first, last = bounds[section.block]
        showings = showings_in(section, first, last, options)
        name = names[number]
        if is_named and len(showings) > 1:
            showings = _the_named(showings, name)
        for start, end, columns in showings:
            if name and ("image" in variable_roles or not _is_one_picture(columns)):
                columns = columns | {"image": name, "image_path": ""}
            own = {"block": section.block, "section": number, "trial_start": start}
            rows.append(own | {"trial_end": end} | columns)
    _take_notes(marks, sections, rows, options)
    if not rows:
        raise ValueError("No trial lasts any time. Check start_message= and end_message=.")

    described = labels.drop(columns="image", errors="ignore")
    described = described.join(variables.add_prefix(f"{VARIABLE}var_"))
    table = pd.DataFrame(rows).drop(columns="is_composed", errors="ignore")
    return cut(recording, table.join(described, on="section").drop(columns="section"), options)


def _variables(sections: Sequence[Section]) -> pd.DataFrame:
    return pd.DataFrame([section.variables for section in sections], dtype=object)


def _shared_within_trials(table: pd.DataFrame, sections: Sequence[Section]) -> pd.DataFrame:
    """Fill each section's blanks from the other blocks of a labelled trial that spans several."""
    if table.empty or not any(section.continues for section in sections):
        return table
    trial = pd.Series([not section.continues for section in sections]).cumsum()
    is_closed = pd.Series([section.is_closed for section in sections]).groupby(trial)
    # Only a trial's closing shows that the blocks before it were one trial.
    trial = trial.where(is_closed.transform("any"), -1 - trial.index.to_numpy())
    return table.groupby(trial).bfill().groupby(trial).ffill()


def _labels(
    sections: Sequence[Section], variables: pd.DataFrame, given: Any, options: ReadOptions
) -> pd.DataFrame:
    """Each section's label, and the image and subject that its variables name."""
    labels = pd.DataFrame({"label": [section.label or None for section in sections]}, dtype=object)
    labels = _shared_within_trials(labels, sections)
    given = {role: name for role, name in given.items() if role in ("image", "subject", "trial")}
    given = {role: _variable_called(name, variables) for role, name in given.items()}
    names = [mark for section in sections for mark in section.marks if mark.kind == "picture"]
    if "image" not in given and (usual := _usual_picture_variable(variables, must_tell=not names)):
        given["image"] = usual
    for role, name in given.items():
        labels["label" if role == "trial" else role] = variables[name].fillna("")
    if "image" in given and not names:
        options.notes.state(f"The trial variable {given['image']} named the pictures.")
    return labels


def _variable_called(name: str, variables: pd.DataFrame) -> str:
    """The variable that the user means, with or without the prefix that it gets in a study."""
    for wanted in (name, name.removeprefix("var_")):
        found = candidates(variables, {"image": FIXATION_SPELLINGS["image"]}, {"image": wanted})
        if found:
            return found["image"][0]
    known = ", ".join(list(variables)[:30]) or "none"
    raise ValueError(f"There is no trial variable {name!r} for columns=. The file has {known}.")


def _usual_picture_variable(variables: pd.DataFrame, must_tell: bool) -> str | None:
    """Of several with a usual name, that whose values are files. `must_tell` refuses a tie."""
    spellings = {"image": FIXATION_SPELLINGS["image"]}
    usual = [name for name in variables if candidates([name], spellings, {})]
    files = [name for name in usual if variables[name].str.contains(r"\.[A-Za-z]\w{2,3}$").any()]
    if not must_tell and len(files or usual) > 1:
        return None
    return match_columns(files or usual, spellings, {}, required=()).get("image")


def _is_one_picture(columns: dict[str, Any]) -> bool:
    return "image_path" in columns


def _the_named(showings: list[Showing], name: str) -> list[Showing]:
    """Of a trial's several screens, such as a cross, a picture and a mask, the one with its name."""
    stem = PureWindowsPath(name).stem.casefold()
    paths = [PureWindowsPath(one.columns.get("image_path", "")) for one in showings]
    named = [one for one, path in zip(showings, paths, strict=True) if path.stem.casefold() == stem]
    if name and named:
        return named
    if all(earlier == later for earlier, later in pairwise(paths)):
        return showings
    raise ValueError(
        f"One trial shows {', '.join(path.name for path in paths[:4])} in turn. Pass start_message= "
        "to say when the picture that you name appears."
    )


def _found(kind: str, marks: Sequence[Mark], wanted: str | None) -> str:
    """The message that the user's text found, which need not be the one that was meant."""
    text, *others = {mark.message.text for mark in marks if mark.kind == kind}
    return f'messages that held "{wanted}"' if others else f'the message "{text}"'


def _take_notes(
    marks: Sequence[Mark], sections: Sequence[Section], rows: list[dict], options: ReadOptions
) -> None:
    notes = options.notes
    kinds = {mark.kind for mark in marks}
    if "start" in kinds:
        notes.state(f"Trials started at {_found('start', marks, options.start_message)}.")
    elif "picture" in kinds:
        notes.state("Trials started at the message that named their picture.")
    else:
        notes.state(
            "No message said when a picture appeared, so it counted from its trial's start."
        )
    if "end" in kinds:
        notes.state(f"They ended at {_found('end', marks, options.end_message)} at the latest.")
        unended = [all(mark.kind != "end" for mark in section.marks) for section in sections]
        notes.count("That message was missing in {}.", sum(unended), "trial")
    without_start = [s for s in sections if s.label and all(m.kind != "start" for m in s.marks)]
    if "start" in kinds:
        notes.count("Reading left out {} without that start.", len(without_start), "trial")
    composed = sum("is_composed" in row for row in rows)
    notes.count("Pictures side by side counted as one whole screen in {}.", composed, "trial")
