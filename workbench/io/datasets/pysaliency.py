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
_MAX_VALUES = 2**28
# pysaliency's names in its several layouts. Its n is an image's position in the stimuli file.
_RENAMED = {
    "xs": "x",
    "ys": "y",
    "ts": "t",
    "ns": "n",
    "subjects": "subject",
    "durations": "duration",
    "scanpath_index": "trial",
}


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
    if dataset.size > _MAX_VALUES:
        raise ValueError(f"{dataset.name} holds {dataset.size:,} values, over the limit of 2**28.")
    if h5py.check_string_dtype(dataset.dtype):
        return dataset.asstr("utf-8")[...]  # h5py labels NumPy's bytes ASCII, whatever they hold
    return dataset[...]


def read_images(path: Path) -> pd.DataFrame:
    """The label, size and location of each stimulus, in the file's order."""
    with open_hdf5(path) as file:
        images = _linked_pictures(file, path) if "shapes" in file else _held_pictures(file, path)
        if "label" in file and "px_per_degree" in file:  # write_pysaliency adds these
            images = images.assign(px_per_degree=_values(file["px_per_degree"]))
            images.index = pd.Index(_values(file["label"]))
    return images


def _linked_pictures(file: h5py.File, path: Path) -> pd.DataFrame:
    """FileStimuli, which name their pictures' files. A label is the path below their common folder."""
    names = [name.replace("\\", "/") for name in _values(file["filenames"])]
    locations = [os.path.normpath(path.resolve().parent / name) for name in names]
    common = os.path.commonpath([Path(location).parent for location in locations])
    labels = [Path(location).relative_to(common).as_posix() for location in locations]
    return _images(labels, locations, list(_values(file["shapes"])))


def _held_pictures(file: h5py.File, path: Path) -> pd.DataFrame:
    """Stimuli, which hold their pictures as the arrays "0", "1" and so on."""
    numbers = list(map(str, range(file.attrs["size"])))
    labels = list(_values(file["filenames"])) if "filenames" in file else numbers
    locations = [f"{path.resolve()}{ARRAY_MARK}{number}" for number in numbers]
    return _images(labels, locations, [file[number].shape for number in numbers])


def _images(labels: list[str], locations: list[str], shapes: list[tuple]) -> pd.DataFrame:
    images = pd.DataFrame({"stimulus": locations}, labels)
    images[["height", "width"]] = [shape[:2] for shape in shapes]
    return images


def read_array(path: Path, name: str) -> np.ndarray:
    """One stimulus or map from a file."""
    with open_hdf5(path) as file:
        return _values(file[name])


def array_names(path: Path) -> list[str]:
    """The names of all the arrays in a file, at any depth."""
    with open_hdf5(path) as file:
        names: list[str] = []
        file.visit(names.append)
        return [name for name in names if isinstance(file[name], h5py.Dataset)]


def read_rows(path: Path, labels: pd.Index) -> pd.DataFrame:
    """The fixations in a file of Fixations, FixationTrains or ScanpathFixations."""
    with open_hdf5(path) as file:
        arrays = _arrays(file.get("scanpaths", file))
        if arrays["x"].ndim == 1:
            columns = _flat_columns(arrays, history=_values(file["x_hist"]))
        else:
            columns = _unpadded_columns(arrays)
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
    if "t" in rows:
        times = rows.pop("t")
        # Datasets without times count the fixations instead.
        are_seconds = (times - rows["order"]).nunique() > 1
        if are_seconds:
            rows["onset [s]"] = times
    return rows.rename(columns={"duration": "duration [s]"})


def _arrays(root: h5py.Group) -> dict[str, np.ndarray]:
    """The arrays in a group and in its groups of attributes, under our names."""
    arrays = {}
    for group in [root, *(part for part in root.values() if isinstance(part, h5py.Group))]:
        for name, part in group.items():
            if isinstance(part, h5py.Dataset) and part.ndim and not name.endswith("_hist"):
                bare = name.removeprefix("train_")
                arrays[_RENAMED.get(bare, bare)] = _values(part)
    return arrays


def _flat_columns(arrays: dict[str, np.ndarray], history: np.ndarray) -> dict[str, np.ndarray]:
    """From arrays over fixations. Each one's `history` lists those before it in its trial."""
    x = arrays["x"]
    columns = {name: values for name, values in arrays.items() if values.shape == x.shape}
    earlier = (~np.isnan(history.reshape(len(x), -1))).sum(axis=1)
    return columns | {"order": earlier + 1}


def _unpadded_columns(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """From arrays over (trial, place), over trials or over fixations."""
    x = arrays["x"]
    # Only the NaN after a trial's last position are padding.
    is_fixation = np.logical_or.accumulate(~np.isnan(x[:, ::-1]), axis=1)[:, ::-1]
    trial, place = np.nonzero(is_fixation)
    columns = {"trial": trial, "order": place + 1}
    for name, values in arrays.items():
        if values.shape == x.shape:
            columns[name] = values[trial, place]
        elif values.shape == (len(x),):
            columns[name] = values[trial]
        elif values.shape == trial.shape:
            columns[name] = values
    return columns
