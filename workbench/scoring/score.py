"""Score saliency models against fixations, and against the ceiling."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np
import pandas as pd
import xarray as xr
from scipy.ndimage import map_coordinates

from workbench import schema
from workbench.density import calibration, folds
from workbench.density.center_bias import baseline_grids, center_bias_at, center_bias_grids
from workbench.density.fit import score_without_model
from workbench.runtime import chunks, progress
from workbench.scoring import metrics as measure
from workbench.scoring.participants import observers_code

METRICS = ("auc", "sauc", "nss", "cc", "sim", "kl", "log_likelihood", "information_gain")
MAX_NEGATIVES = 500_000


class _Image(NamedTuple):
    number: int
    size: np.ndarray
    pixels: np.ndarray
    px_per_degree: float
    center_bias: np.ndarray | None


class _Shuffled(NamedTuple):
    """All fixations as negatives for sAUC. Their pixels are kept for the study's usual size."""

    position: np.ndarray
    size: np.ndarray
    cluster: np.ndarray
    clusters: np.ndarray  # of the images
    usual: np.ndarray
    usual_pixels: np.ndarray

    def pixels(self, image: _Image) -> np.ndarray:
        same = (image.size == self.usual).all()
        everyone = self.usual_pixels if same else _flat_pixels(self.position, self.size, image.size)
        return everyone[self.cluster != self.clusters[image.number]]


def _flat_pixels(position: np.ndarray, sizes: np.ndarray, size: np.ndarray) -> np.ndarray:
    column, row = np.minimum((position * (size / sizes)).astype(int), size - 1).T
    return row * size[0] + column


def score(
    study: xr.Dataset,
    maps: xr.DataArray | Mapping[str, xr.DataArray],
    *,
    metrics: Iterable[str] = METRICS,
    baseline: xr.DataArray | str = "center_bias",
    ceiling: xr.Dataset | None = None,
) -> xr.Dataset:
    """Score saliency maps on each image's fixations.

    Parameters
    ----------
    study
        From `read_fixations` or `load_dataset`.
    maps
        From `predict` or `read_maps`, or several by name. A plain map is scored as it is, and
        calibrated for the log-likelihood. A density is turned into the best map for each metric:
        over the centre bias for sAUC, and blurred by a degree for CC, SIM and KL.
    metrics
        Any of ``auc, sauc, nss, cc, sim, kl, log_likelihood, information_gain``.
    baseline
        What the information gain is over: ``"center_bias"``, ``"uniform"``, or a model's maps.
    ceiling
        A fit of the same fixations. It adds the ``loss`` against it, its ``ceiling_gain`` and the
        share of that which is ``explained``. If the fit used a model, the last two are also given
        for the same fit ``_without_model``. The fit's own centre bias is then the baseline, as it
        is in `ioc`.

    Returns
    -------
    One variable a metric over ``image``, and ``model`` if there are several. See `summarize`,
    `compare` and `failures`.
    """
    study = schema.require_study(study)
    metrics = schema.check_names("A metric", metrics, METRICS)
    if isinstance(baseline, str):
        schema.check_choice("baseline", baseline, ("center_bias", "uniform"))
    models = schema.by_model(maps)
    fixations, sizes = folds.gather(study), schema.image_sizes(study)
    counts = np.bincount(fixations.image, minlength=len(sizes))
    ceilings = {}
    if ceiling is not None:
        ceiling = _matching_ceiling(study, ceiling)
        ceilings = {
            suffix: ceiling[f"log_likelihood{suffix}"].values
            for suffix in ("", "_without_model")
            if f"log_likelihood{suffix}" in ceiling
        }
    needs_bits = bool(ceilings or {"log_likelihood", "information_gain"} & set(metrics))
    wanted = {*metrics, *["log_likelihood"] * needs_bits}

    def image_means(bits: np.ndarray) -> np.ndarray:
        return np.bincount(fixations.image, bits, len(sizes)) / np.where(counts, counts, np.nan)

    with progress.reporting():
        grids = center_bias_grids(study, fixations) if needs_bits or "sauc" in wanted else None
        values = _score_models(study, fixations, models, wanted, grids)
        variables: dict[str, Any] = {name: (("model", "image"), values[name]) for name in values}
        if needs_bits and grids is not None:
            if not isinstance(baseline, str):
                floor = _score_models(
                    study, fixations, {"baseline": baseline}, {"log_likelihood"}, grids
                )["log_likelihood"][0]
            elif baseline == "uniform":
                floor = np.zeros(len(sizes))
            else:
                bias = grids if ceiling is None else baseline_grids(ceiling, fixations)
                floor = image_means(np.log2(center_bias_at(bias, fixations, sizes)))
            variables["information_gain"] = ("model", "image"), values["log_likelihood"] - floor
    coords = schema.image_coords(study) | {"model": pd.Index(list(models), dtype=object)}
    result = xr.Dataset(variables, coords | {"observer_set": observers_code(fixations.subjects)})
    extras: dict[str, Any] = {}
    for suffix, bits in ceilings.items():
        gain = xr.DataArray(bits - floor, dims="image")
        extras |= {
            f"ceiling_gain{suffix}": gain,
            f"explained{suffix}": result["information_gain"] / gain,
        }
    if ceilings:
        extras["loss"] = extras["ceiling_gain"] - result["information_gain"]
    result = result[metrics].assign(extras).assign(n_fixations=("image", counts))
    several = isinstance(maps, Mapping) or "model" in maps.dims
    notes: dict[str, Any] = schema.degrees_note(study) if {"cc", "sim", "kl"} & wanted else {}
    notes["baseline"] = (
        baseline if isinstance(baseline, str) else next(iter(schema.by_model(baseline)))
    )
    return schema.finish(
        result if several else result.squeeze("model"), **schema.provenance(study), **notes
    )


def _matching_ceiling(study: xr.Dataset, fit: xr.Dataset) -> xr.Dataset:
    """The fit's part for the study's images, if it was fitted to the same fixations."""
    whole = schema.require_fit(fit)
    if "model_density" in whole and "log_likelihood_without_model" not in whole:  # store format 1
        whole = whole.assign(log_likelihood_without_model=("image", score_without_model(whole)))
    own = schema.for_images(whole, study, "ceiling")
    # Degrees change how maps are blurred, but not whom the ceiling predicts.
    theirs, ours = (data.drop_vars("px_per_degree", errors="ignore") for data in (own, study))
    if (schema.fixations_checksum(theirs)[0] != schema.fixations_checksum(ours)[0]).any():
        raise ValueError("The ceiling was fitted to other fixations. Pass ceiling=fit(study).")
    return own


def _score_models(
    study: xr.Dataset,
    fixations: folds.Fixations,
    models: dict[str, xr.DataArray],
    wanted: set[str],
    grids: np.ndarray | None,
) -> dict[str, np.ndarray]:
    """Each metric over (model, image), from one pass over the maps."""
    sizes, scales = schema.image_sizes(study), schema.px_per_degree(study)
    stacks = [
        schema.align_maps(study, maps, f"The model {name!r}") for name, maps in models.items()
    ]
    kinds = [schema.kind_of(maps) for maps in models.values()]
    some = slice(None, None, -(-len(fixations.image) // MAX_NEGATIVES) or 1)
    clusters, origin = pd.factorize(schema.clusters(study))[0], fixations.image[some]
    usual = _flat_pixels(fixations.position[some], sizes[origin], sizes[0])
    shuffled = _Shuffled(
        fixations.position[some], sizes[origin], clusters[origin], clusters, sizes[0], usual
    )
    images = [
        _Image(
            n,
            sizes[n],
            fixations.position[own].astype(int),
            scales[n],
            None if grids is None else grids[n],
        )
        for n, own in enumerate(folds.by_image(fixations, len(sizes)))
    ]
    measures = [partial(_score_image, image, kinds, wanted, shuffled) for image in images]
    per_model = list(zip(*chunks.measure_maps(measures, *stacks, stage="Scoring"), strict=True))
    for scores, kind in zip(per_model, kinds, strict=True):
        if kind == "map" and "log_likelihood" in wanted:
            coarse = calibration.calibrated(study, fixations, [s["coarse"] for s in scores], grids)
            calls = [partial(_calibrated_bits, *pair) for pair in zip(images, coarse, strict=True)]
            for own, bits in zip(
                scores, chunks.measure_maps(calls, stage="Calibrating"), strict=True
            ):
                own["log_likelihood"] = bits
    return {
        name: np.array([[own.get(name, np.nan) for own in scores] for scores in per_model], float)
        for name in wanted
    }


def _calibrated_bits(image: _Image, density: partial) -> float:
    coarse = density()
    places = (image.pixels + 0.5) / image.size * coarse.shape[::-1] - 0.5
    values = map_coordinates(coarse, places.T[::-1], order=1, mode="nearest")
    return np.log2(values).mean(dtype=float) if len(values) else np.nan


def _score_image(
    image: _Image, kinds: list[str], wanted: set[str], shuffled: _Shuffled, *maps: np.ndarray
) -> list[dict[str, Any]]:
    (width, height), fixated = image.size, image.pixels[:, 1] * image.size[0] + image.pixels[:, 0]
    compares_maps = len(fixated) and {"cc", "sim", "kl"} & wanted
    empirical = (
        measure.empirical_map(image.pixels, image.size, image.px_per_degree)
        if compares_maps
        else None
    )
    negatives = shuffled.pixels(image) if "sauc" in wanted else None
    results = []
    for padded, kind in zip(maps, kinds, strict=True):
        values = np.ascontiguousarray(padded[:height, :width])
        scores: dict[str, Any] = {}
        results.append(scores)
        if kind == "map" and "log_likelihood" in wanted:
            scores["coarse"] = calibration.coarse_map(values)
        if not len(fixated):
            continue
        if "auc" in wanted:
            scores["auc"] = measure.auc(values.take(fixated), values)
        if kind != "map":
            values = schema.normalise(values, kind, np.empty_like(values))
            scores["log_likelihood"] = np.log2(values.take(fixated) * values.size).mean(dtype=float)
        if "nss" in wanted:
            scores["nss"] = measure.nss(values, values.take(fixated))
        if negatives is not None:
            unbiased = values
            if kind != "map" and image.center_bias is not None:
                unbiased = values / cv2.resize(image.center_bias, (width, height))
            scores["sauc"] = measure.auc(unbiased.take(fixated), unbiased.take(negatives))
        if empirical is not None:
            values = values if kind == "map" else _blur(values, image.px_per_degree)
            scores["cc"] = measure.cc(values, empirical)
            scores["sim"], scores["kl"] = measure.sim_and_kl(values, empirical)
    return results


def _blur(values: np.ndarray, sigma: float) -> np.ndarray:
    """As the empirical map is blurred. Taking off the minimum keeps a constant map constant."""
    side, lowest = 2 * int(4 * sigma + 0.5) + 1, values.min()
    return (
        cv2.GaussianBlur(values - lowest, (side, side), sigma, borderType=cv2.BORDER_REFLECT)
        + lowest
    )
