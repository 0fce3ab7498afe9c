"""Check what a function was given, and say what to do if it is something else."""

from collections.abc import Iterable

import pandas as pd
import xarray as xr

from workbench.schema.variables import FIXATION_DIMS

# Scalar coordinates that selecting leaves behind, and that describe no image.
_NOT_OF_IMAGES = """
    model kind predictor variant step validation metric fixation fold component observer_set
    position_set
""".split()
_DIM_ORDER = ("image", "fixation", "fold", "component", "bias_y", "bias_x", "row", "column")


def over_images[Labelled: (xr.Dataset, xr.DataArray)](
    data: Labelled, dim: str = "image"
) -> Labelled:
    """Restore the image (or trial) dimension that ``.sel(image=name)`` removed."""
    if dim in data.dims:
        return data
    restored = {
        name: (dim, coord.values[None], coord.attrs)
        for name, coord in data.coords.items()
        if not coord.dims and name not in _NOT_OF_IMAGES
    }
    return data.drop_vars(list(restored)).expand_dims(dim).assign_coords(restored)


def require(data: object, names: Iterable[str], what: str) -> xr.Dataset:
    """Check that `data` is a Dataset with images and these variables; `what` names its source."""
    if not isinstance(data, xr.Dataset):
        raise ValueError(f"Expected {what}, but got a {type(data).__name__}.")
    if missing := [name for name in ("image", *names) if name not in data.variables]:
        raise ValueError(f"Expected {what}, but this Dataset has no {', '.join(missing)}.")
    if not data.variables["image"].size:
        raise ValueError("The selection holds no images. Select at least one.")
    data = over_images(data)
    labels = data.indexes.get("image")
    if labels is None:
        raise ValueError(f"Expected {what}, but its images have no labels. Keep that coordinate.")
    if not labels.is_unique:
        twice = labels[labels.duplicated()][0]
        raise ValueError(
            f"The image {twice!r} is there twice. To pool observers, join the tables from "
            "to_table and pass them to read_fixations."
        )
    return data


def require_study(study: object) -> xr.Dataset:
    """Check that `study` has fixations and image sizes, and put its dimensions in the usual order."""
    if isinstance(study, xr.Dataset) and "event" in study.dims and "kind" in study.data_vars:
        raise ValueError(
            "These are events, and not a study. Pass the gaze to detect_fixations, with the same "
            "options, to get their fixations as one."
        )
    if isinstance(study, xr.Dataset) and "trial" in study.dims and "x" in study:
        if "sample" in study.dims:
            raise ValueError("This is gaze, and not yet a study. Pass it to detect_fixations.")
        if not study["x"].count():
            raise ValueError(
                "No fixations were detected. Look at the gaze with plots.trace, and try another "
                "method= or a shorter min_duration=."
            )
        raise ValueError(
            "These fixations are on no image: no picture was shown, or its size is unknown. Read "
            "the gaze with screen=(width, height), size= or stimuli=."
        )
    names = ("x", "y", "subject", "width", "height")
    checked = require(study, names, "a study from read_fixations or load_dataset")
    for name in ("x", "y"):
        dims = checked.variables[name].dims
        if set(dims) != set(FIXATION_DIMS):
            raise ValueError(
                f"{name} must be over (image, fixation), not {dims}. Select fixations with a list "
                "or slice, and join studies along image. To compare fits, join their ioc(fit)."
            )
    if not checked.sizes["fixation"]:
        raise ValueError("The selection holds no fixations. Select at least one.")
    for name in ("width", "height"):
        lengths = checked.variables[name]
        if lengths.dims != ("image",) or pd.isna(lengths.values).any():
            raise ValueError(f"Every image needs its own {name}. Select images that have one.")
    for variable in checked.variables.values():
        known = [dim for dim in variable.dims if dim in _DIM_ORDER]
        if known != sorted(known, key=_DIM_ORDER.index):
            return checked.transpose(*_DIM_ORDER, ..., missing_dims="ignore")
    return checked


def for_images[Labelled: (xr.Dataset, xr.DataArray)](
    data: Labelled, study: xr.Dataset, name: str
) -> Labelled:
    """The part of `data`, the argument called `name`, that belongs to the study's images."""
    if not isinstance(data, xr.Dataset | xr.DataArray):
        raise ValueError(f"{name} must be labelled by image, but it is a {type(data).__name__}.")
    data = over_images(data)
    wanted = study.indexes["image"]
    if "image" not in data.indexes:
        if data.sizes["image"] != len(wanted):
            raise ValueError(
                f"{name} has {data.sizes['image']} unlabelled images and the study has "
                f"{len(wanted)}. Give it an image coordinate."
            )
        return data.assign_coords(image=wanted)
    if not data.indexes["image"].is_unique:
        raise ValueError(f"{name} has an image twice. Keep one, with .drop_duplicates('image').")
    missing = wanted.difference(data.indexes["image"])
    if len(missing):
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
    if not chosen:
        raise ValueError(
            f"{name} must be one of {', '.join(map(repr, choices))}, but none was given."
        )
    for value in chosen:
        check_choice(name, value, choices)
    return chosen
