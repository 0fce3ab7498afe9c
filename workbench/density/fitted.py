"""A fit's variables, unpacked into one plain record per image."""

from typing import NamedTuple

import dask
import dask.array as da
import numpy as np
import xarray as xr

from workbench import parallel, schema
from workbench.density import folds
from workbench.density.mixture import COMPONENTS
from workbench.density.raster import Density, Guide, paint
from workbench.density.tilt import lift, tilt_rows

_NO_BIAS = np.ones((1, 1), np.float32)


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
        if model is None:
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
    names = ["bandwidth", "pilot_bandwidth", "weight"]
    wanted = [*names, *(f"fold_{name}" for name in names), "center_bias", "tilt"]
    lazy = {name: fit[name].transpose("image", ...).data for name in wanted if name in fit}
    (values,) = dask.compute(lazy, optimize_graph=False, **parallel.local())
    bandwidth, pilot, some_weights = (
        np.concatenate([values[f"fold_{name}"], values[name][:, None]], axis=1) for name in names
    )
    weight = np.zeros((*bandwidth.shape, len(COMPONENTS)))
    weight[..., [COMPONENTS.index(name) for name in fit.indexes["component"]]] = some_weights
    weight = np.nan_to_num(weight)  # joining fits with different components leaves NaN
    biases = values.get("center_bias", [_NO_BIAS] * len(weight))

    tilts = values.get("tilt", np.zeros(len(weight)))

    fixations = folds.gather(fit)
    fold = fit.indexes["fold"].get_indexer(fixations.subjects)[fixations.subject]
    rows = folds.by_image(fixations, len(weight))
    images = [
        FittedImage(
            fixations.position[own],
            fold[own],
            bandwidth[n],
            pilot[n],
            weight[n],
            np.nan_to_num(biases[n]),
            size,
            tilts[n],
        )
        for n, (own, size) in enumerate(zip(rows, schema.image_sizes(fit), strict=True))
    ]
    return images, fixations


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
