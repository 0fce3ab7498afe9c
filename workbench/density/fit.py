"""Fit fixation densities, and score them on held-out subjects."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.density import folds, options, solver
from workbench.density.center_bias import (
    DIMS,
    center_bias_at,
    center_bias_grids,
    given_grids,
    lazy_grids,
)
from workbench.density.compiled.batch import all_weights
from workbench.density.compiled.kernels import CENTER_BIAS, MODEL, X, Y
from workbench.density.compiled.mixture import BANDWIDTH, COMPONENTS, PILOT, Mixture
from workbench.density.unpack import parameters_checksum, read_parameters
from workbench.density.folds import Fixations
from workbench.density.model import model_densities
from workbench.runtime import progress
from workbench.schema import fingerprints

MAX_POINTS = 1_000_000
MAX_LOFO_POINTS = 5_000
_RESULTS = (
    *("log_likelihood", "fixation_log_likelihood", "n_fixations", "n_subjects", "reason"),
    *("bandwidth", "pilot_bandwidth", "alpha", "weight", "component", "center_bias"),
    *("fold_bandwidth", "fold_pilot_bandwidth", "fold_weight", "fold", "model_density", "tilt"),
    *("baseline_bias", "log_likelihood_without_model", "fixations_checksum", "parameters_checksum"),
)


def fit(
    study: xr.Dataset,
    *,
    kernel: str = "adaptive",
    parameters: str = "hierarchical",
    validation: str = "nested",
    components: Iterable[str] = ("uniform", "center_bias"),
    model: xr.DataArray | None = None,
    tilt: bool | None = None,
    hold: Mapping[str, float | str] | None = None,
    center_bias: xr.DataArray | None = None,
) -> xr.Dataset:
    """Fit each image's fixation density, and score it on subjects that it has not seen.

    The density is a mixture of a kernel density estimate (KDE) and background components. Its
    held-out score is the inter-observer consistency: the ceiling for saliency models.

    Parameters
    ----------
    study
        From `read_fixations` or `load_dataset`.
    kernel
        ``"adaptive"`` kernels are narrow where fixations are dense. ``"fixed"`` ones are all alike.
    parameters
        ``"per_image"`` fits each image alone, and ``"global"`` fits one set for all.
        ``"hierarchical"`` shrinks each image's parameters towards the dataset's. For video,
        ``"per_clip"`` fits one set for the frames of each clip, and replaces ``"hierarchical"``.
    validation
        ``"loso"`` leaves one subject out of the KDE but tunes the parameters on that same score,
        which flatters it. ``"nested"`` refits them without the subject too. ``"lofo"`` leaves out
        one fixation, so the KDE sees the rest of that subject's.
    components
        What is mixed with the KDE: ``"uniform"``, and ``"center_bias"`` (from the other images).
    model
        A saliency model's maps or densities over (image, y, x), as a further component. Plain maps
        are calibrated first, as by `calibrate`.
    tilt
        Whether kernels are multiplied by a power of the model, so that they follow the outlines of
        objects. The power is fitted once for the study. On by default if there is a model.
    hold
        Values to pin: ``"bandwidth"`` and ``"pilot_bandwidth"`` in pixels or as ``"1 deg"``, and
        weights by the name of their component, as in ``{"bandwidth": 16, "uniform": 0.01}``.
    center_bias
        An earlier fit's ``center_bias``, to refit a few of its images with what all of them taught.

    Returns
    -------
    The study with each image's ``log_likelihood`` (bits per fixation over uniform) and parameters,
    each fixation's score, and each fold's parameters. An image with fewer than two subjects has NaN
    and a ``reason``. It is chunked if the study is. Its images may be selected; after any other
    edit of its fixations, subjects or parameters, what would use them asks you to fit again.

    Notes
    -----
    The recipe of Agrawal, Hollman and Kümmerer, "Raising the Ceiling", is
    ``parameters="per_image", validation="loso"``.
    """
    schema.check_choice("kernel", kernel, options.KERNELS)
    schema.check_choice("parameters", parameters, options.POOLINGS)
    schema.check_choice("validation", validation, options.VALIDATIONS)
    study = schema.require_study(study).drop_vars(_RESULTS, errors="ignore")
    hold = dict(hold or {})
    if parameters == "hierarchical" and "video" in study.coords:
        parameters = "per_clip"  # frames are too alike to count as separate images
    used = options.mixture_components(components, model is not None)
    exponents = options.tilt_exponents(tilt, hold.pop("tilt", None), model is not None)
    mixture = options.make_mixture(kernel, used, hold)
    sizes = schema.image_sizes(study)
    lower, upper = options.parameter_bounds(mixture, hold, sizes, schema.px_per_degree(study))
    settings: dict[str, Any] = {
        "kernel": kernel,
        "parameters": parameters,
        "validation": validation,
    }
    settings |= {
        "components": used[1:],
        "hold": {name: np.asarray(hold[name]).item() for name in hold},
    }

    groups = _clips(study) if parameters == "per_clip" else np.arange(len(sizes))
    fixations = folds.gather(study)
    _check_size(study, fixations, MAX_LOFO_POINTS if validation == "lofo" else MAX_POINTS)
    points = np.ones((MODEL + 1, len(fixations.image)), np.float32)
    points[[X, Y]] = fixations.position.T
    backgrounds: dict[str, tuple] = {}
    chunked = study["x"].chunks is not None
    with progress.reporting():
        grids: Any
        if center_bias is not None:
            grids = given_grids(center_bias, study)
        elif "center_bias" in used or not chunked:
            grids = center_bias_grids(study, fixations)
        else:
            grids = lazy_grids(study, fixations)
        if "center_bias" in used:
            points[CENTER_BIAS] = center_bias_at(grids, fixations, sizes)
            backgrounds["center_bias"] = DIMS, grids
        else:  # kept all the same, so that selecting images leaves their information gain alone
            backgrounds["baseline_bias"] = DIMS, grids
        offset = np.zeros_like(lower)
        offset[:, [BANDWIDTH, PILOT]] = np.log(schema.px_per_degree(study))[:, None]
        job = solver.Job(fixations, points, sizes, groups, mixture, (offset, lower, upper))
        if model is not None:
            maps = model_densities(study, fixations, model)
            exponent = solver.best_tilt(job, maps, exponents, study.indexes["image"])
            (job,) = solver.with_model(job, maps, np.arange(len(sizes)), [exponent])
            backgrounds["model_density"] = ("image", "row", "column"), maps
            backgrounds["tilt"] = "image", np.full(len(sizes), exponent)
        results = solver.solve(job, parameters, validation)

    indices = [COMPONENTS.index(name) for name in used]
    labelled = _label(study, fixations, mixture, indices, *results)
    coords = {"component": used, "fold": pd.Index(fixations.subjects, dtype=object)}
    fitted = study.assign(labelled | backgrounds).assign_coords(coords)
    fitted = _with_checksums(fitted.assign_attrs(settings), fixations)
    if model is not None:
        fitted["log_likelihood_without_model"] = "image", score_without_model(fitted)
    return schema.finish(fitted, chunked=chunked, **schema.degrees_note(study))


def score_without_model(fitted: xr.Dataset) -> np.ndarray:
    """Each image's log-likelihood under the same fit, with its model taken out of the mixture."""
    settings = {key: fitted.attrs[key] for key in ("kernel", "parameters", "validation")}
    components = [name for name in fitted.attrs["components"] if name != "model"]
    plain = fit(
        fitted,
        components=components,
        hold=options.hold_without_model(fitted.attrs["hold"], ["kde", *components]),
        center_bias=fitted.get("center_bias"),
        **settings,
    )
    return plain["log_likelihood"].values


def _with_checksums(fitted: xr.Dataset, fixations: Fixations) -> xr.Dataset:
    of_fixations = fingerprints.of_fixations(
        fixations.image, fixations.subject, fixations.position, schema.image_geometry(fitted)
    )
    of_parameters = parameters_checksum(read_parameters(fitted, fixations), fixations)
    return fitted.assign(
        fixations_checksum=("image", of_fixations), parameters_checksum=("image", of_parameters)
    )


def _clips(study: xr.Dataset) -> np.ndarray:
    if "video" not in study.coords:
        raise ValueError("parameters='per_clip' needs the frames of videos. See split_frames.")
    clips = pd.factorize(study["video"].values)[0]
    if (np.diff(clips) < 0).any():
        raise ValueError("A clip's frames must be together. Use study.sortby('video').")
    return clips


def _check_size(study: xr.Dataset, fixations: Fixations, limit: int) -> None:
    counts = np.bincount(fixations.image, minlength=1)
    if counts.max() > limit:
        raise ValueError(
            f"The image {study.indexes['image'][counts.argmax()]!r} has {counts.max():,} points, "
            f"over this fit's limit of {limit:,}. If they are raw samples, thin them out."
        )


def _label(
    study: xr.Dataset,
    fixations: Fixations,
    mixture: Mixture,
    components: list[int],
    *results: np.ndarray,
) -> dict[str, tuple]:
    """Turn the kernels' flat results into the fit's variables."""
    thetas, log_pilots, fold_thetas, scores = results
    images = study.sizes["image"]
    starts = folds.fold_starts(fixations.image, fixations.subject)
    counts = np.bincount(fixations.image, minlength=images)
    subjects = np.bincount(fixations.image[starts], minlength=images)
    reasons = np.array(["no fixations", "only one observer", ""], object)[np.minimum(subjects, 2)]

    def natural(thetas: np.ndarray) -> tuple[np.ndarray, ...]:
        weights = all_weights(thetas, mixture.held)[:, components]
        weights[np.isnan(thetas[:, 0])] = np.nan
        pilot = np.exp(thetas[:, PILOT]) if mixture.adaptive else np.full(len(thetas), np.nan)
        return np.exp(thetas[:, BANDWIDTH]), pilot, weights

    def by_fold(values: np.ndarray) -> np.ndarray:
        shape = images, len(fixations.subjects)
        return schema.pad(values, fixations.image[starts], fixations.subject[starts], shape)

    bandwidth, pilot, weight = natural(thetas)
    fold_bandwidth, fold_pilot, fold_weight = map(by_fold, natural(fold_thetas))
    counted = np.where(counts, counts, np.nan)
    pilot_density = np.exp(log_pilots) / (2 * np.pi * pilot**2 * counted)
    pad = schema.pad if study["x"].chunks is None else schema.lazy_pad
    padded = pad(scores, fixations.image, fixations.slot, (images, study.sizes["fixation"]))
    return {
        "log_likelihood": ("image", np.bincount(fixations.image, scores, images) / counted),
        "bandwidth": ("image", bandwidth),
        "pilot_bandwidth": ("image", pilot),
        "alpha": ("image", bandwidth * np.sqrt(pilot_density)),
        "weight": (("image", "component"), weight),
        "n_fixations": ("image", counts),
        "n_subjects": ("image", subjects),
        "reason": ("image", reasons),
        "fixation_log_likelihood": (schema.FIXATION_DIMS, padded),
        "fold_bandwidth": (("image", "fold"), fold_bandwidth),
        "fold_pilot_bandwidth": (("image", "fold"), fold_pilot),
        "fold_weight": (("image", "fold", "component"), fold_weight),
    }
