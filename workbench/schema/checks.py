"""Check what a function was given, and say what to do if it is something else."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from workbench.schema import fingerprints
from workbench.schema.geometry import image_geometry
from workbench.schema.padding import to_rows
from workbench.schema.variables import FIXATION_DIMS, Labelled

_NOT_OF_IMAGES = {
    *("model", "kind", "predictor", "variant", "step", "validation", "metric"),
    *("fixation", "fold", "component", "observer_set"),
}
_DIM_ORDER = ("image", "fixation", "fold", "component", "bias_y", "bias_x", "row", "column")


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
    checksums = fingerprints.of_fixations(image, subject, position, image_geometry(study))
    return checksums, np.bincount(image, minlength=len(checksums))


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
