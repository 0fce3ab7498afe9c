"""Areas of interest."""

from collections.abc import Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.path import Path as Outline

from workbench import schema
from workbench.density.densities import densities
from workbench.density.folds import gather
from workbench.io.masks import read_mask
from workbench.runtime import chunks

MAX_CELLS = 50_000_000


def areas_of_interest(study: xr.Dataset, areas: Mapping[str, Any]) -> xr.Dataset:
    """Dwell time, count and time to first fixation in areas of interest; for a fit, density mass.

    Parameters
    ----------
    study
        A study or a fit.
    areas
        ``{name: shape}`` for the same areas on every image, or ``{image: {name: shape}}``. A shape
        is a box ``(left, top, right, bottom)``, a polygon's (x, y) corners, a mask of the image's
        size, or the path of a mask picture. Areas may overlap.

    Returns
    -------
    ``dwell_time``, ``fixation_count`` and ``time_to_first_fixation`` over (image, area, subject),
    averaged over the subject's trials; ``area_share`` and ``density_mass`` over (image, area). An
    area that a subject never fixated has a dwell time of 0 and no time to first fixation.

    Notes
    -----
    Time counts on the clock of ``onset``, less ``trial_start`` if the study has one. A study
    without onsets takes the sum of the earlier durations.
    """
    study = schema.require_study(study)
    gather(study)  # refuses fixations that an edit has moved off their image
    labels = study.indexes["image"]
    if not isinstance(areas, Mapping) or not areas:
        raise ValueError("areas must be {name: shape} or {image: {name: shape}}, with an area.")
    if not all(isinstance(value, Mapping) for value in areas.values()):
        areas = dict.fromkeys(labels, areas)
    elif not labels.isin(list(areas)).any():
        raise ValueError(
            f"The study has no image {next(iter(areas))!r}. Labels look like {labels[0]!r}."
        )
    names = list(dict.fromkeys(name for label in labels for name in areas.get(label, {})))
    image, slot, columns = schema.to_rows(study, ("x", "y", "subject", "trial", "duration"))
    rows = pd.DataFrame(columns).assign(onset=schema.values_of(study, "onset")[image, slot])
    subjects = pd.Index(schema.natural_order(rows["subject"].unique()), dtype=object)
    if (cells := len(labels) * len(names) * len(subjects)) > MAX_CELLS:
        raise ValueError(
            f"Images x area names x subjects is {cells:,}. Reuse names between images."
        )
    rows["subject"] = subjects.get_indexer(rows["subject"])

    edges = np.searchsorted(image, np.arange(len(labels) + 1))
    measures = [
        partial(
            _measure,
            rows[first:end],
            [areas.get(label, {}).get(n) for n in names],
            label,
            size,
            len(subjects),
        )
        for label, size, first, end in zip(
            labels, schema.image_sizes(study), edges, edges[1:], strict=False
        )
    ]
    inputs = [densities(study).data] if schema.is_fit(study) else []
    looks, shares = map(
        np.stack,
        zip(*chunks.measure_maps(measures, *inputs, stage="Measuring areas"), strict=True),
    )
    variables = {
        name: (("image", "area", "subject"), looks[:, k])
        for k, name in enumerate(("dwell_time", "fixation_count", "time_to_first_fixation"))
    } | {
        name: (("image", "area"), shares[:, k])
        for k, name in enumerate(("area_share", "density_mass")[: 1 + len(inputs)])
    }
    coords = schema.image_coords(study) | {
        "area": pd.Index(names, dtype=object),
        "subject": subjects,
    }
    return schema.finish(xr.Dataset(variables, coords), **schema.provenance(study))


def _measure(
    rows: pd.DataFrame,
    shapes: list[Any],
    label: str,
    size: np.ndarray,
    subjects: int,
    *density: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    looks, shares = np.full((3, len(shapes), subjects), np.nan), np.full((2, len(shapes)), np.nan)
    x, y, duration, onset = (rows[name].to_numpy() for name in ("x", "y", "duration", "onset"))
    viewings, trial = np.unique(
        np.column_stack([rows["subject"], pd.factorize(rows["trial"])[0]]),
        axis=0,
        return_inverse=True,
    )

    def subject_means(values: np.ndarray) -> np.ndarray:
        known = np.isfinite(values)
        counts = np.bincount(viewings[known, 0], minlength=subjects)
        return np.bincount(viewings[known, 0], values[known], subjects) / np.where(
            counts, counts, np.nan
        )

    for n, shape in enumerate(shapes):
        if shape is not None:
            mask = as_mask(shape, label, size)
            inside = mask[y.astype(int), x.astype(int)]
            first = np.full(len(viewings), np.inf)
            np.fmin.at(first, trial[inside], onset[inside])
            sums = (
                np.bincount(trial, values * inside, len(viewings)) for values in (duration, 1.0)
            )
            looks[:, n] = list(map(subject_means, (*sums, first)))
            shares[0, n] = np.count_nonzero(mask) / mask.size
            if density:
                shares[1, n] = density[0][: size[1], : size[0]][mask].sum(dtype=float)
    return looks, shares


def as_mask(shape: Any, label: str, size: np.ndarray) -> np.ndarray:
    """The pixels whose centres lie in a box, polygon or mask."""
    width, height = size
    values = read_mask(Path(shape)) if isinstance(shape, str | PathLike) else np.asarray(shape)
    if values.shape == (height, width):
        return values > 0
    is_box = values.shape == (4,) and (values[2:] > values[:2]).all()
    is_polygon = values.ndim == 2 and values.shape[1] == 2 and len(values) > 2
    if not (is_box or is_polygon) or not np.isfinite(values).all():
        raise ValueError(
            f"An area on {label!r} is neither a box (left, top, right, bottom), nor three or more "
            f"(x, y) corners, nor a mask of {height} rows and {width} columns: its shape is "
            f"{values.shape}."
        )
    corners = values.reshape(-1, 2).astype(float)
    (left, top), (right, bottom) = np.clip(
        np.ceil([corners.min(0) - 0.5, corners.max(0) - 0.5]), 0, size
    ).astype(int)
    mask = np.zeros((height, width), bool)
    mask[top:bottom, left:right] = True
    if is_polygon:
        mask[mask] = Outline(corners).contains_points(np.argwhere(mask)[:, ::-1] + 0.5)
    return mask
