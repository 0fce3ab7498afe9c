"""One image's fitted mixture, in the form that `raster` draws. Knows no xarray."""

from typing import NamedTuple

import numpy as np

from workbench.density import tilt
from workbench.density.compiled import raster
from workbench.density.components import MODEL

_NOTHING = np.empty((0, 0), np.float32)


class Density(NamedTuple):
    """All that a fit knows of one image."""

    size: np.ndarray  # width and height, as floats
    position: np.ndarray  # (fixation, 2)
    fold: np.ndarray  # each fixation's position among the fit's folds
    bandwidth: float  # NaN if there is no fit
    pilot_bandwidth: float  # NaN for fixed kernels
    weight: np.ndarray  # in the order of COMPONENTS
    fold_bandwidth: np.ndarray
    fold_pilot_bandwidth: np.ndarray
    fold_weight: np.ndarray
    center_bias: np.ndarray
    tilt: float
    # Pictures are streamed, so these are filled in by `with_model`.
    model: np.ndarray | None = None  # summing to 1
    lift: np.ndarray | None = None
    tilt_terms: np.ndarray | None = None

    @property
    def is_fitted(self) -> bool:
        return not np.isnan(self.bandwidth)

    @property
    def has_folds(self) -> bool:
        """Whether anybody could be held out. With one observer there is a density, but no score."""
        return not np.isnan(self.fold_bandwidth[self.fold]).all()

    @property
    def pixels(self) -> tuple[int, int]:
        """The image's width and height."""
        width, height = self.size
        return int(width), int(height)

    def with_model(self, padded: np.ndarray | None = None) -> Density:
        """With the model's picture, if this image's fit had one."""
        if padded is None or not (self.tilt or self.weight[MODEL]):
            return self
        width, height = self.pixels
        model = padded[:height, :width]
        if not self.tilt:
            return self._replace(model=model)
        lift = tilt.lift(model, self.tilt)
        terms = tilt.polynomial_terms(lift, self.position)
        return self._replace(model=model, lift=lift, tilt_terms=terms)

    def only(self, kept: np.ndarray) -> Density:
        """With only some of the fixations as kernels, and the same parameters."""
        terms = None if self.tilt_terms is None else self.tilt_terms[kept]
        return self._replace(position=self.position[kept], fold=self.fold[kept], tilt_terms=terms)

    def without(self, fold: int) -> Density:
        """The density that scores one subject: without their fixations, and with their fold's fit."""
        return self.only(self.fold != fold)._replace(
            bandwidth=self.fold_bandwidth[fold],
            pilot_bandwidth=self.fold_pilot_bandwidth[fold],
            weight=self.fold_weight[fold],
        )


def layers_of(density: Density) -> raster.Layers:
    """A Density's arrays in one form each, since numba compiles again for every other."""

    def plain(array: np.ndarray | None) -> np.ndarray:
        if array is None:
            return _NOTHING
        array = np.ascontiguousarray(array, np.float32)
        return array if array.flags.writeable else array.copy()

    return raster.Layers(
        centres=plain(density.position),
        size=density.size,
        center_bias=plain(density.center_bias),
        model=plain(density.model),
        lift=plain(density.lift),
        tilt_terms=plain(density.tilt_terms),
    )


def shapes_of(density: Density) -> raster.Shapes:
    """Each kernel's width and height, and the smooth components added up."""
    everyone = np.arange(len(density.position))
    parameters = density.bandwidth, density.pilot_bandwidth, density.weight
    return raster.shapes_of(layers_of(density), everyone, *parameters)


def paint(density: Density, picture: np.ndarray) -> np.ndarray:
    """Write the density at every pixel centre, so that the picture sums to 1."""
    parameters = density.bandwidth, density.pilot_bandwidth, density.weight
    raster.paint(layers_of(density), *parameters, picture)
    return picture
