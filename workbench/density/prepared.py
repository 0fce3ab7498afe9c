"""What all fits of one study share, worked out once."""

from functools import cached_property

import numpy as np
import xarray as xr

from workbench import schema
from workbench.density import folds
from workbench.density.center_bias import center_bias_at, center_bias_grids
from workbench.schema import fingerprints

# What a fit adds to a study, and so what fitting it again replaces.
RESULTS = """
    log_likelihood fixation_log_likelihood log_likelihood_without_model n_fixations n_subjects reason
    bandwidth pilot_bandwidth alpha weight component fold_bandwidth fold_pilot_bandwidth fold_weight
    fold center_bias baseline_bias model_density tilt fixations_checksum parameters_checksum
""".split()


def without_results(study: xr.Dataset) -> xr.Dataset:
    """A checked study, without what an earlier fit has added to it."""
    study = schema.require_study(study).drop_vars(RESULTS, errors="ignore")
    return schema.without_steps(study, "fit")


class Prepared:
    """A study that is about to be fitted. Each part is made when it is first asked for."""

    def __init__(self, study: xr.Dataset) -> None:
        self.study = without_results(study)

    @cached_property
    def fixations(self) -> folds.Fixations:
        return folds.gather(self.study)

    @cached_property
    def bias_grids(self) -> np.ndarray:
        """Each image's centre bias."""
        return center_bias_grids(self.study, self.fixations)

    @cached_property
    def bias_at_fixations(self) -> np.ndarray:
        return center_bias_at(self.bias_grids, self.fixations, schema.image_sizes(self.study))

    @cached_property
    def checksum(self) -> np.ndarray:
        """What ties each image's results to its fixations."""
        own = self.fixations
        geometry = schema.image_geometry(self.study)
        return fingerprints.of_fixations(own.image, own.subject, own.position, geometry)
