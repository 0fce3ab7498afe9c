"""Find the damage in a store of format 1, which has no list of its files.

Zarr writes no file for a chunk that is all fill value (NaN, 0 or empty text), so a chunk without a
file has been lost only if something else shows that it held data.
"""

import math
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr
import zarr
from zarr.codecs import ZstdCodec

from workbench import schema
from workbench.io.filenames import is_clutter
from workbench.io.store.manifest import HEADER, Manifest, damaged
from workbench.io.store.zstandard import is_whole_frame

# The first of each row has a value wherever all the others, its witnesses, have one. Variables that
# a table or a joined result can lack, such as durations and metrics, have no row.
_IMPLIED = (
    ("x", "y"),
    ("x", "order"),
    ("y", "x"),
    ("order", "x", "subject"),
    ("n_fixations", "bandwidth"),
    ("n_subjects", "bandwidth"),
    ("bandwidth", "fixation_log_likelihood"),
    ("weight", "fixation_log_likelihood"),
    ("log_likelihood", "fixation_log_likelihood"),
    ("fixation_log_likelihood", "x", "log_likelihood", "bandwidth"),
    ("alpha", "pilot_bandwidth", "fixation_log_likelihood"),
    ("pilot_bandwidth", "alpha", "fixation_log_likelihood"),
    ("fold_pilot_bandwidth", "pilot_bandwidth", "fold_bandwidth"),
    ("fold_bandwidth", "fold_weight"),
    ("fold_weight", "fold_bandwidth"),
    ("model_density", "tilt"),
    ("tilt", "model_density"),
    ("tracker_x", "tracker_y"),
    ("tracker_y", "tracker_x"),
    ("tracker_onset", "tracker_x", "tracker_duration"),
    ("name", "importance"),
)


class Chunks(NamedTuple):
    """One variable's grid of chunks."""

    size: tuple[int, ...]
    has_file: np.ndarray


def survey(store: Path, variables: Iterable[str]) -> tuple[Manifest, dict[str, Chunks]]:
    """List the files that are there, and refuse a store in which one is cut short or left a gap."""
    manifest: Manifest = {}
    grids = {}
    for name in variables:
        try:
            array = zarr.open_array(store / name, mode="r", zarr_format=3)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise damaged(store, f"{name}/{HEADER} is lost or unreadable") from error
        is_zstd = [type(codec) for codec in array.compressors] == [ZstdCodec]
        grid = [
            math.ceil(n / max(step, 1)) for n, step in zip(array.shape, array.chunks, strict=True)
        ]
        has_file = np.zeros(grid, bool)
        manifest[f"{name}/{HEADER}"] = (store / name / HEADER).stat().st_size, None
        for index in np.ndindex(*grid):
            key = "/".join([name, "c", *map(str, index)])
            if (store / key).is_file():
                if is_zstd and not is_whole_frame(store / key):
                    raise damaged(store, f"{key} is cut short or has changed")
                has_file[index] = True
                manifest[key] = (store / key).stat().st_size, None
            elif _was_emptied(store / key, store / name):
                raise damaged(store, f"it has lost {key}")
        grids[name] = Chunks(array.chunks, has_file)
    return manifest, grids


def _was_emptied(chunk: Path, variable: Path) -> bool:
    """Whether a missing chunk left an empty folder. Zarr makes one only to put a chunk into it."""
    folder = next(parent for parent in chunk.parents if parent.is_dir())
    return folder != variable and all(is_clutter(entry.name) for entry in folder.iterdir())


def check_contents(store: Path, dataset: xr.Dataset, grids: dict[str, Chunks]) -> None:
    """Refuse a store whose other variables show that a chunk without a file held data."""
    gapped = [name for name, grid in grids.items() if name in dataset and not grid.has_file.all()]
    for name in gapped:
        if _is_never_blank(name, dataset):
            raise damaged(store, f"it has lost values of {name}")
    for name, *witnesses in _IMPLIED:
        if name not in gapped or not set(witnesses) <= set(dataset.data_vars):
            continue
        if _has_lost_values(name, witnesses, dataset, grids):
            raise damaged(store, f"{name} has lost values that {witnesses[0]} still has")
    # Blanking every label, to anonymise a study, leaves the same files as losing them does.
    has_no_subjects = "subject" in gapped and not grids["subject"].has_file.any()
    if has_no_subjects and "x" in dataset.data_vars and dataset["x"].count():
        warnings.warn(
            f"{store} names no subjects. Unless they were removed on purpose, it has lost a file: "
            "copy the whole folder again.",
            stacklevel=3,
        )


def _has_lost_values(
    name: str, witnesses: list[str], dataset: xr.Dataset, grids: dict[str, Chunks]
) -> bool:
    """Whether a variable lacks a chunk's file at a place where all the witnesses have values."""
    expected = _has_value(dataset[witnesses[0]], grids[witnesses[0]])
    for witness in witnesses[1:]:
        expected = expected & _has_value(dataset[witness], grids[witness])
    found = _has_value(dataset[name], grids[name])
    stored = _has_file(dataset[name], grids[name])

    shared_dims = set(found.dims) & set(expected.dims)

    def over_shared_dims(flags: xr.Variable) -> xr.Variable:
        return flags.any([dim for dim in flags.dims if dim not in shared_dims])

    expected, found, stored = map(over_shared_dims, (expected, found, stored))
    # If it has blanks in the chunks that are there too, its owner masked it.
    was_masked = (expected & ~found & stored).any()
    return bool((expected & ~stored).any()) and not was_masked


def _is_never_blank(name: str, dataset: xr.Dataset) -> bool:
    """Whether no chunk of this variable can be all fill value, so that each must have a file."""
    variable = dataset[name]
    is_integer = variable.dtype.kind in "iub"
    if name in ("width", "height"):
        return is_integer and "image" in dataset.indexes
    if name not in dataset.indexes:
        return False
    # Other numbered things can all be 0, as the trials of joined recordings are.
    is_labels = name == "fixation" or not is_integer
    return name in ("image", "model") or (is_labels and variable.size > 1)


def _has_file(array: xr.DataArray, chunks: Chunks) -> xr.Variable:
    """Whether each cell's chunk has a file. For maps, which are large, whether each image's has."""
    if array.chunks:
        has_file = chunks.has_file.any(axis=tuple(range(1, array.ndim)))
        return xr.Variable(array.dims[:1], has_file.repeat(chunks.size[0])[: len(array)])
    places = (np.arange(n) // step for n, step in zip(array.shape, chunks.size, strict=True))
    return xr.Variable(array.dims, chunks.has_file[np.ix_(*places)])


def _has_value(array: xr.DataArray, chunks: Chunks) -> xr.Variable:
    if array.chunks:
        return _has_file(array, chunks)
    if array.dtype.kind == "O":
        return array.variable != ""
    return array.variable.notnull() & _has_file(array, chunks)


def with_checksum(stored: xr.Dataset) -> xr.Dataset:
    """Tie a fit to its fixations, as fits now are, unless it was visibly edited before saving."""
    if "n_fixations" not in stored or not schema.is_fit(stored) or "fixations_checksum" in stored:
        return stored
    try:
        checksums = schema.fixations_checksum(schema.require_fit(stored))
    except ValueError:  # it opens all the same, and what would use it says what is wrong
        return stored
    return stored.assign(
        fixations_checksum=(stored["n_fixations"].dims, checksums.reshape(stored["image"].shape))
    )
