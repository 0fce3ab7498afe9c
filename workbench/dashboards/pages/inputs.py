"""Check what a dashboard was given, so that a mistake is raised before any widget is built."""

import xarray as xr

# For each kind of data: its main dimension, the variables that it needs, and where it comes from.
_NEEDS = {
    "study": (
        "image",
        ("image", "x", "y", "subject", "width", "height"),
        "a study from read_fixations or load_dataset",
    ),
    "pictures": ("image", ("image", "width", "height"), "a study, or pictures from read_stimuli"),
    "frames": (
        "image",
        ("log_likelihood", "weight", "video", "time"),
        "a fit of split_frames(study)",
    ),
    "gaze": ("trial", ("time", "x", "y", "subject"), "gaze from read_gaze or simulate_gaze"),
    "trials": ("trial", ("rt", "subject"), "trials from posner.read_trials"),
    "objects": (
        "image",
        ("name", "mask", "importance", "description"),
        "rated objects from semantic.saliency",
    ),
    "samples": (
        "sample",
        ("eye", "image", "stimulus"),
        "samples from following.read_annotations, heads or simulate",
    ),
}


def checked(data: object, kind: str) -> xr.Dataset:
    """`data` over the main dimension of this kind, if it is of that kind."""
    dim, names, what = _NEEDS[kind]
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


def check_saved(data: object, kind: str) -> None:
    """Refuse a store that holds another kind of data than the one to open."""
    if kind in _NEEDS:
        checked(data, kind)
    elif kind != "maps" or not isinstance(data, xr.DataArray) or "model" in data.dims:
        raise ValueError("This store holds something else. Maps must be those of one model.")
