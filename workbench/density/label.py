"""From a Solution's flat arrays to a fit's labelled variables."""

from typing import NamedTuple

import dask.array as da
import numpy as np
import xarray as xr

from workbench import schema, stats
from workbench.density import folds
from workbench.density.compiled.layout import BANDWIDTH, PILOT
from workbench.density.compiled.mixture import Mixture, all_weights
from workbench.density.components import COMPONENTS
from workbench.density.solve import Solution
from workbench.density.unpack import parameters_checksum
from workbench.schema import sparse

_REASONS = np.array(["no fixations", "only one observer", ""], object)  # by the number of subjects


class _Parameters(NamedTuple):
    bandwidth: np.ndarray
    pilot_bandwidth: np.ndarray
    weight: np.ndarray


def with_solution(
    study: xr.Dataset,
    fixations: folds.Fixations,
    solution: Solution,
    mixture: Mixture,
    components: list[str],
    backgrounds: dict[str, tuple],
) -> xr.Dataset:
    """The study with its scores, its parameters in pixels and shares, and its backgrounds."""
    images = study.sizes["image"]
    starts = folds.fold_starts(fixations)
    fold_image = fixations.image[starts]
    counts = np.bincount(fixations.image, minlength=images)
    subjects = np.bincount(fold_image, minlength=images)

    shape = (images, len(fixations.subjects))
    cells = np.ravel_multi_index((fold_image, fixations.subject[starts]), shape)

    def over_folds(values: np.ndarray) -> np.ndarray | da.Array:
        return sparse.spread(sparse.Table(cells, values, shape))

    own = _natural_units(solution.theta, mixture, components)
    of_folds = _natural_units(solution.fold_theta, mixture, components)
    # alpha = h sqrt(pilot), for the geometric mean of a pilot that integrates to 1
    pilot = stats.divide(np.exp(solution.log_pilot), 2 * np.pi * own.pilot_bandwidth**2 * counts)
    pad = schema.pad if study["x"].chunks is None else schema.lazy_pad
    bits = pad(solution.bits, fixations.image, fixations.slot, study["x"].shape)

    variables = {
        "log_likelihood": ("image", folds.image_means(fixations, solution.bits, images)),
        "bandwidth": ("image", own.bandwidth),
        "pilot_bandwidth": ("image", own.pilot_bandwidth),
        "alpha": ("image", own.bandwidth * np.sqrt(pilot)),
        "weight": (("image", "component"), own.weight),
        "n_fixations": ("image", counts),
        "n_subjects": ("image", subjects),
        "reason": ("image", _REASONS[np.minimum(subjects, 2)]),
        "fixation_log_likelihood": (schema.FIXATION_DIMS, bits),
        "fold_bandwidth": (("image", "fold"), over_folds(of_folds.bandwidth)),
        "fold_pilot_bandwidth": (("image", "fold"), over_folds(of_folds.pilot_bandwidth)),
        "fold_weight": (("image", "fold", "component"), over_folds(of_folds.weight)),
    }
    labels = {
        "component": ("component", components),
        "fold": ("fold", np.array(fixations.subjects, object)),
    }
    return study.assign({**variables, **backgrounds, **labels})


def _natural_units(theta: np.ndarray, mixture: Mixture, components: list[str]) -> _Parameters:
    bandwidth = np.exp(theta[:, BANDWIDTH])
    pilot = np.exp(theta[:, PILOT]) if mixture.adaptive else np.full(len(theta), np.nan)
    weight = all_weights(theta, mixture.held)[:, [COMPONENTS.index(name) for name in components]]
    weight[np.isnan(bandwidth)] = np.nan
    return _Parameters(bandwidth, pilot, weight)


def with_checksums(
    fit: xr.Dataset, fixations: folds.Fixations, of_fixations: np.ndarray
) -> xr.Dataset:
    """Tie a finished fit to its fixations."""
    return fit.assign(
        fixations_checksum=("image", of_fixations),
        parameters_checksum=("image", parameters_checksum(fit, fixations)),
    )


def one_observer_note(fit: xr.Dataset) -> str:
    """For a new fit's history: where the parameters of its images with one observer come from."""
    subjects = fit["n_subjects"].values
    if not (subjects == 1).any():
        return ""
    if (subjects < 2).all():
        source = "the defaults (bandwidths of 1°, and typical weights)"
    elif fit.attrs["parameters"] == "per_clip":
        source = "those of the same clip, or else the median of the other frames'"
    else:
        source = "the median of the other images', with bandwidths in degrees"
    unless_held = ", unless they were held" if fit.attrs["hold"] else ""
    return f"For one observer's density, the parameters were {source}{unless_held}."
