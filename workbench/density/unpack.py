"""From a fit's variables back to one Density per image, checking that they still belong together."""

import dataclasses
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
import xarray as xr

from workbench import schema
from workbench.density import folds
from workbench.density.center_bias import given_grids, without_nan
from workbench.density.components import CENTER_BIAS, COMPONENTS, MODEL
from workbench.density.evaluate import Density
from workbench.runtime import scheduling
from workbench.schema import fingerprints, sparse

_OF_IMAGES = ("bandwidth", "pilot_bandwidth", "weight")
_OF_FOLDS = ("fold_bandwidth", "fold_pilot_bandwidth", "fold_weight")
_WHOLE_FIT = "the whole result of fit(study)"


class Unpacked(NamedTuple):
    """Each image's density, and the fixations in the order in which the densities hold them."""

    densities: list[Density]
    fixations: folds.Fixations


def unpack(fit: xr.Dataset) -> Unpacked:
    """Read a fit that has passed `schema.require_fit` into memory, apart from its model."""
    fixations = folds.gather(fit)
    fold = _folds(fit, fixations)
    values = _parameters(fit)
    _check_checksum(fit, _checksum(fit, values, fixations, fold))

    images = fit.sizes["image"]
    biases = np.ones((images, 1, 1), np.float32)
    if values["weight"][:, CENTER_BIAS].any():
        schema.require(fit, ["center_bias"], _WHOLE_FIT)
        biases = without_nan(given_grids(fit["center_bias"], fit))
    if values["weight"][:, MODEL].any() or values["tilt"].any():
        _check_model(fit)

    sizes = schema.image_sizes(fit).astype(float)
    densities = [
        Density(
            size=sizes[n],
            position=fixations.position[own],
            fold=fold[own],
            center_bias=biases[n],
            **{name: array[n] for name, array in values.items()},
        )
        for n, own in enumerate(folds.by_image(fixations, images))
    ]
    return Unpacked(densities, fixations)


def model_inputs(fit: xr.Dataset) -> list[da.Array]:
    """The fit's lazy model densities, in a list that is empty if it has none."""
    return [da.asarray(fit["model_density"].data)] if "model_density" in fit else []


def parameters_checksum(fit: xr.Dataset, fixations: folds.Fixations) -> np.ndarray:
    """Each image's checksum of its parameters, and of which fixations each fold's belong to."""
    return _checksum(fit, _parameters(fit), fixations, _folds(fit, fixations))


def _folds(fit: xr.Dataset, fixations: folds.Fixations) -> np.ndarray:
    """Each fixation's position along the fit's ``fold``."""
    fold = np.full(len(fixations.subjects), -1)
    labels = fit.indexes.get("fold")
    if labels is not None and labels.is_unique:
        positions = {str(label): n for n, label in enumerate(labels)}
        fold = np.array([positions.get(subject, -1) for subject in fixations.subjects], int)
    if (fold < 0).any():
        raise ValueError(
            f"The fit has no fold for the subject {fixations.subjects[fold.argmin()]!r}. If you "
            "renamed subjects, rename them in the study and fit again. For one fold's density, use "
            "densities(fit, without=subject)."
        )
    return fold[fixations.subject]


def _parameters(fit: xr.Dataset) -> dict[str, Any]:
    """The fit's parameters as arrays or sparse tables, with a weight for all COMPONENTS."""
    schema.require(fit, [*_OF_IMAGES, *_OF_FOLDS], _WHOLE_FIT)
    components = fit.indexes.get("component")
    if components is None or not set(components) <= set(COMPONENTS):
        raise ValueError("The fit's components were selected or renamed. Keep them, or fit again.")
    if fit.variables["bandwidth"].dims != ("image",):
        raise ValueError("The fit was filtered by fold or component. Use it whole, or fit again.")

    names = [name for name in (*_OF_IMAGES, *_OF_FOLDS, "tilt") if name in fit]
    values = {name: _array_or_table(fit.variables[name]) for name in names}
    if lazy := {name: array for name, array in values.items() if isinstance(array, da.Array)}:
        values |= dask.compute(lazy, optimize_graph=False, **scheduling.local())[0]

    # Joining fits with different mixtures leaves NaN for what one of them lacks.
    values["tilt"] = np.nan_to_num(values.get("tilt", np.zeros(fit.sizes["image"])))
    used = [COMPONENTS.index(name) for name in components]
    for name in ("weight", "fold_weight"):
        values[name] = _for_all_components(values[name], used)
    return values


def _array_or_table(variable: xr.Variable) -> Any:
    return sparse.table_of(variable) if sparse.is_sparse(variable) else variable.data


def _for_all_components(weight: np.ndarray | sparse.Table, used: list[int]) -> Any:
    if isinstance(weight, sparse.Table):
        return dataclasses.replace(weight, values=_for_all_components(weight.values, used))
    result = np.zeros((*weight.shape[:-1], len(COMPONENTS)))
    result[..., used] = np.nan_to_num(weight)
    return result


def _checksum(
    fit: xr.Dataset, values: dict[str, Any], fixations: folds.Fixations, fold: np.ndarray
) -> np.ndarray:
    def of_parameters(bandwidth: np.ndarray, pilot: np.ndarray, weight: np.ndarray) -> np.ndarray:
        # A weight of 0 adds nothing, so that a new component leaves stored checksums valid.
        total = fingerprints.mix(bandwidth, pilot)
        for component, own in enumerate(weight.T):
            hashes = fingerprints.mix(own, np.full(len(own), component))
            total += np.where(own == 0, np.uint64(0), hashes)
        return total

    starts = folds.fold_starts(fixations)
    image = fixations.image[starts]
    viewers = np.add.reduceat(fingerprints.mix(*fixations.position.T), starts)
    of_folds = of_parameters(*(values[name][image, fold[starts]] for name in _OF_FOLDS))
    of_images = of_parameters(*(values[name] for name in _OF_IMAGES))

    images = len(of_images)
    pairs = fingerprints.add_up(fingerprints.mix(viewers, of_folds), image, images)
    by_fixation = np.full(images, fit.attrs.get("validation") == "lofo")
    return fingerprints.as_number(fingerprints.mix(pairs, of_images, values["tilt"], by_fixation))


def _check_checksum(fit: xr.Dataset, found: np.ndarray) -> None:
    if "parameters_checksum" not in fit:
        return
    expected = fit["parameters_checksum"].values
    edited = (found != expected) & ~np.isnan(expected)
    if edited.any():
        raise ValueError(
            f"The parameters of {fit.indexes['image'][edited.argmax()]!r} were changed after "
            "fitting, or no longer go with its subjects or the fit's settings. Fit again; "
            "hold= pins parameters."
        )


def _check_model(fit: xr.Dataset) -> None:
    height, width = schema.map_shape(fit)
    sizes = fit["model_density"].sizes if "model_density" in fit else {}
    if sizes.get("row", 0) < height or sizes.get("column", 0) < width:
        raise ValueError(
            "The fit has lost its model_density, or part of it. Keep it, or fit again."
        )
