"""The data model: what variables mean, and how fixations are padded and unpadded.

A study has its fixations over (image, fixation). What describes an image is a coordinate, so that
``.where`` filters fixations without spreading the image's size over them.
"""

import uuid
from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from itertools import pairwise, starmap
from typing import Any, TypeVar

import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr

from workbench import fingerprints, parallel
from workbench.resources import __version__

Labelled = TypeVar("Labelled", xr.Dataset, xr.DataArray)

FIXATION_DIMS = ("image", "fixation")
MAP_DIMS = ("image", "y", "x")
ASSUMED_DEGREES = 30.0
ASSUMED_DEGREES_NOTE = f"px_per_degree is unknown; the longer side counts as {ASSUMED_DEGREES:g}°"
MAX_SIDE = 16_384
CHUNK_SLOTS = 2**15

_NOT_OF_IMAGES = {
    *("model", "kind", "predictor", "variant", "step", "validation", "metric"),
    *("fixation", "fold", "component", "observer_set"),
}
_DIM_ORDER = ("image", "fixation", "fold", "component", "bias_y", "bias_x", "row", "column")
BITS = "bit/fixation"
MEANINGS: dict[Hashable, tuple[str, str]] = {
    "x": ("horizontal position, from the left edge", "px"),
    "y": ("vertical position, from the top edge", "px"),
    "subject": ("observer", ""),
    "trial": ("viewing", ""),
    "order": ("fixation number in the trial", "1"),
    "onset": ("start of the fixation", "ms"),
    "duration": ("duration of the fixation", "ms"),
    "width": ("image width", "px"),
    "height": ("image height", "px"),
    "px_per_degree": ("pixels per degree of visual angle", "px/deg"),
    "stimulus": ("where the picture is", ""),
    "true_log_likelihood": ("score of the density that generated the simulated fixation", "bit"),
    "log_likelihood": ("held-out log-likelihood over uniform", BITS),
    "fixation_log_likelihood": ("held-out log-likelihood of each fixation over uniform", "bit"),
    "bandwidth": ("kernel bandwidth (geometric mean, if adaptive)", "px"),
    "pilot_bandwidth": ("bandwidth of the pilot density", "px"),
    "alpha": ("alpha in bandwidth = alpha / sqrt(pilot density)", "1"),
    "weight": ("mixture weight", "1"),
    "fold_bandwidth": ("bandwidth used while this subject is held out", "px"),
    "fold_pilot_bandwidth": ("pilot bandwidth used while this subject is held out", "px"),
    "fold_weight": ("mixture weight used while this subject is held out", "1"),
    "center_bias": ("density of the other images' fixations, over uniform", "1"),
    "baseline_bias": ("the centre bias, where it is no part of the mixture", "1"),
    "tilt": ("power of the model by which kernels are multiplied", "1"),
    "model_density": ("the saliency model's density", "1/px"),
    "log_likelihood_without_model": ("the same fit's log-likelihood without its model", BITS),
    "fixations_checksum": ("ties the fit to its fixations", "1"),
    "parameters_checksum": ("ties the parameters to their folds", "1"),
    "n_fixations": ("number of fixations", "1"),
    "n_subjects": ("number of observers", "1"),
    "reason": ("why the image has no score", ""),
    "information_gain": ("log-likelihood over the baseline", BITS),
    "auc": ("area under the ROC curve", "1"),
    "sauc": ("shuffled AUC", "1"),
    "cc": ("correlation with the empirical map", "1"),
    "sim": ("histogram intersection with the empirical map", "1"),
    "kl": ("Kullback-Leibler divergence from the empirical map", "nat"),
    "ceiling_gain": ("the ceiling's information gain", BITS),
    "loss": ("log-likelihood below the ceiling", BITS),
    "explained": ("share of the ceiling's information gain", "1"),
    "ceiling_gain_without_model": ("the information gain of the ceiling without its model", BITS),
    "explained_without_model": ("share of the gain of the ceiling without its model", "1"),
    "nss": ("normalised scanpath saliency", "1"),
    "importance": ("change in the scene's descriptions when the object is removed", "1"),
    "rt": ("reaction time", "ms"),
    "soa": ("stimulus onset asynchrony", "ms"),
    "slope": ("change in reaction time per SD of cell saliency", "ms"),
    "contrast": ("reaction time in the most salient third of cells, less that in the least", "ms"),
    "reversal": ("slope at the longest SOA, less that at the shortest", "ms"),
    "time": ("time", "ms"),
    "fps": ("frame rate", "1/s"),
    "dwell_time": ("time spent in the area, per trial", "ms"),
    "fixation_count": ("fixations in the area, per trial", "1"),
    "time_to_first_fixation": ("time to the first fixation in the area", "ms"),
    "density_mass": ("share of the fitted density in the area", "1"),
    "area_share": ("share of the image in the area", "1"),
    "density": ("fixation density", "1/px"),
}


def finish(result: Labelled, *, chunked: bool = True, **attrs: Any) -> Labelled:
    """Give a new result its units and settings. One that holds fixations is chunked along ``image``."""
    if isinstance(result, xr.DataArray):
        return finish(result.to_dataset())[result.name].assign_attrs(
            attrs, workbench_version=__version__
        )
    result = result.copy()
    chunked = chunked and "fixation" in result.dims
    step = _chunk_images(result.sizes.get("fixation", 1))
    for name, variable in result.variables.items():
        if name in MEANINGS:
            long_name, units = MEANINGS[name]
            variable.attrs = {"long_name": long_name, "units": units} | variable.attrs
        if (
            chunked
            and name in result.data_vars
            and "image" in variable.dims
            and not variable.chunks
        ):
            chunks = tuple(step if dim == "image" else -1 for dim in variable.dims)
            variable.data = da.from_array(variable.data, chunks=chunks, name=False)
    return result.assign_attrs(attrs, workbench_version=__version__)


def provenance(source: xr.Dataset | xr.DataArray) -> dict[str, Any]:
    """The attributes that follow data into everything made from it."""
    return {key: source.attrs[key] for key in ("dataset", "simulated") if key in source.attrs}


def over_images(data: Labelled, dim: str = "image") -> Labelled:
    """Restore the image (or trial) dimension that ``.sel(image=name)`` removed."""
    if dim in data.dims:
        return data
    own = [name for name, c in data.coords.items() if not c.dims and name not in _NOT_OF_IMAGES]
    scalars = {name: (dim, data[name].values[None], data[name].attrs) for name in own}
    return data.drop_vars(own).expand_dims(dim).assign_coords(scalars)


def require(data: object, names: Iterable[str], what: str) -> xr.Dataset:
    """Check that `data` is a Dataset with images and these variables; `what` names its source."""
    if not isinstance(data, xr.Dataset):
        raise ValueError(f"Expected {what}, but got a {type(data).__name__}.")
    if missing := [name for name in ("image", *names) if name not in data.variables]:
        raise ValueError(f"Expected {what}, but this Dataset has no {', '.join(missing)}.")
    if not data["image"].size:
        raise ValueError("The selection holds no images. Select at least one.")
    data = over_images(data)
    if "image" not in data.indexes:
        raise ValueError(f"Expected {what}, but its images have no labels. Keep that coordinate.")
    if not data.indexes["image"].is_unique:
        twice = data.indexes["image"][data.indexes["image"].duplicated()][0]
        raise ValueError(
            f"The image {twice!r} is there twice. To pool observers, join the tables from "
            "to_table and pass them to read_fixations."
        )
    return data


def require_study(study: object) -> xr.Dataset:
    """Check that `study` has fixations and image sizes, and put its dimensions in the usual order."""
    names = ("x", "y", "subject", "width", "height")
    checked = require(study, names, "a study from read_fixations or load_dataset")
    for name in ("x", "y"):
        if set(dims := checked.variables[name].dims) != set(FIXATION_DIMS):
            raise ValueError(
                f"{name} must be over (image, fixation), not {dims}. Select fixations with a list "
                "or slice, and join studies along image. To compare fits, join their ioc(fit)."
            )
    if not checked.sizes["fixation"]:
        raise ValueError("The selection holds no fixations. Select at least one.")
    for name in ("width", "height"):
        if checked.variables[name].dims != ("image",) or checked[name].isnull().any():
            raise ValueError(f"Every image needs its own {name}. Select images that have one.")
    for variable in checked.variables.values():
        known = [dim for dim in variable.dims if dim in _DIM_ORDER]
        if known != sorted(known, key=_DIM_ORDER.index):
            return checked.transpose(*_DIM_ORDER, ..., missing_dims="ignore")
    return checked


def is_fit(data: xr.Dataset) -> bool:
    """Whether this is a fit or part of one, going by the dimensions that only fits have."""
    own = [data[name].dims for name in ("fold", "component") if name in data.coords]
    return any(dims != ("image",) for dims in own) and "x" not in data.dims


def require_fit(fit: object) -> xr.Dataset:
    """Check that `fit` has fitted parameters, and still the fixations that they were fitted to."""
    names = ("log_likelihood", "bandwidth", "weight")
    checked = require(require_study(fit), names, "the result of fit(study)")
    check_fit_is_current(checked)
    return checked


def check_fit_is_current(fit: xr.Dataset) -> None:
    """Refuse a fit whose fixations or subjects were edited. Parts that were dropped are not missed."""
    of_images = [fit[name] for name in ("log_likelihood", "n_fixations", "weight") if name in fit]
    if any("fixation" in variable.dims for variable in of_images):
        raise ValueError(
            "This fit was filtered by fixation, so its results no longer belong to its fixations. "
            "Filter the study and fit again. A fit's images can be selected with .sel or .isel."
        )
    if not {"x", "y", "subject"} <= set(fit.variables):
        return
    fit = require_study(fit)
    checksums, counts = fixations_checksum(fit)
    if "fixations_checksum" in fit:
        found, expected = checksums, fit["fixations_checksum"].values
    elif "n_fixations" in fit:
        found, expected = counts, fit["n_fixations"].values
    else:
        return
    masked = np.isnan(expected) & (counts == 0)  # by .where over images
    if (edited := (found != expected) & ~masked).any():
        raise ValueError(
            f"The fixations, subjects or size of {fit.indexes['image'][edited.argmax()]!r} changed "
            "after fitting, so the results no longer belong to them. Edit the study and fit again."
        )


def fixations_checksum(study: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Each image's checksum of all that a fit depends on, and its number of fixations."""
    image, _, columns = to_rows(study, ("x", "y", "subject"))
    position = np.column_stack([columns["x"], columns["y"]])
    subject = pd.factorize(columns["subject"], use_na_sentinel=False)[0]
    checksums = fingerprints.of_fixations(image, subject, position, geometry(study))
    return checksums, np.bincount(image, minlength=len(checksums))


def geometry(study: xr.Dataset) -> np.ndarray:
    """Each image's width, height and pixels per degree."""
    return np.column_stack([image_sizes(study), known_px_per_degree(study)])


def for_images(data: Labelled, study: xr.Dataset, name: str) -> Labelled:
    """The part of `data`, the argument called `name`, that belongs to the study's images."""
    if not isinstance(data, xr.Dataset | xr.DataArray):
        raise ValueError(f"{name} must be labelled by image, but it is a {type(data).__name__}.")
    data, wanted = over_images(data), study.indexes["image"]
    if "image" not in data.indexes:
        if data.sizes["image"] != len(wanted):
            raise ValueError(
                f"{name} has {data.sizes['image']} unlabelled images and the study has "
                f"{len(wanted)}. Give it an image coordinate."
            )
        return data.assign_coords(image=wanted)
    if len(missing := wanted.difference(data.indexes["image"])):
        raise ValueError(
            f"{name} lacks {len(missing)} of the study's images, such as {missing[0]!r}. Add them, "
            "or select the others with study.sel(image=...)."
        )
    return data if wanted.equals(data.indexes["image"]) else data.sel(image=wanted)


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Refuse an argument that is not one of its choices."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_names(name: str, values: Iterable[str], choices: Iterable[str]) -> list[str]:
    """One or more of the choices, as a list without repeats."""
    chosen = [values] if isinstance(values, str) else list(dict.fromkeys(values))
    for value in chosen or [""]:
        check_choice(name, value, choices)
    return chosen


def image_coords(study: xr.Dataset | xr.DataArray) -> dict[Hashable, xr.Variable]:
    """The labels, sizes and other coordinates that describe the images."""
    return {name: c.variable for name, c in study.coords.items() if c.dims == ("image",)}


def clusters(study: xr.Dataset | xr.DataArray) -> np.ndarray:
    """For each image, the label of what it is not independent of: its video, or else itself."""
    return study["video" if "video" in study.coords else "image"].values


def image_unit(study: xr.Dataset | xr.DataArray) -> str:
    """What a sample of the images consists of: clips, if they are frames."""
    return "clip" if "video" in study.coords else "image"


def image_sizes(study: xr.Dataset | xr.DataArray) -> np.ndarray:
    """Each image's width and height, as an (image, 2) array of integers."""
    return np.column_stack([study["width"].values, study["height"].values]).astype(int)


def known_px_per_degree(study: xr.Dataset | xr.DataArray) -> np.ndarray:
    """Each image's pixels per degree, NaN where unknown."""
    given = study["px_per_degree"].values if "px_per_degree" in study.coords else np.nan
    return np.broadcast_to(given, study["width"].shape).astype(float)


def px_per_degree(study: xr.Dataset | xr.DataArray) -> np.ndarray:
    """Each image's pixels per degree, taking its longer side as 30 degrees where unknown."""
    known = known_px_per_degree(study)
    return np.where(np.isnan(known), image_sizes(study).max(axis=1) / ASSUMED_DEGREES, known)


def degrees_note(study: xr.Dataset | xr.DataArray) -> dict[str, Any]:
    """The attribute by which a result that needed degrees says that it had to assume them."""
    return {"degrees": ASSUMED_DEGREES_NOTE} if np.isnan(known_px_per_degree(study)).any() else {}


def pad(values: np.ndarray, image: np.ndarray, slot: np.ndarray, shape: tuple) -> np.ndarray:
    """Spread flat values over (image, slot). Padding is NaN, or empty text."""
    is_text = values.dtype.kind in "OUT"
    full_shape = (*shape, *values.shape[1:])
    result = np.full(full_shape, "", object) if is_text else np.full(full_shape, np.nan)
    result[image, slot] = values
    return result


def lazy_pad(values: np.ndarray, image: np.ndarray, slot: np.ndarray, shape: tuple) -> da.Array:
    """As `pad`, for values sorted by image, but chunk by chunk on demand. So padding takes no memory."""
    firsts, name = (
        [*range(0, shape[0], _chunk_images(shape[1])), shape[0]],
        f"pad-{uuid.uuid4().hex}",
    )
    runs = list(starmap(slice, pairwise(np.searchsorted(image, firsts))))
    counts = tuple(np.diff(firsts).tolist())
    graph = {
        (name, n, 0): (
            partial(_pad_chunk, values[run], image[run], slot[run], (count, shape[1]), first),
        )
        for n, (run, first, count) in enumerate(zip(runs, firsts, counts, strict=False))
    }
    return da.Array(
        graph, name, (counts, (shape[1],)), meta=pad(values[:0], image[:0], slot[:0], (0, 0))
    )


def _pad_chunk(
    values: np.ndarray, image: np.ndarray, slot: np.ndarray, shape: tuple, first: int
) -> np.ndarray:
    return pad(values, image - first, slot, shape)


def _chunk_images(slots: int) -> int:
    return max(CHUNK_SLOTS // max(slots, 1), min(32, 2**20 // max(slots, 1)), 1)


def from_rows(rows: pd.DataFrame, image: np.ndarray, coords: Mapping[Any, Any]) -> xr.Dataset:
    """Pad a table whose rows are sorted by `image`, their positions among the images."""
    empty = xr.Dataset(coords=coords)
    counts = np.bincount(image, minlength=empty.sizes["image"])
    slot = np.arange(len(image)) - (np.cumsum(counts) - counts)[image]
    shape = (len(counts), int(max(1, counts.max())))

    def shared(column: pd.Series) -> np.ndarray:  # one object a label, not one a row
        if column.dtype.kind in "fiub":
            return column.to_numpy()
        codes, labels = pd.factorize(column)
        return np.append(labels.to_numpy(object), "")[codes]

    variables = {
        name: (FIXATION_DIMS, lazy_pad(shared(rows[name]), image, slot, shape)) for name in rows
    }
    # Numbered slots let xarray join studies whose padding differs.
    return xr.Dataset(variables, empty.coords).assign_coords(fixation=np.arange(shape[1]))


def to_rows(
    study: xr.Dataset, names: Iterable[Hashable]
) -> tuple[np.ndarray, np.ndarray, dict[Hashable, np.ndarray]]:
    """Drop the padding: each fixation's image position, its slot, and the named variables."""
    names, sizes = list(names), {dim: study.sizes[dim] for dim in FIXATION_DIMS}
    arrays = [study.variables[name].set_dims(sizes).data for name in ("x", *names)]
    if not any(isinstance(array, da.Array) for array in arrays):
        parts = _without_padding(*arrays)
    else:
        chunks = (arrays[0].chunks[0] if isinstance(arrays[0], da.Array) else -1, -1)
        lazy = (
            a.rechunk(chunks) if isinstance(a, da.Array) else da.from_array(a, chunks, name=False)
            for a in arrays
        )
        operands = [part for array in lazy for part in (array, "ij")]
        meta, token = np.empty((0, 0), object), f"rows-{uuid.uuid4().hex}"
        blocks = da.blockwise(
            _without_padding,
            "ij",
            *operands,
            adjust_chunks={"i": 1, "j": 2 + len(names)},
            meta=meta,
            name=token,
        )
        parts = blocks.compute(optimize_graph=False, **parallel.local())
    counts, slot, *columns = map(np.concatenate, parts.T)
    return np.arange(len(counts)).repeat(counts), slot, dict(zip(names, columns, strict=True))


def _without_padding(x: np.ndarray, *arrays: np.ndarray) -> np.ndarray:
    real = ~np.isnan(x)
    return np.fromiter(
        [real.sum(axis=1), real.nonzero()[1], *(array[real] for array in arrays)], object
    )[None]


def pixel_coords(width: int, height: int) -> dict[Hashable, np.ndarray]:
    """The positions of a picture's pixel centres."""
    return {"y": np.arange(height) + 0.5, "x": np.arange(width) + 0.5}


def as_maps(
    values: da.Array, study: xr.Dataset, name: str, between: Mapping | None = None, **attrs: Any
) -> xr.DataArray:
    """Label a lazy stack over the study's images, any dimensions `between`, then y and x."""
    between = dict(between or {})
    coords = image_coords(study) | between | pixel_coords(values.shape[-1], values.shape[-2])
    maps = xr.DataArray(values, coords, ("image", *between, "y", "x"), name=name)
    return finish(maps, **provenance(study), **attrs)


def map_shape(study: xr.Dataset | xr.DataArray) -> tuple[int, int]:
    """The height and width that hold every image of the study."""
    width, height = image_sizes(study).max(axis=0)
    return int(height), int(width)


def image_area(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    """Blank what lies beyond a smaller image's edge, and return the view of what lies within."""
    picture[..., height:, :] = picture[..., :height, width:] = np.nan
    return picture[..., :height, :width]
