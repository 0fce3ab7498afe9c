"""Write a study as pysaliency's HDF5 files."""

import json
import tempfile
from os import PathLike
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.export import to_table
from workbench.io.pixels import read_pixels
from workbench.runtime.for_each import for_each
from workbench.schema.positions import SHIFTS


def write_pysaliency(study: xr.Dataset, folder: str | PathLike[str]) -> None:
    """Write ``fixations.hdf5`` and ``stimuli.hdf5`` for ``pysaliency.read_hdf5``.

    The pictures go into the second file. A study without pictures gets a distinct blank one for
    each image, since pysaliency tells stimuli apart by their pixels. Existing files are never
    replaced.

    Parameters
    ----------
    study
        Its positions, subjects, order and times are written, with times in seconds. So are an
        aligned study's correction and shifts. Further variables are not.
    folder
        Where the two files go. It is made if need be.

    Examples
    --------
    >>> wb.write_pysaliency(wb.simulate_study(images=2, size=(200, 150)), "exported")
    >>> wb.read_fixations("exported/fixations.hdf5").image.values.tolist()
    ['simulated-01', 'simulated-02']
    """
    study = schema.require_study(study)
    folder = Path(folder).expanduser()
    writers = {"fixations.hdf5": _write_fixations, "stimuli.hdf5": _write_stimuli}
    for name in writers:
        if (folder / name).exists():
            raise ValueError(f"{folder / name} exists. Remove it, or choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".partial") as staging:
        for name, write in writers.items():
            with h5py.File(Path(staging, name), "w") as file:
                write(file, study)
        for name in writers:  # only once both are complete
            Path(staging, name).rename(folder / name)


def _write_fixations(file: h5py.File, study: xr.Dataset) -> None:
    """FixationTrains: arrays over (trial, place in it), padded with NaN."""
    rows = to_table(study, per="fixation")
    by_trial = rows.groupby(["image", "subject", "trial"], sort=False, dropna=False)
    trial = by_trial.ngroup().to_numpy()
    place = by_trial.cumcount().to_numpy()
    trials = by_trial.head(1)

    def padded(values: pd.Series) -> np.ndarray:
        return schema.pad(values.to_numpy(float), trial, place, (len(trials), place.max() + 1))

    # Without onsets, pysaliency's own datasets count the fixations.
    has_onsets = rows["onset"].notna().all() and study.attrs.get("onsets") != schema.SUMMED_ONSETS
    times = rows["onset"] / 1000 if has_onsets else rows["order"] - 1
    subject_numbers, _ = pd.factorize(trials["subject"], sort=True)
    _write_attributes(file, {})
    file.update(
        train_xs=padded(rows["x"]),
        train_ys=padded(rows["y"]),
        train_ts=padded(times),
        train_ns=study.indexes["image"].get_indexer(trials["image"]),
        train_subjects=subject_numbers,
    )
    per_trial = {"subject_label": np.char.encode(trials["subject"].to_numpy(str))}
    per_fixation = {"durations": padded(rows["duration"] / 1000), "order": padded(rows["order"])}
    if schema.alignment_of(study):
        per_trial["aligned"] = np.char.encode(trials["aligned"].to_numpy(str))
        per_fixation |= {name: padded(rows[name]) for name in SHIFTS if name in rows}
    _write_attributes(file.create_group("scanpath_attributes"), per_trial)
    _write_attributes(file.create_group("scanpath_fixation_attributes"), per_fixation)
    mapping = json.dumps({"durations": "duration"})
    file.attrs.update(type="FixationTrains", version="1.2", scanpath_attribute_mapping=mapping)


def _write_stimuli(file: h5py.File, study: xr.Dataset) -> None:
    """Stimuli: the pictures as the arrays "0", "1" and so on."""

    def write(number: int, width: int, height: int) -> None:
        if location := str(study["stimulus"].values[number]):
            pixels = read_pixels(location, width, height)
        else:
            pixels = np.zeros((height, width, 3), np.uint8)
            pixels[0, 0] = list(number.to_bytes(3))  # its number as a colour makes it distinct
        file.create_dataset(str(number), data=pixels, compression="gzip", compression_opts=1)

    widths, heights = schema.image_sizes(study).T.tolist()
    for_each(write, range(len(widths)), widths, heights, stage="Writing pictures")
    labels = study["image"].values.astype(object)
    degrees = schema.known_px_per_degree(study)
    _write_attributes(file, {"filenames": labels, "label": labels, "px_per_degree": degrees})
    file.attrs.update(type="Stimuli", version="1.1", size=len(labels))


def _write_attributes(group: h5py.Group, arrays: dict[str, Any]) -> None:
    """What pysaliency calls attributes: further arrays, with a list of their names."""
    group.update(arrays)
    group.attrs["__attributes__"] = json.dumps(list(arrays))
