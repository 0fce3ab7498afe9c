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


def write_pysaliency(study: xr.Dataset, folder: str | PathLike[str]) -> None:
    """Write ``fixations.hdf5`` and ``stimuli.hdf5`` for ``pysaliency.read_hdf5``.

    The pictures go into the second file. A study without pictures gets a distinct blank one for
    each image, since pysaliency tells stimuli apart by their pixels. Existing files are never
    replaced.
    """
    from workbench.io.pixels import read_pixels

    study, folder = schema.require_study(study), Path(folder).expanduser()
    names = ("fixations.hdf5", "stimuli.hdf5")
    if taken := [name for name in names if (folder / name).exists()]:
        raise ValueError(f"{folder / taken[0]} exists. Remove it, or choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".partial") as staging:
        with h5py.File(Path(staging, names[0]), "w") as file:
            _write_trains(file, to_table(study, per="fixation"), study.indexes["image"])
        with h5py.File(Path(staging, names[1]), "w") as file:
            for n, (width, height) in enumerate(schema.image_sizes(study)):
                if location := str(study["stimulus"].values[n]):
                    pixels = read_pixels(location, width, height)
                else:
                    pixels = np.zeros((height, width, 3), np.uint8)
                    pixels[0, 0] = list(n.to_bytes(3))
                file.create_dataset(str(n), data=pixels, compression="gzip", compression_opts=1)
            labels = study["image"].values.astype(object)
            extras = {"filenames": labels, "label": labels}
            _write_group(file, extras | {"px_per_degree": schema.known_px_per_degree(study)})
            file.attrs.update(type="Stimuli", version="1.1", size=len(labels))
        for name in names:
            Path(staging, name).rename(folder / name)


def _write_group(group: h5py.Group, arrays: dict[str, Any]) -> None:
    group.update(arrays)
    group.attrs["__attributes__"] = json.dumps(list(arrays))


def _write_trains(file: h5py.File, rows: pd.DataFrame, labels: pd.Index) -> None:
    trials = rows.groupby(["image", "subject", "trial"], sort=False, dropna=False)
    trial, place, first = trials.ngroup().to_numpy(), trials.cumcount().to_numpy(), trials.head(1)

    def padded(values: Any) -> np.ndarray:
        return schema.pad(np.asarray(values, float), trial, place, (len(first), place.max() + 1))

    times = rows["onset"] / 1000 if rows["onset"].notna().all() else rows["order"] - 1
    _write_group(file, {})
    file.update(train_xs=padded(rows["x"]), train_ys=padded(rows["y"]), train_ts=padded(times))
    file.update(train_ns=labels.get_indexer(first["image"]))
    file.update(train_subjects=pd.factorize(first["subject"], sort=True)[0])
    subjects = {"subject_label": np.char.encode(first["subject"].to_numpy(str))}
    _write_group(file.create_group("scanpath_attributes"), subjects)
    per_fixation = {"durations": padded(rows["duration"] / 1000), "order": padded(rows["order"])}
    _write_group(file.create_group("scanpath_fixation_attributes"), per_fixation)
    mapping = json.dumps({"durations": "duration"})
    file.attrs.update(type="FixationTrains", version="1.2", scanpath_attribute_mapping=mapping)
