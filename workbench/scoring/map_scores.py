"""Every metric of every model on one image, from a single reading of its maps. Knows no xarray."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from workbench import schema
from workbench.density import calibration
from workbench.runtime.compiling import compiled
from workbench.scoring import metrics

AGAINST_EMPIRICAL_MAP = {"cc", "sim", "kl"}


class Image(NamedTuple):
    """What the metrics need to know of one image."""

    size: np.ndarray  # width and height
    pixels: np.ndarray  # each fixation's column and row
    px_per_degree: float
    cluster: int  # its clip, or itself
    center_bias: np.ndarray | None


class Negatives(NamedTuple):
    """Fixations from all the images, which sAUC takes as negatives on each of the others."""

    position: np.ndarray
    size: np.ndarray  # of each one's own image
    cluster: np.ndarray
    # Most studies have one size, so the pixels on such an image are worked out once.
    usual_size: np.ndarray
    usual_pixels: np.ndarray

    def pixels_on(self, image: Image) -> np.ndarray:
        """Positions in the image's flattened map, without its own cluster's fixations."""
        pixels = self.usual_pixels
        if (image.size != self.usual_size).any():
            pixels = rescaled_pixels(self.position, self.size, image.size)
        return pixels[self.cluster != image.cluster]


class MapScores(NamedTuple):
    """One model's result on one image."""

    metrics: dict[str, np.ndarray | float]  # of each fixation, or of the whole map
    coarse: np.ndarray | None  # of a plain map, whose log-likelihood must wait for its calibration


@compiled
def rescaled_pixels(position: np.ndarray, own_size: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Where fixations from images of `own_size` fall in the flattened map of an image of `size`."""
    width, height = size
    pixels = np.empty(len(position), np.int64)
    for n in range(len(position)):
        column = min(int(position[n, 0] * (width / own_size[n, 0])), width - 1)
        row = min(int(position[n, 1] * (height / own_size[n, 1])), height - 1)
        pixels[n] = row * width + column
    return pixels


def score_image(
    image: Image, kinds: list[str], wanted: set[str], negatives: Negatives, *maps: np.ndarray
) -> list[MapScores]:
    """Score each model's padded map, of the kind that `kinds` gives."""
    width, height = image.size
    empirical = None
    if len(image.pixels) and wanted & AGAINST_EMPIRICAL_MAP:
        empirical = metrics.empirical_map(image.pixels, image.size, image.px_per_degree)
    shuffled = negatives.pixels_on(image) if "sauc" in wanted else None

    results = []
    for padded, kind in zip(maps, kinds, strict=True):
        values = np.ascontiguousarray(padded[:height, :width])
        coarse = None
        if kind == "map" and "log_likelihood" in wanted:
            coarse = calibration.coarse_map(values)
        scores = {}
        if len(image.pixels):
            scores = _score_map(image, values, kind, wanted, shuffled, empirical)
        results.append(MapScores(scores, coarse))
    return results


def _score_map(
    image: Image,
    values: np.ndarray,
    kind: str,
    wanted: set[str],
    shuffled: np.ndarray | None,
    empirical: np.ndarray | None,
) -> dict[str, np.ndarray | float]:
    """A plain map is scored as it is. A density is turned into the best map for each metric."""
    width, height = image.size
    column, row = image.pixels.T
    fixated = row * width + column
    is_density = kind != "map"
    scores: dict[str, np.ndarray | float] = {}
    if "auc" in wanted:
        scores["auc"] = metrics.auc(values.take(fixated), values)
    if is_density:
        values = schema.normalise(values, kind, np.empty_like(values))
        scores["log_likelihood"] = np.log2(values.take(fixated) * values.size)
    if "nss" in wanted:
        scores["nss"] = metrics.nss(values, values.take(fixated))
    if shuffled is not None:
        unbiased = values
        if is_density and image.center_bias is not None:
            unbiased = values / cv2.resize(image.center_bias, (width, height))
        scores["sauc"] = metrics.auc(unbiased.take(fixated), unbiased.take(shuffled))
    if empirical is not None:
        blurred = metrics.blurred(values, image.px_per_degree) if is_density else values
        scores["cc"] = metrics.cc(blurred, empirical)
        scores["sim"], scores["kl"] = metrics.sim_and_kl(blurred, empirical)
    return scores


def calibrated_bits(image: Image, calibrated: calibration.CalibratedMap) -> np.ndarray:
    """Each fixation's log-likelihood under a plain map, from its coarse density."""
    if not len(image.pixels):
        return np.empty(0)
    density = calibrated.density()
    height, width = density.shape
    column, row = ((image.pixels + 0.5) / image.size * (width, height) - 0.5).T
    return np.log2(map_coordinates(density, [row, column], order=1, mode="nearest"))
