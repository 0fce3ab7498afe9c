"""GazeFollow's metrics and baselines."""

from typing import Any

import cv2
import numpy as np
import xarray as xr

from workbench import schema, stats
from workbench.following.samples import require_samples
from workbench.io.pixels import read_picture
from workbench.scoring.metrics import auc

METRICS = ("distance", "min_distance", "angle", "min_angle")


def peaks(heatmaps: np.ndarray) -> np.ndarray:
    """The centre of each heatmap's highest cell, as (x, y)."""
    cells = np.unravel_index(heatmaps.reshape(len(heatmaps), -1).argmax(axis=1), heatmaps.shape[1:])
    return ((np.column_stack(cells) + 0.5) / heatmaps.shape[1:])[:, ::-1]


def _errors(eye: np.ndarray, gaze: np.ndarray, points: np.ndarray) -> np.ndarray:
    """METRICS over (metric, sample). A point on the eye has no direction, and counts as 90 degrees."""
    targets = np.concatenate([stats.mean(gaze.swapaxes(0, 1))[:, None], gaze], axis=1)
    ours, theirs = (points - eye)[:, None], targets - eye[:, None]
    lengths = np.linalg.norm(ours, axis=-1) * np.linalg.norm(theirs, axis=-1)
    angles = np.degrees(
        np.arccos(np.clip((ours * theirs).sum(-1) / np.maximum(lengths, 1e-12), -1, 1))
    )
    distances = np.linalg.norm(targets - points[:, None], axis=-1)
    return np.stack(
        [part for v in (distances, angles) for part in (v[:, 0], np.fmin.reduce(v[:, 1:], axis=1))]
    )


def _labelled(samples: xr.Dataset, values: dict[str, np.ndarray], **attrs: Any) -> xr.Dataset:
    variables = {
        name: ("sample", v, {"units": "deg" if "angle" in name else "1"})
        for name, v in values.items()
    }
    return schema.finish(
        xr.Dataset(variables, {"image": samples["image"].variable}),
        **schema.provenance(samples),
        **attrs,
    )


def score(annotations: xr.Dataset, predicted: Any, *, auc_grid: int | str = 5) -> xr.Dataset:
    """Score predicted gaze against the annotators, sample by sample.

    Parameters
    ----------
    annotations
        From `read_annotations` or `simulate`.
    predicted
        Points of shape (samples, 2), heatmaps of shape (samples, rows, columns), or the result of
        `predict`.
    auc_grid
        The cells a side on which a heatmap's AUC is taken. Lian, Yu and Gao's code uses 5; later
        work uses every pixel of the ``"image"``. The two are not comparable.

    Returns
    -------
    The ``distance`` to the annotators' mean and the ``min_distance`` to any of them, the ``angle``
    and ``min_angle`` at the eye, and for heatmaps the ``auc``.
    """
    samples = require_samples(annotations)
    is_result = isinstance(predicted, xr.Dataset)
    values, gaze = (
        np.asarray(predicted["heatmap"] if is_result else predicted, float),
        samples["gaze"].values,
    )
    if (
        values.shape[:1] != gaze.shape[:1]
        or not (values.ndim == 3 or values.shape[1:] == (2,))
        or not np.isfinite(values).all()
    ):
        raise ValueError(
            f"Expected finite points of shape ({len(gaze)}, 2), or as many heatmaps, not "
            f"{values.shape}."
        )
    points = peaks(values) if values.ndim == 3 else values
    if np.abs(points).max() > 2 or np.isnan(gaze).all():
        raise ValueError(
            "Points must be in the unit square, not in pixels, and the samples annotated."
        )
    results = dict(zip(METRICS, _errors(samples["eye"].values, gaze, points), strict=True))
    attrs = {
        key: predicted.attrs[key]
        for key in ("trained_on", "toy")
        if is_result and key in predicted.attrs
    }
    if values.ndim == 3:
        sizes = [
            read_picture(place).size if auc_grid == "image" else (int(auc_grid),) * 2
            for place in samples["stimulus"].values
        ]
        results["auc"], attrs["auc_grid"] = np.array(list(map(_auc, values, gaze, sizes))), auc_grid
    return _labelled(samples, results, **attrs)


def _auc(heatmap: np.ndarray, gaze: np.ndarray, size: tuple[int, int]) -> float:
    cells, looked_at = cv2.resize(heatmap, size), np.zeros(size[::-1], bool)
    column, row = np.clip(gaze[~np.isnan(gaze[:, 0])] * size, 0, np.subtract(size, 1)).astype(int).T
    looked_at[row, column] = True
    return auc(cells[looked_at], cells[~looked_at])
