"""Saliency maps as densities."""

import xarray as xr

from workbench import schema
from workbench.density import folds
from workbench.density.model import model_densities


def calibrate(study: xr.Dataset, maps: xr.DataArray) -> xr.DataArray:
    """Turn saliency maps into densities that sum to 1.

    A plain map gets the blur, rising nonlinearity and share of the centre bias that best predict
    the study's fixations, in ten-fold cross-validation over images. Densities and log densities
    are only normalised.
    """
    study = schema.require_study(study)
    fixations = folds.gather(study)
    stacks = {
        name: schema.as_maps(
            model_densities(study, fixations, one), study, "density", kind="density"
        )
        for name, one in schema.by_model(maps).items()
    }
    return schema.stack_models(stacks) if "model" in maps.dims else next(iter(stacks.values()))
