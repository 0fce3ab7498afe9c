"""Run saliency models on a study's images."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import cv2
import numpy as np
import xarray as xr
from dask.utils import SerializableLock

from workbench import schema
from workbench.density.center_bias import CELLS, center_bias
from workbench.io.pixels import read_pixels
from workbench.saliency import readout, sun
from workbench.saliency.gbvs import gbvs
from workbench.saliency.itti_koch import itti_koch
from workbench.saliency.spectral_residual import spectral_residual
from workbench.saliency.zhai_shah import zhai_shah

CLASSIC: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "zhai_shah": zhai_shah,
    "sun_dog": sun.sun_dog,
    "sun_ica": sun.sun_ica,
    "itti_koch": itti_koch,
    "gbvs": gbvs,
    "spectral_residual": spectral_residual,
}
MODELS = ("center_bias", *CLASSIC)
_GENERIC_SPREAD = 0.23  # of each side


def predict(study: xr.Dataset, model: Any, *, kind: str | None = None) -> xr.DataArray:
    """A saliency model's maps for the study's images, over (image, y, x). Lazy.

    Parameters
    ----------
    study
        It needs pictures, except for the centre bias. It need not have fixations.
    model
        One of `MODELS`; ``"readout"`` (the deep extra); a function from an RGB array (height,
        width, 3) of bytes to a 2-D array; or a pysaliency model. A list of these, or a mapping from
        names, adds the dimension ``model``, and may hold finished maps too.
    kind
        What a function returns: ``"map"`` (the default), ``"density"`` or ``"log_density"``.

    Notes
    -----
    The model runs whenever the maps are used. To run a slow one once, `save` the maps and `load`
    them. ``"center_bias"`` is the density of the other images' fixations or, without those, a
    central Gaussian.
    """
    checked = schema.require(study, ("width", "height"), "a study")
    if isinstance(model, list | tuple):
        named = {_name(one): one for one in model}
        if len(named) < len(model):
            raise ValueError(
                "Two models have the same name. Pass a dictionary from names to models."
            )
        model = named
    if isinstance(model, Mapping) and model:
        return schema.stack_models(
            {name: predict(study, one, kind=kind) for name, one in model.items()}
        )
    maps = _predict_one(checked, model, kind)
    return maps if "image" in study.dims else maps.squeeze("image")


def _name(model: Any) -> str:
    if isinstance(model, xr.DataArray):
        return str(model.attrs.get("model", model.name))
    return model if isinstance(model, str) else getattr(model, "__name__", type(model).__name__)


def _predict_one(study: xr.Dataset, model: Any, kind: str | None) -> xr.DataArray:
    name = _name(model)
    if isinstance(model, xr.DataArray):
        return schema.as_maps(
            schema.align_maps(study, model, name),
            study,
            "saliency",
            kind=schema.kind_of(model),
            model=name,
        )
    if isinstance(model, str):
        schema.check_choice("model", model, (*MODELS, "readout"))
        if model == "center_bias":
            return _center_bias(study)
        function, kind = (
            (CLASSIC[model], "map") if model in CLASSIC else (readout.load_readout(), "log_density")
        )
    elif hasattr(model, "log_density"):
        function, kind = model.log_density, "log_density"
    elif callable(function := getattr(model, "saliency_map", model)):
        kind = kind or getattr(model, "kind", "map")
    else:
        raise ValueError(f"model must be a name, a function or a pysaliency model, not {model!r}.")
    if "stimulus" not in study.coords or not all(study["stimulus"].values):
        raise ValueError(
            "This study has no pictures to run a model on. Read it with stimuli=folder."
        )
    # Other people's models need not be safe on several threads, and networks use all cores anyway.
    lock = None if name in CLASSIC else SerializableLock()
    images = zip(study["stimulus"].values, schema.image_sizes(study), strict=True)
    makers = [partial(_run, function, lock, *image) for image in images]
    return schema.maps_from(study, makers, kind, name, most=1)


def _run(
    function: Callable, lock: SerializableLock | None, location: str, size: np.ndarray
) -> np.ndarray:
    image = read_pixels(location, *size).copy()
    if lock is None:
        return cv2.resize(function(image).astype(np.float32), size.tolist())
    with lock:
        return function(image)


def _center_bias(study: xr.Dataset) -> xr.DataArray:
    if "x" in study and len(set(schema.clusters(study))) > 1:
        grids = center_bias(study).values
    else:
        profile = np.exp(-0.5 * (((np.arange(CELLS) + 0.5) / CELLS - 0.5) / _GENERIC_SPREAD) ** 2)
        grids = np.broadcast_to(np.outer(profile, profile), (study.sizes["image"], CELLS, CELLS))
    makers = [
        partial(_stretch, *image) for image in zip(grids, schema.image_sizes(study), strict=True)
    ]
    return schema.maps_from(study, makers, "density", "center_bias")


def _stretch(grid: np.ndarray, size: np.ndarray) -> np.ndarray:
    values = cv2.resize(grid.astype(np.float32), size.tolist())
    return values / float(values.sum(dtype=float))
