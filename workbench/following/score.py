"""Score predicted gaze against the annotators."""

from typing import Any

import numpy as np
import xarray as xr

from workbench import schema
from workbench.following import metrics
from workbench.following.predict import trained
from workbench.following.samples import require_samples
from workbench.io.pixels import read_picture
from workbench.schema import history

_SURELY_PIXELS = 2  # a point may overshoot the unit square, but not this far


def score(annotations: xr.Dataset, predicted: Any, *, auc_grid: int | str = 5) -> xr.Dataset:
    """Score predicted gaze against the annotators, sample by sample.

    Parameters
    ----------
    annotations
        From `read_annotations` or `simulate`.
    predicted
        Points in the unit square of shape (samples, 2), heatmaps of shape (samples, rows, columns),
        or the result of `predict`.
    auc_grid
        The cells a side on which a heatmap's AUC is taken. Lian, Yu and Gao's code uses 5; later
        work uses every pixel of the ``"image"``. The two are not comparable.

    Returns
    -------
    The ``distance`` to the annotators' mean and the ``min_distance`` to any of them, in the unit
    square; the ``angle`` and ``min_angle`` at the eye, in degrees; and for heatmaps the ``auc``.

    Examples
    --------
    >>> samples = wb.following.simulate(3)
    >>> too_far_right = samples["gaze"].mean("annotator") + [0.1, 0]
    >>> wb.following.score(samples, too_far_right)["distance"].values.round(3).tolist()
    [0.1, 0.1, 0.1, 0.1, 0.1, 0.1]
    """
    return score_as(annotations, predicted, _source_of(predicted), auc_grid)


def _source_of(predicted: Any) -> str:
    if isinstance(predicted, xr.Dataset) and "trained_on" in predicted.attrs:
        return trained(predicted.attrs["trained_on"], predicted.attrs.get("toy", False))
    return "the user's model"


def score_as(
    annotations: xr.Dataset, predicted: Any, predictor: str, auc_grid: int | str = 5
) -> xr.Dataset:
    """As `score`, for the predictions of what the history is to call `predictor`."""
    samples = require_samples(annotations)
    gaze = samples["gaze"].values
    attrs = {}
    if isinstance(predicted, xr.Dataset):
        attrs = {
            key: predicted.attrs[key] for key in ("trained_on", "toy") if key in predicted.attrs
        }
        predicted = predicted["heatmap"]
    values = np.asarray(predicted, float)
    are_points = values.shape == (len(gaze), 2)
    are_heatmaps = values.ndim == 3 and len(values) == len(gaze)
    if not (are_points or are_heatmaps) or not np.isfinite(values).all():
        raise ValueError(
            f"Expected finite points of shape ({len(gaze)}, 2), or as many heatmaps, not "
            f"{values.shape}."
        )
    points = metrics.peaks(values) if are_heatmaps else values
    if np.abs(points).max() > _SURELY_PIXELS or np.isnan(gaze).all():
        raise ValueError(
            "Points must be in the unit square, not in pixels, and the samples annotated."
        )

    results = metrics.errors(samples["eye"].values, gaze, points)
    if are_heatmaps:
        sizes = [_grid_size(location, auc_grid) for location in samples["stimulus"].values]
        results["auc"] = np.array(list(map(metrics.heatmap_auc, values, gaze, sizes, strict=True)))
        attrs["auc_grid"] = auc_grid
    return as_scores(samples, results, predictor, **attrs)


def _grid_size(location: str, auc_grid: int | str) -> tuple[int, int]:
    if auc_grid == "image":
        return read_picture(location).size
    return int(auc_grid), int(auc_grid)


def as_scores(
    samples: xr.Dataset, results: dict[str, np.ndarray], predictor: str, **attrs: Any
) -> xr.Dataset:
    """Each metric's values over ``sample``, with their units."""
    variables = {
        name: ("sample", values, {"units": "deg" if "angle" in name else "1"})
        for name, values in results.items()
    }
    scores = xr.Dataset(variables, {"image": samples["image"].variable})
    step = (
        f"Gaze as predicted by {predictor} was scored against the annotators in "
        f"{history.counted(samples.sizes['sample'], 'sample')}, by distance in the unit square and "
        "by angle at the eye."
    )
    if grid := attrs.get("auc_grid"):
        cells = "every pixel" if grid == "image" else f"a {grid}x{grid} grid"
        step += f" The heatmaps' AUC was taken on {cells}."
    return schema.finish(scores, **schema.after_step(samples, "score", step), **attrs)
