"""From a reader's sources to one recording, in its pictures' coordinates."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from workbench.io.sources import as_path, short_names, subjects_of, without_repeats
from workbench.io.tables.cells import as_text
from workbench.io.tables.labels import as_labels, as_subjects, coded_labels
from workbench.io.tables.numbers import numbers_or_coded_labels
from workbench.io.trackers import formats
from workbench.io.trackers.bids.layout import one_file_a_run
from workbench.io.trackers.placement import onto_images, with_frame
from workbench.io.trackers.recording import ReadOptions, Recording
from workbench.io.variable_names import VARIABLE, spelling_warning
from workbench.runtime import progress
from workbench.schema.history import counted, listed

Reader = Callable[[Any, ReadOptions, bool], Recording]


def read_all(source: Any, read: Reader, options: ReadOptions) -> Recording:
    """Every trial of a file, a DataFrame, a list of those or a folder, with its labels and size."""
    path = as_path(source)
    is_folder = bool(path and path.is_dir())
    sources = formats.recordings_in(source) if is_folder else source
    sources = without_repeats(sources) if isinstance(sources, list | tuple) else [sources]
    sources = one_file_a_run(sources)
    if not sources:
        raise ValueError("There are no recordings or tables. Check the folder or the pattern.")
    names = short_names(sources)

    def read_one(number: int) -> Recording:
        try:
            recording = read(sources[number], options, is_folder or len(sources) > 1)
            return with_frame(_with_images(_with_portable_paths(recording), options), options)
        except ValueError as error:
            raise ValueError(_naming(names[number], str(error))) from error

    steps = {f"Reading {number + 1} of {len(names)}": number for number in range(len(names))}
    recordings = progress.in_steps(read_one, steps)
    kinds = list(dict.fromkeys(recording.format for recording in recordings))
    if is_folder and len(kinds) > 1:
        raise ValueError(
            f"The folder holds files of several kinds ({', '.join(kinds)}), which may repeat the "
            "same data. Pass a list of those to read."
        )
    joined = _joined(
        _with_file_names(_with_subjects(recordings, sources, options), sources), options
    )
    options.notes.attrs["dataset"] = path.resolve().name if path else names[0].rpartition("/")[2]
    options.notes.attrs["origin"] = _origin(names, kinds)
    trials = _with_labels(joined.trials, options)
    return onto_images(joined._replace(format=listed(kinds), trials=trials), options)


def _naming(name: str, message: str) -> str:
    """An error's message, with the file that it is about."""
    if message.startswith("It "):
        return name + message.removeprefix("It")
    return message if name == "table" or name in message else f"{name}: {message}"


def _origin(names: Sequence[str], kinds: Sequence[str]) -> str:
    """Such as "p01.asc (EyeLink ASC)" or "12 files"."""
    if set(names) == {"table"}:
        where = "a table" if len(names) == 1 else counted(len(names), "table")
    else:
        where = names[0] if len(names) == 1 else counted(len(names), "file")
    return where if kinds == ["table"] else f"{where} ({', '.join(kinds)})"


def _with_portable_paths(recording: Recording) -> Recording:
    """An absolute path differs between computers, so keep it from the pictures' common folder on."""
    if "image_path" not in recording.trials:
        return recording
    paths = {
        text: PureWindowsPath(text) for text in recording.trials["image_path"].dropna().unique()
    }
    absolute = {text: path.parts for text, path in paths.items() if path.root}
    if not absolute:
        return recording
    levels = zip(*(parts[:-1] for parts in absolute.values()), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    shorter = {text: "/".join(parts[max(shared - 1, 1) :]) for text, parts in absolute.items()}
    image_path = recording.trials["image_path"].map(lambda text: shorter.get(text, text))
    return recording._replace(trials=recording.trials.assign(image_path=image_path))


def _with_images(recording: Recording, options: ReadOptions) -> Recording:
    """Apply ``images=``: by each trial's label or, if trials have none, by its position from 0."""
    trials = recording.trials
    trials = trials.assign(is_shown=np.asarray(trials.get("is_shown", True), bool))
    if options.images is None:
        return recording._replace(trials=trials)
    labels = pd.Series(as_labels(trials["label"]) if "label" in trials else "", trials.index)
    if not labels.any():
        labels = (trials["is_shown"].cumsum() - 1).astype(str)
    keys = as_labels(pd.Series(list(options.images.keys()), dtype=object))
    names = labels.map(dict(zip(keys, map(str, dict(options.images).values()), strict=True)))
    if names[trials["is_shown"]].isna().all():
        raise ValueError(
            f"images= names none of the trials, whose labels are {', '.join(labels.unique()[:8])}. "
            "Use those as its keys."
        )
    unnamed = (names.isna() & trials["is_shown"]).sum()
    options.notes.count("The list of pictures named none for {}.", unnamed, "trial")
    return recording._replace(trials=trials.assign(image=names.fillna(""), image_path=""))


def _with_subjects(
    recordings: Sequence[Recording], sources: Sequence[Any], options: ReadOptions
) -> list[Recording]:
    """Take the subjects from the paths, where the files name none or the user asks for it."""
    stated = [as_labels(r.trials["subject"]) if "subject" in r.trials else "" for r in recordings]
    lacking = [n for n, own in enumerate(stated) if options.subject_from or np.any(own == "")]
    if not lacking:
        return list(recordings)
    names = subjects_of([sources[n] for n in lacking], options.subject_from, options.notes)
    named = list(recordings)
    for n, name in zip(lacking, names, strict=True):
        subject = name if options.subject_from else np.where(stated[n] == "", name, stated[n])
        trials = recordings[n].trials.assign(subject=pd.Series(subject, recordings[n].trials.index))
        named[n] = recordings[n]._replace(trials=trials)
    return named


def _with_file_names(recordings: list[Recording], sources: Sequence[Any]) -> list[Recording]:
    """Where one person has several files, each may be a sitting, so keep it as ``recording``."""
    people = [subject for one in recordings for subject in one.trials["subject"].unique()]
    name = f"{VARIABLE}recording"
    is_taken = any(name in one.trials or name in one.fixations for one in recordings)
    # Files that each hold many people, or one trial, are no sittings.
    are_sittings = len(set(people)) < len(people) == len(recordings)
    trials_each = np.median([len(one.trials) for one in recordings])
    if is_taken or not are_sittings or trials_each <= 1 or not all(map(as_path, sources)):
        return recordings
    return [
        one._replace(trials=one.trials.assign(**{name: file}))
        for one, file in zip(recordings, short_names(sources), strict=True)
    ]


def _joined(recordings: Sequence[Recording], options: ReadOptions) -> Recording:
    """One recording after another. A variable is numbers in all the files, or text in all."""
    counts = [len(recording.trials) for recording in recordings]
    before = np.cumsum(counts) - counts

    def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
        table = pd.concat([one for one in tables if len(one)] or tables[:1], ignore_index=True)
        if len(tables) > 1:
            table["trial"] += np.repeat(before, [len(one) for one in tables])
        return table

    trials = pd.concat([recording.trials for recording in recordings], ignore_index=True)
    fixations = stacked([recording.fixations for recording in recordings])
    decimal = options.notes.attrs.pop("decimal", ".")
    for table in (trials, fixations):
        for name in [name for name in table if VARIABLE in name]:
            is_label = name == f"{VARIABLE}trial_label"
            column = table[name]
            values = coded_labels(column) if is_label else numbers_or_coded_labels(column, decimal)
            table[name] = values if table is fixations else as_text(values)
            if warning := spelling_warning(name, values):
                options.notes.state(warning, warn=True)
    samples = stacked([recording.samples for recording in recordings])
    movements = stacked([recording.movements for recording in recordings])
    return Recording(recordings[0].format, trials, samples, fixations, movements=movements)


def _with_labels(trials: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Give every trial its subject, label, number and image as text, "" where it has none."""
    trials = trials.copy()
    trials["subject"] = as_subjects(trials["subject"])  # two files may spell one person differently
    for name in ("image", "image_path", "label", "stimulus"):
        trials[name] = as_labels(trials[name]) if name in trials else ""
    position, paths = pd.factorize(trials.pop("image_path").to_numpy())
    of_paths = np.array([*_shortest_names(paths).values()], object)[position]
    names = np.where(paths[position] != "", of_paths, trials["image"])
    is_shown = trials.pop("is_shown").to_numpy(bool)
    names = np.where(is_shown, names, "")
    if any(names):
        is_shown = names != ""
    elif options.stimuli is not None:
        raise ValueError(
            "Nothing names the pictures for stimuli=. Name the column or trial variable that does, "
            "as in columns={'image': 'its name'}, or pass images= with each trial's picture."
        )

    count = pd.Series(is_shown, trials.index, float).groupby(trials["subject"].to_numpy()).cumsum()
    number = trials["trial_number"].fillna(count) if "trial_number" in trials else count
    trials["trial_number"] = np.where(is_shown, number, np.nan)
    if not any(names):
        options.notes.state("No pictures were named, so each trial is an image of its own.")
        names = np.where(is_shown, own_images(trials["subject"], count), "")
    trials["image"] = names
    return trials


def own_images(subject: pd.Series, number: pd.Series) -> pd.Series:
    """Names for pictures that have none, so that different ones are never pooled."""
    return subject + number.map(", trial {:.0f}".format)


def _shortest_names(paths: Sequence[str]) -> dict[str, str]:
    """Each picture's path with no more of its folders than tells it from the others."""
    parts = {path: re.split(r"[\\/]+", str(PureWindowsPath(path))) for path in paths}
    distinct = len({tuple(own) for own in parts.values()})
    depth = 1
    while len({tuple(own[-depth:]) for own in parts.values()}) < distinct:
        depth += 1
    return {path: "/".join(own[-depth:]) for path, own in parts.items()}
