"""How salient each cell of a grid is."""

from functools import partial

import dask.array as da
import numpy as np
import xarray as xr

from workbench import schema
from workbench.posner.grid import check_grid
from workbench.runtime import chunks

METHODS = ("mean", "max", "top_decile", "probe")


def cell_scores(maps: xr.DataArray, grid: tuple[int, int] = (3, 3)) -> xr.DataArray:
    """Each cell's saliency over (model, method, image, cell), in SDs of its image's cells.

    The methods are the cell's ``mean`` and ``max``, its share of the image's ``top_decile`` of
    pixels, and a Gaussian-weighted mean at the ``probe`` (a quarter of a cell wide).
    """
    grid = check_grid(grid)
    if isinstance(maps, xr.DataArray) and "cell" in maps.dims:  # scored already
        if tuple(maps.attrs.get("grid", grid)) != grid:
            raise ValueError(f"These scores are for the grid {maps.attrs['grid']}, not {grid}.")
        return maps
    models = {name: schema.over_images(one) for name, one in schema.by_model(maps).items()}
    first = next(iter(models.values()))
    if set(first.dims) != set(schema.MAP_DIMS) or "image" not in first.indexes:
        raise ValueError(f"maps must be over labelled (image, y, x), not {first.dims}.")
    stacks = [
        da.asarray(one.sel(image=first["image"]).transpose(*schema.MAP_DIMS).data)
        for one in models.values()
    ]
    measure = partial(_score_image, grid, list(map(schema.kind_of, models.values())))
    raw = np.stack(
        chunks.measure_maps([measure] * len(first["image"]), *stacks, stage="Scoring cells"),
        axis=2,
    )
    deviation = raw.std(axis=-1, keepdims=True)
    varies = deviation > 1e-6 * np.abs(raw).max(axis=-1, keepdims=True)
    values = (raw - raw.mean(axis=-1, keepdims=True)) / np.where(varies, deviation, np.inf)
    coords = {
        "model": list(models),
        "method": list(METHODS),
        "image": first["image"].values,
        "cell": np.arange(raw.shape[-1]),
    }
    return xr.DataArray(
        values, coords, name="cell_score", attrs={"grid": list(grid)} | schema.provenance(first)
    )


def _score_image(grid: tuple[int, int], kinds: list[str], *maps: np.ndarray) -> np.ndarray:
    scores = []
    for kind, padded in zip(kinds, maps, strict=True):
        values = schema.without_padding(padded).astype(np.float32)
        if (np.array(values.shape) < grid).any() or np.isnan(values).any():
            raise ValueError(f"A map of shape {values.shape} has NaN, or is smaller than the grid.")
        values = (
            schema.normalise(values, kind, values)
            if kind == "log_density"
            else values - values.min()
        )
        starts = [
            np.ceil(np.arange(n) * side / n - 0.5).astype(int)
            for n, side in zip(grid, values.shape, strict=True)
        ]
        boxes, bells = zip(*map(_weights, starts, values.shape), strict=True)
        peaks = np.maximum.reduceat(np.maximum.reduceat(values, starts[0]), starts[1], axis=1)
        # A flat background at the decile does not count as the top.
        top = (values > np.quantile(values[::2, ::2], 0.9)).astype(np.float32)
        mean, share, probe = (
            rows @ v @ columns.T
            for v, (rows, columns) in ((values, boxes), (top, boxes), (values, bells))
        )
        scores.append(np.reshape([mean, peaks, share, probe], (len(METHODS), -1)))
    return np.array(scores, float)


def _weights(starts: np.ndarray, side: int) -> np.ndarray:
    """Along one axis, each cell's box and bell, summing to 1."""
    cells = np.arange(len(starts))[:, None]
    box = np.searchsorted(starts, np.arange(side), "right") - 1 == cells
    bell = np.exp(
        -0.5
        * np.minimum(np.abs(((np.arange(side) + 0.5) / side * len(starts) - cells - 0.5) * 4), 8)
        ** 2
    )
    return np.array([part / part.sum(axis=1, keepdims=True) for part in (box, bell)], np.float32)
