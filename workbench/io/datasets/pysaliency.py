"""pysaliency's HDF5 files, through which it shares MIT1003, CAT2000, COCO-Freeview and DAEMONS."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

SUFFIXES = (".hdf5", ".h5", ".hdf")
ARRAY_MARK = "#array="
_RENAMED = {"xs": "x", "ys": "y", "ts": "t", "ns": "n", "subjects": "subject"}
_RENAMED |= {"durations": "duration", "scanpath_index": "trial"}


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    """Open a file, turning a wrong or damaged one into an error that names it."""
    try:
        with h5py.File(path) as file:
            yield file
    except (OSError, KeyError) as error:
        raise ValueError(
            f"{path} is missing, damaged, or not the kind of pysaliency file expected ({error}). "
            "Write it again with pysaliency's to_hdf5."
        ) from error


def _values(dataset: h5py.Dataset) -> np.ndarray:
    if dataset.size > 2**28:
        raise ValueError(f"{dataset.name} holds {dataset.size:,} values, over the limit of 2**28.")
    return dataset.asstr()[...] if h5py.check_string_dtype(dataset.dtype) else dataset[...]


def read_images(path: Path) -> pd.DataFrame:
    """The label, size and location of each stimulus, in the file's order."""
    with open_hdf5(path) as file:
        if "shapes" in file:
            names = [name.replace("\\", "/") for name in _values(file["filenames"])]
            shapes = list(_values(file["shapes"]))
            locations = [os.path.normpath(path.resolve().parent / name) for name in names]
            shared = os.path.commonpath([os.path.dirname(name) for name in locations])  # noqa: PTH120
            labels = [Path(location).relative_to(shared).as_posix() for location in locations]
        else:
            numbers = list(map(str, range(file.attrs["size"])))
            shapes = [file[number].shape for number in numbers]
            labels = list(_values(file["filenames"])) if "filenames" in file else numbers
            locations = [f"{path.resolve()}{ARRAY_MARK}{number}" for number in numbers]
        images = pd.DataFrame({"stimulus": locations}, labels)
        images[["height", "width"]] = [shape[:2] for shape in shapes]
        if "label" in file and "px_per_degree" in file:  # we wrote it
            images = images.assign(px_per_degree=_values(file["px_per_degree"]))
            images.index = pd.Index(_values(file["label"]))
    return images


def read_array(path: Path, name: str) -> np.ndarray:
    """One stimulus or map from a file."""
    with open_hdf5(path) as file:
        return _values(file[name])


def read_rows(path: Path, labels: pd.Index) -> pd.DataFrame:
    """The fixations in a file of Fixations, FixationTrains or ScanpathFixations."""
    with open_hdf5(path) as file:
        root = file.get("scanpaths", file)
        groups = [root, *(part for part in root.values() if isinstance(part, h5py.Group))]
        arrays: dict[str, np.ndarray] = {}
        for name, part in (item for group in groups for item in group.items()):
            if isinstance(part, h5py.Dataset) and part.ndim and not name.endswith("_hist"):
                bare = name.removeprefix("train_")
                arrays[_RENAMED.get(bare, bare)] = _values(part)
        x = arrays["x"]
        if x.ndim == 1:  # each fixation carries its history, whose length is its place in the trial
            history = _values(file["x_hist"]).reshape(len(x), -1)
            columns = {name: values for name, values in arrays.items() if values.shape == x.shape}
            columns["order"] = (~np.isnan(history)).sum(axis=1) + 1
        else:
            trial, place = np.nonzero(np.flip(~np.isnan(x), axis=1).cumsum(axis=1)[:, ::-1])
            columns = {"trial": trial, "order": place + 1}
            for name, values in arrays.items():
                if values.shape in (x.shape, x.shape[:1], trial.shape):
                    index: dict = {trial.shape: ..., x.shape[:1]: trial, x.shape: (trial, place)}
                    columns[name] = values[index[values.shape]]
    rows = pd.DataFrame(columns).drop(columns=["length", "lengths"], errors="ignore")
    number = rows.pop("n").to_numpy(int)
    if len(rows) and not 0 <= number.min() <= number.max() < len(labels):
        raise ValueError(
            f"{path.name} refers to stimulus {number.max()}, but there are {len(labels)}. Pass the "
            "stimuli file that belongs to it as stimuli=."
        )
    rows["image"] = labels[number]
    if "subject_label" in rows:
        rows["subject"] = rows.pop("subject_label")
    # Times are seconds, except that datasets without them count the fixations instead.
    if "t" in rows and ((seconds := rows.pop("t")) - rows["order"]).nunique() > 1:
        rows["onset [s]"] = seconds
    return rows.rename(columns={"duration": "duration [s]"})
