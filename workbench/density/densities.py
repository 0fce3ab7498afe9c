"""A fit's densities as lazy pictures."""

from functools import partial

import dask.array as da
import numpy as np
import xarray as xr

from workbench import schema
from workbench.density.compiled import raster
from workbench.density.unpack import FittedImage, model_inputs, unpack
from workbench.runtime import chunks


def densities(
    fit: xr.Dataset, estimate: str = "pooled", *, without: str | None = None
) -> xr.DataArray:
    """Each image's fitted density over (image, y, x). Lazy; each picture sums to 1.

    Parameters
    ----------
    fit
        From `fit`, or any selection of its images.
    estimate
        ``"pooled"`` uses every subject. ``"folds"`` adds the dimension ``fold``, labelled by the
        subject that is left out. ``"local"`` blends the folds so that, at each place, the one
        without the nearest observer dominates. It shows what observers agree on.
    without
        A subject to leave out of the pooled density: that one fold, without drawing the others.

    Notes
    -----
    Pooled and local densities have seen every subject, so scoring them on the same fixations
    flatters them. A picture is NaN beyond its image's edge, for an image without a fit, and for
    the fold of a subject who did not see the image.
    """
    schema.check_choice("estimate", estimate, ("pooled", "folds", "local"))
    checked = schema.require_fit(fit)
    images, _ = unpack(checked)

    def stack(painter: partial) -> da.Array:
        painters = [partial(painter, image) for image in images]
        return chunks.lazy_maps(painters, schema.map_shape(checked), *model_inputs(checked))

    if without is not None:
        schema.check_choice("With without=, estimate", estimate, ("pooled",))
        schema.check_choice("without", without, checked.indexes["fold"])
        values = stack(partial(_paint, checked.indexes["fold"].get_loc(without)))
        between = {}
    elif estimate == "folds":
        labels = checked["fold"].variable
        values = da.stack([stack(partial(_paint, fold)) for fold in range(len(labels))], axis=1)
        between = {"fold": labels}
    else:
        values = stack(partial(_paint, -1) if estimate == "pooled" else partial(_paint_local))
        between = {}
    maps = schema.as_maps(values, checked, "density", between, kind="density", estimate=estimate)
    return maps if "image" in fit.dims else maps.squeeze("image")


def _paint(without: int, image: FittedImage, picture: np.ndarray, *model: np.ndarray) -> None:
    image = image.guided(*model)
    if density := image.density(without):
        raster.paint(density, schema.image_area(picture, *image.size), image.guide)
    else:
        picture[:] = np.nan


def _paint_local(image: FittedImage, picture: np.ndarray, *model: np.ndarray) -> None:
    image = image.guided(*model)
    if not (pooled := image.density()):
        picture[:] = np.nan
        return
    blend = schema.image_area(picture, *image.size)
    blend[:] = 0
    shares, held_out, own = np.zeros((3, *blend.shape), np.float32)
    kde_alone = pooled._replace(pilot_bandwidth=np.nan, weight=np.eye(4)[0])
    for fold in np.unique(image.fold):
        points = np.ascontiguousarray(image.position[image.fold == fold].T, np.float32)
        raster.paint(kde_alone._replace(points=points), own)
        own += 1e-18  # far from everyone, the folds count equally
        shares += own
        own *= raster.paint(image.density(fold) or pooled, held_out, image.guide)
        blend += own
    blend /= shares
    blend /= blend.sum(dtype=float)
