"""A fit's variables, unpacked into one plain record per image."""

from typing import NamedTuple

import dask
import dask.array as da
import numpy as np
import xarray as xr

from workbench import schema
from workbench.density import folds
from workbench.density.center_bias import given_grids
from workbench.density.compiled.mixture import COMPONENTS
from workbench.density.compiled.raster import Density, Guide, paint
from workbench.density.tilt import lift, tilt_rows
from workbench.runtime import scheduling
from workbench.schema import fingerprints


class FittedImage(NamedTuple):
    """One image's fixations and parameters. Row -1 of the parameters is for all subjects."""

    position: np.ndarray  # (fixation, 2)
    fold: np.ndarray  # each fixation's position among the fit's folds
    bandwidth: np.ndarray
    pilot_bandwidth: np.ndarray
    weight: np.ndarray
    center_bias: np.ndarray
    size: np.ndarray
    tilt: float
    guide: Guide | None = None
    tilt_terms: np.ndarray | None = None

    def guided(self, model: np.ndarray | None = None) -> "FittedImage":
        """The record with its model's picture, if the fit has one."""
        if model is None or not (self.tilt or self.weight[:, COMPONENTS.index("model")].any()):
            return self
        model = model[: self.size[1], : self.size[0]]
        if not self.tilt > 0:
            return self._replace(guide=Guide(model, None))
        lifted = lift(model, self.tilt)
        return self._replace(
            guide=Guide(model, lifted), tilt_terms=tilt_rows(lifted, self.position)[1:]
        )

    def density(self, without: int = -1) -> Density | None:
        """The density without one fold, or with all of them; None where there is none."""
        if np.isnan(self.bandwidth[without]):
            return None
        rows = (
            self.position.T
            if self.tilt_terms is None
            else np.vstack([self.position.T, self.tilt_terms])
        )
        return Density(
            np.ascontiguousarray(rows[:, self.fold != without], np.float32),
            self.bandwidth[without],
            self.pilot_bandwidth[without],
            self.weight[without],
            self.center_bias,
            self.size.astype(float),
        )


def unpack(fit: xr.Dataset) -> tuple[list[FittedImage], folds.Fixations]:
    """Each image's record, and the fixations in the order in which the records hold them."""
    fixations = folds.gather(fit)
    parameters = read_parameters(fit, fixations)
    if "parameters_checksum" in fit:
        expected = fit["parameters_checksum"].values
        edited = (parameters_checksum(parameters, fixations) != expected) & ~np.isnan(expected)
        if edited.any():
            raise ValueError(
                f"The parameters of {fit.indexes['image'][edited.argmax()]!r} were changed after "
                "fitting, or no longer go with its subjects or the fit's settings. Fit again; "
                "hold= pins parameters."
            )
    weight = parameters.weight
    biases = np.ones((len(weight), 1, 1), np.float32)
    if weight[..., COMPONENTS.index("center_bias")].any():
        schema.require(fit, ("center_bias",), "the whole result of fit(study)")
        biases = np.nan_to_num(given_grids(fit["center_bias"], fit))
    if weight[..., COMPONENTS.index("model")].any() or parameters.tilt.any():
        _check_model(fit)

    rows = folds.by_image(fixations, len(weight))
    images = [
        FittedImage(
            fixations.position[own],
            parameters.fold[own],
            parameters.bandwidth[n],
            parameters.pilot_bandwidth[n],
            weight[n],
            biases[n],
            size,
            parameters.tilt[n],
        )
        for n, (own, size) in enumerate(zip(rows, schema.image_sizes(fit), strict=True))
    ]
    return images, fixations


class Parameters(NamedTuple):
    """A fit's parameters over (image, fold), with those for all subjects as the last fold."""

    bandwidth: np.ndarray
    pilot_bandwidth: np.ndarray
    weight: np.ndarray  # with a last axis in the order of COMPONENTS
    tilt: np.ndarray  # over images alone
    by_fixation: bool  # whether single fixations are held out, instead of subjects
    fold: np.ndarray  # of each fixation


def read_parameters(fit: xr.Dataset, fixations: folds.Fixations) -> Parameters:
    """Read the parameters into memory, and find each fixation's fold."""
    names = ["bandwidth", "pilot_bandwidth", "weight"]
    wanted = [*names, *(f"fold_{name}" for name in names)]
    schema.require(fit, wanted, "the whole result of fit(study)")
    fold = np.full(len(fixations.subjects), -1)
    if "fold" in fit.indexes and fit.indexes["fold"].is_unique:
        fold = fit.indexes["fold"].astype(str).get_indexer(fixations.subjects)
    if (fold < 0).any():
        raise ValueError(
            f"The fit has no fold for the subject {fixations.subjects[fold.argmin()]!r}. If you "
            "renamed subjects, rename them in the study and fit again. For one fold's density, use "
            "densities(fit, 'folds').sel(fold=...)."
        )
    if "component" not in fit.indexes or not fit.indexes["component"].isin(COMPONENTS).all():
        raise ValueError("The fit's components were selected or renamed. Keep them, or fit again.")
    if any(fit[name].dims != ("image",) for name in names[:2]):
        raise ValueError("The fit was filtered by fold or component. Use it whole, or fit again.")

    lazy = {name: fit.variables[name].data for name in (*wanted, "tilt") if name in fit}
    (values,) = dask.compute(lazy, optimize_graph=False, **scheduling.local())
    bandwidth, pilot, some_weights = (
        np.concatenate([values[f"fold_{name}"], values[name][:, None]], axis=1) for name in names
    )
    weight = np.zeros((*bandwidth.shape, len(COMPONENTS)))
    weight[..., [COMPONENTS.index(name) for name in fit.indexes["component"]]] = some_weights
    # Joining fits with different components leaves NaN.
    tilt = np.nan_to_num(values.get("tilt", np.zeros(len(weight))))
    by_fixation = fit.attrs.get("validation") == "lofo"
    return Parameters(
        bandwidth, pilot, np.nan_to_num(weight), tilt, by_fixation, fold[fixations.subject]
    )


def parameters_checksum(parameters: Parameters, fixations: folds.Fixations) -> np.ndarray:
    """Each image's checksum of its parameters, and of which fixations each fold's belong to."""
    images = len(parameters.tilt)

    def of_folds(image: np.ndarray, fold: np.ndarray | int) -> np.ndarray:
        return fingerprints.mix(
            parameters.bandwidth[image, fold],
            parameters.pilot_bandwidth[image, fold],
            *parameters.weight[image, fold].T,
        )

    starts = folds.fold_starts(fixations.image, fixations.subject)
    image = fixations.image[starts]
    viewers = np.add.reduceat(fingerprints.mix(*fixations.position.T), starts)
    pairs = fingerprints.mix(viewers, of_folds(image, parameters.fold[starts]))
    return fingerprints.as_number(
        fingerprints.mix(
            fingerprints.add_up(pairs, image, images),
            of_folds(np.arange(images), -1),
            parameters.tilt,
            np.full(images, parameters.by_fixation),
        )
    )


def _check_model(fit: xr.Dataset) -> None:
    height, width = schema.map_shape(fit)
    sizes = fit["model_density"].sizes if "model_density" in fit else {}
    if sizes.get("row", 0) < height or sizes.get("column", 0) < width:
        raise ValueError(
            "The fit has lost its model_density, or part of it. Keep it, or fit again."
        )


def model_inputs(fit: xr.Dataset) -> list[da.Array]:
    """The fit's lazy model densities, in a list that is empty if it has none."""
    return [da.asarray(fit["model_density"].data)] if "model_density" in fit else []


def pooled_or_fold(fit: xr.Dataset, without: str | None) -> np.ndarray:
    """The density of a one-image fit, drawn at once; NaN if it has none."""
    (image,), _ = unpack(fit)
    image = image.guided(*(maps[0].compute() for maps in model_inputs(fit)))
    picture = np.full(image.size[::-1], np.nan, np.float32)
    density = image.density(-1 if without is None else fit.indexes["fold"].get_loc(without))
    return paint(density, picture, image.guide) if density else picture
