"""Do two rankings of each scene's objects agree?"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import parallel, schema, stats
from workbench.io import tables
from workbench.io.export import to_table
from workbench.io.maps import align_maps
from workbench.io.objects import OBJECT_DIMS
from workbench.scoring.areas import areas_of_interest
from workbench.semantic.pipeline import own_masks, require_objects

METRICS = ("top_object_accuracy", "kendall_tau")


def _table(source: Any) -> pd.DataFrame:
    """Importance by (image, object), with a column for each person if there are several."""
    if isinstance(source, xr.Dataset):
        rows = to_table(require_objects(source, "importance")[["name", "importance"]]).set_index(
            ["image", "object"]
        )[["importance"]]
        if "person_importance" in source:
            people = schema.over_images(source)["person_importance"].values[
                schema.over_images(source)["name"].values != ""
            ]
            rows = rows.join(pd.DataFrame(people, rows.index))
        return rows
    rows = tables.named_columns(source, ("image", "object", "importance"), ["person"])
    numbers = tables.as_numbers(
        rows["importance"], tables.find_decimal_mark([rows["importance"]], tracker=True)
    )
    rows = rows.drop(columns="importance").apply(tables.as_labels).assign(importance=numbers)
    unnamed = (rows[["image", "object"]] == "").any(axis=1)
    if rows["importance"][unnamed].notna().any():
        raise ValueError("An importance has no image or no object beside it. Fill them in.")
    rows = rows[~unnamed]
    if (twice := rows.drop(columns="importance").duplicated()).any():
        raise ValueError(
            f"The object {rows['object'][twice].iloc[0]!r} is listed twice for one image. Give "
            "each its own name."
        )
    means = rows.groupby(["image", "object"], sort=False)[["importance"]].mean()
    return (
        means.join(rows.pivot(index=["image", "object"], columns="person", values="importance"))
        if "person" in rows
        else means
    )


def _per_image(reference: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Whether the top objects agree, and Kendall's tau-b, from NaN-padded (..., image, object) arrays."""
    tops = [np.nan_to_num(values, nan=-np.inf).argmax(axis=-1) for values in (reference, predicted)]
    first, second = np.triu_indices(reference.shape[-1], 1)
    ours, theirs = (
        np.nan_to_num(np.sign(v[..., first] - v[..., second])) for v in (reference, predicted)
    )
    scale = np.sqrt(np.abs(ours).sum(axis=-1) * np.abs(theirs).sum(axis=-1))
    return np.stack(
        [tops[0] == tops[1], (ours * theirs).sum(axis=-1) / np.where(scale, scale, np.nan)], axis=-1
    )


def _draws(reference: Any, predictors: list[Any], control: Any) -> tuple[np.ndarray, np.ndarray]:
    """Metrics over (draw, predictor, metric), the first draw being the data; and objects per image."""
    truth = _table(reference).dropna(subset="importance")
    columns = [
        _table(one)["importance"].reindex(truth.index)
        for one in [*predictors, *[control] * (control is not None)]
    ]
    known = pd.concat(columns, axis=1).notna().all(axis=1)
    by_image = known.groupby("image", sort=False)
    if (partly := by_image.transform("any") & ~known).any():
        raise ValueError(
            f"The prediction lacks {partly.idxmax()}. Rate each of a scene's objects, under the "
            "reference's names."
        )
    kept = (known & (by_image.transform("size") > 1)).to_numpy()
    if not kept.any():
        raise ValueError("The tables share no image with two or more objects. Check their labels.")
    truth = truth[kept]
    image, slot = (
        pd.factorize(truth.index.get_level_values("image"))[0],
        truth.groupby("image", sort=False).cumcount().to_numpy(),
    )
    counts, random = np.bincount(image), np.random.default_rng(0)
    pad = partial(schema.pad, image=image, slot=slot, shape=(len(counts), counts.max()))
    guesses = np.stack([pad(column.to_numpy(float)[kept]) for column in columns])
    people = np.sort(truth.drop(columns="importance").to_numpy(float))  # NaN goes last
    raters = np.isfinite(people).sum(axis=1, keepdims=True)
    shared = _per_image(guesses[-1], guesses)[..., 1].T

    def measure(values: np.ndarray, images: np.ndarray) -> np.ndarray:
        means = stats.mean(_per_image(pad(values), guesses).swapaxes(0, 1)[images])
        if control is None:
            return means
        with_control, truth_control = stats.mean(shared[images])[:-1], means[-1, 1]
        spread = np.sqrt((1 - with_control**2) * (1 - truth_control**2))
        return np.column_stack(
            [
                means[:-1],
                (means[:-1, 1] - with_control * truth_control) / np.where(spread, spread, np.nan),
            ]
        )

    def resampled() -> np.ndarray:
        if not people.size:
            return truth["importance"].to_numpy()
        drawn = np.take_along_axis(
            people, random.integers(np.maximum(raters, 1), size=people.shape), axis=1
        )
        return drawn.mean(axis=1, where=np.arange(people.shape[1]) < raters)

    observed = measure(truth["importance"].to_numpy(), np.arange(len(counts)))
    draws = np.stack(
        [measure(resampled(), random.integers(len(counts), size=len(counts))) for _ in range(1000)]
    )
    # Resampling people adds noise to the reference, which would shift every draw down.
    return np.stack([observed, *(draws - stats.mean(draws) + observed)]), counts


def agreement(reference: Any, predicted: Any, *, control: Any = None) -> xr.Dataset:
    """How well predicted importances rank each scene's objects.

    Parameters
    ----------
    reference, predicted
        Tables with the columns image, object and importance, or results with ``importance``. If the
        reference has a ``person`` column, or ``person_importance``, people are resampled too.
    control
        A third ranking, such as `mask_area`. It adds Kendall's ``partial_tau``, which is the
        agreement that is left when that is held constant.

    Returns
    -------
    ``top_object_accuracy`` (the first object wins ties) and the mean ``kendall_tau`` (tau-b) over
    the shared images, with 95% bootstrap intervals ``*_low`` and ``*_high``; ``chance_accuracy``;
    and ``n_images``.
    """
    draws, counts = _draws(reference, [predicted], control)
    variables = {"chance_accuracy": (1 / counts).mean(), "n_images": len(counts)}
    for name, values in zip((*METRICS, "partial_tau"), draws[:, 0].T, strict=False):
        variables |= dict(
            zip(
                (name, f"{name}_low", f"{name}_high"),
                (values[0], *stats.interval(values[1:])),
                strict=True,
            )
        )
    return schema.finish(
        xr.Dataset(variables),
        **schema.provenance(reference) if isinstance(reference, xr.Dataset) else {},
    )


def compare(reference: Any, predicted: Any, baselines: Mapping[str, Any]) -> xr.Dataset:
    """Whether `predicted` agrees with the reference better than each baseline does.

    Returns the ``difference`` over (baseline, metric), its 95% interval, and a one-tailed
    ``p_value``, from the bootstrap of `agreement`.
    """
    draws, _ = _draws(reference, [predicted, *baselines.values()], None)
    gains = draws[:, :1] - draws[:, 1:]
    values = gains[0], *stats.interval(gains[1:]), stats.p_value(gains[1:], two_sided=False)
    variables = {
        name: (("baseline", "metric"), v)
        for name, v in zip(("difference", "low", "high", "p_value"), values, strict=True)
    }
    return schema.finish(
        xr.Dataset(variables, {"baseline": list(baselines), "metric": list(METRICS)})
    )


def _with_importance(objects: xr.Dataset, values: Any) -> xr.Dataset:
    importance = np.where(objects["name"].values != "", values, np.nan)
    return objects[["name", "mask"]].assign(importance=(OBJECT_DIMS, importance))


def mask_area(objects: xr.Dataset) -> xr.Dataset:
    """The objects, with their share of the image as importance. It is the baseline to beat."""
    objects = require_objects(objects, "mask")
    measures = [partial(np.count_nonzero, axis=(1, 2))] * objects.sizes["image"]
    pixels = parallel.measure_maps(
        measures, objects["mask"].chunk(image=1).data, stage="Measuring masks"
    )
    return _with_importance(
        objects, pixels / schema.image_sizes(objects).prod(axis=1, keepdims=True)
    )


def from_maps(objects: xr.Dataset, maps: xr.DataArray, statistic: str = "max") -> xr.Dataset:
    """The objects, with a pixel map's ``"max"`` or ``"mean"`` in each mask as importance."""
    schema.check_choice("statistic", statistic, ("max", "mean"))
    objects = require_objects(objects, "mask")
    measures = [partial(_in_masks, statistic)] * objects.sizes["image"]
    stacks = objects["mask"].chunk(image=1).data, align_maps(objects, maps, "maps")
    return _with_importance(objects, parallel.measure_maps(measures, *stacks, stage="Reading maps"))


def _in_masks(statistic: str, masks: np.ndarray, values: np.ndarray) -> list[float]:
    return [getattr(np, statistic)(values[mask]) if mask.any() else np.nan for mask in masks]


def fixation_time(study: xr.Dataset, predictors: Mapping[str, xr.Dataset]) -> xr.Dataset:
    """How long people fixate each predictor's top object: ``dwell_time`` over (predictor, image).

    ``mean``, ``low`` and ``high`` are over the images, and ``area_share`` shows how much of it is
    size.
    """
    rated = {name: require_objects(one, "mask", "importance") for name, one in predictors.items()}
    images = (
        next(iter(rated.values()))
        .indexes["image"]
        .intersection(schema.require_study(study).indexes["image"])
    )
    rated = {
        name: schema.for_images(one, study.sel(image=images), name) for name, one in rated.items()
    }

    def top_masks(n: int) -> dict[str, np.ndarray]:
        return {
            name: own_masks(one, n)[np.nanargmax(one["importance"].values[n])]
            for name, one in rated.items()
            if np.isfinite(one["importance"].values[n]).any()
        }

    def measure(first: int) -> xr.Dataset:
        some = images[first : first + 32]
        areas = areas_of_interest(
            study.sel(image=some), {label: top_masks(first + n) for n, label in enumerate(some)}
        )
        return areas[["dwell_time", "area_share"]].compute().mean("subject")

    parts = parallel.in_steps(measure, {f"Image {n + 1}": n for n in range(0, len(images), 32)})
    result = (
        xr.concat(parts, "image", join="outer").rename(area="predictor").sel(predictor=list(rated))
    )
    times = result["dwell_time"].values
    summary = zip(
        ("mean", "low", "high"),
        (stats.mean(times), *stats.interval(stats.bootstrap_means(times))),
        strict=True,
    )
    return schema.finish(
        result.assign({name: ("predictor", values) for name, values in summary}),
        **schema.provenance(study),
    )
