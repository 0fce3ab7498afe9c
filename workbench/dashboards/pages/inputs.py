"""Check what a dashboard was given, so that a mistake is raised before any widget is built."""

from collections.abc import Iterable

import xarray as xr


def checked(data: object, dim: str, names: Iterable[str], what: str) -> xr.Dataset:
    """`data` over `dim`, if it has these variables. `what` says where such data come from."""
    if not isinstance(data, xr.Dataset):
        raise ValueError(f"Expected {what}, but got a {type(data).__name__}.")
    missing = [name for name in names if name not in data.variables]
    if missing:
        raise ValueError(f"Expected {what}, but this Dataset has no {', '.join(missing)}.")
    if dim not in data.dims:  # a selection of one, such as .sel(image=name), removed it
        scalars = [name for name, coord in data.coords.items() if not coord.dims]
        data = xr.concat([data], dim, data_vars="all", coords=scalars)
    if not data.sizes[dim]:
        raise ValueError(f"The selection holds no {dim}s. Select at least one.")
    return data


def checked_study(study: object) -> xr.Dataset:
    """`study` over (image, fixation), if it is one."""
    names = ("image", "x", "y", "subject", "width", "height")
    return checked(study, "image", names, "a study from read_fixations or load_dataset")
