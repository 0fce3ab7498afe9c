"""Do two rankings of each scene's objects agree?"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema, stats
from workbench.experiments.areas_of_interest import areas_of_interest
from workbench.io.export import to_table
from workbench.io.objects import OBJECT_DIMS
from workbench.io.tables import loading
from workbench.runtime import chunks, progress
from workbench.scoring.summarize import too_few
from workbench.semantic.objects import own_masks, require_objects

METRICS = ("top_object_accuracy", "kendall_tau")
_LOWEST = np.array([0, -1])  # of each metric; the highest is 1
_REWEIGHTINGS = 100
_PAIRS_AT_ONCE = 2_000_000  # of objects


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
    rows = loading.named_columns(source, ("image", "object", "importance"), ["person"])
    numbers = loading.as_numbers(
        rows["importance"], loading.find_decimal_mark([rows["importance"]], tracker=True)
    )
    rows = rows.drop(columns="importance").apply(loading.as_labels).assign(importance=numbers)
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


class _Rankings(NamedTuple):
    """Importances on the images that every table has. Objects are padded with NaN."""

    reference: np.ndarray  # (image, object)
    people: np.ndarray  # (image, object, person); the reference is their mean
    predicted: np.ndarray  # (predictor, image, object)


def _rankings(reference: Any, predictors: list[Any]) -> _Rankings:
    truth = _table(reference).dropna(subset="importance")
    columns = [_table(one)["importance"].reindex(truth.index) for one in predictors]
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
    image = pd.factorize(truth.index.get_level_values("image"))[0]
    slot = truth.groupby("image", sort=False).cumcount().to_numpy()
    pad = partial(schema.pad, image=image, slot=slot, shape=(image.max() + 1, slot.max() + 1))
    return _Rankings(
        pad(truth["importance"].to_numpy(float)),
        pad(truth.drop(columns="importance").dropna(axis=1, how="all").to_numpy(float)),
        np.stack([pad(column.to_numpy(float)[kept]) for column in columns]),
    )


def _with_people_sampled(
    estimate: stats.Estimate, rankings: _Rankings, statistic: Callable[[np.ndarray], np.ndarray]
) -> stats.Estimate:
    """Add how much the statistic would vary with other people, if there are several.

    `statistic` takes references over (draw, image, object), and gives a result for each draw.

    The people get random weights (a Bayesian bootstrap), so no object is left without a rating.
    """
    count = rankings.people.shape[-1]
    if count < 2:
        return estimate
    rated = ~np.isnan(rankings.people)
    ratings = np.nan_to_num(rankings.people)
    weights = np.random.default_rng(0).exponential(size=(count, _REWEIGHTINGS))
    references = np.moveaxis(stats.divide(ratings @ weights, rated @ weights), -1, 0)
    pairs = references.size * ratings.shape[1]
    blocks = np.array_split(references, min(1 + pairs // _PAIRS_AT_ONCE, _REWEIGHTINGS))
    draws = np.concatenate([statistic(block) for block in blocks])
    # Such weights vary less than samples of people do, by this factor.
    variance = draws.var(axis=0) * (count + 1) / (count - 1)
    people = estimate._replace(variance=variance, freedom=np.full(variance.shape, count - 1))
    return stats.also_varying(estimate, people)


def _sampled(rankings: _Rankings) -> str:
    return "images and people" if rankings.people.shape[-1] > 1 else "images"


def _partial_tau(taus: np.ndarray) -> np.ndarray:
    """From the taus of reference and prediction, reference and control, and the last two."""
    direct, reference, predicted = np.moveaxis(taus, -1, 0)
    spread = np.sqrt((1 - reference**2) * (1 - predicted**2))
    return stats.divide(direct - reference * predicted, spread)


def _estimate_partial_tau(rankings: _Rankings) -> stats.Estimate:
    shared = _per_image(*rankings.predicted)[:, 1]

    def taus(reference: np.ndarray) -> np.ndarray:
        with_reference = [_per_image(reference, one)[..., 1] for one in rankings.predicted]
        return np.stack(np.broadcast_arrays(*with_reference, shared), axis=-1)

    def statistic(reference: np.ndarray) -> np.ndarray:
        return _partial_tau(stats.mean(np.moveaxis(taus(reference), -2, 0)))

    values = taus(rankings.reference)
    known = ~np.isnan(values)
    without_each = stats.divide(
        np.nansum(values, axis=0) - np.nan_to_num(values), known.sum(axis=0) - known
    )
    estimate = stats.jackknife(statistic(rankings.reference), _partial_tau(without_each))
    return _with_people_sampled(estimate, rankings, statistic)


def agreement(reference: Any, predicted: Any, *, control: Any = None) -> xr.Dataset:
    """How well predicted importances rank each scene's objects.

    Parameters
    ----------
    reference, predicted
        Tables with the columns image, object and importance, or results with ``importance``. If the
        reference has a ``person`` column, or ``person_importance``, people count as sampled too.
    control
        A third ranking, such as `mask_area`. It adds Kendall's ``partial_tau``, which is the
        agreement that is left when that is held constant.

    Returns
    -------
    ``top_object_accuracy`` (the first object wins ties) and the mean ``kendall_tau`` (tau-b) over
    the shared images, with 95% intervals ``*_low`` and ``*_high``; ``chance_accuracy``; and
    ``n_images``. The coordinate ``interval`` says what was sampled, and ``reason`` why there is none.
    """
    rankings = _rankings(reference, [predicted] if control is None else [predicted, control])

    def scores(reference: np.ndarray) -> np.ndarray:
        return _per_image(reference, rankings.predicted[0])

    estimate = stats.estimate_mean(scores(rankings.reference))
    estimate = _with_people_sampled(
        estimate, rankings, lambda draws: stats.mean(scores(draws).swapaxes(0, 1))
    )
    low, high = stats.bounded_interval(estimate, _LOWEST, 1)
    figures = dict(zip(METRICS, np.column_stack([estimate.value, low, high]), strict=True))
    if control is not None:
        controlled = _estimate_partial_tau(rankings)
        figures["partial_tau"] = np.array(
            [controlled.value, *stats.bounded_interval(controlled, -1, 1)]
        )

    objects = np.isfinite(rankings.reference).sum(axis=1)
    variables = {"chance_accuracy": (1 / objects).mean(), "n_images": len(objects)}
    for name, (value, lower, upper) in figures.items():
        variables |= {name: value, f"{name}_low": lower, f"{name}_high": upper}
    complete = all(np.isfinite(figure).all() for figure in figures.values())
    coords = {
        "interval": f"95% interval of the mean, over {_sampled(rankings)}",
        "reason": "" if complete else "too few images with distinct ranks for an interval",
    }
    origin = schema.provenance(reference) if isinstance(reference, xr.Dataset) else {}
    return schema.finish(xr.Dataset(variables, coords), **origin, sampled=_sampled(rankings))


def compare(reference: Any, predicted: Any, baselines: Mapping[str, Any]) -> xr.Dataset:
    """Whether `predicted` agrees with the reference better than each baseline does.

    Returns the ``difference`` over (baseline, metric), its two-sided 95% interval, and the
    one-tailed ``p_value`` of a paired t test over the images (and people, as in `agreement`). Hits
    and ranks tie often, so p is never below what a sign test could give. With fewer than five
    images that rules out p < .05, and the coordinate ``reason`` says so.
    """
    if not baselines:
        raise ValueError("Give at least one baseline, as {name: importances}.")
    rankings = _rankings(reference, [predicted, *baselines.values()])

    def gains(reference: np.ndarray) -> np.ndarray:
        ours, *theirs = (_per_image(reference, one) for one in rankings.predicted)
        return np.stack([ours - other for other in theirs], axis=-2)

    observed = gains(rankings.reference)
    estimate = stats.estimate_mean(observed)
    estimate = _with_people_sampled(
        estimate, rankings, lambda draws: stats.mean(gains(draws).swapaxes(0, 1))
    )
    low, high = stats.bounded_interval(estimate, _LOWEST - 1, 1 - _LOWEST)
    smallest_p = 0.5**estimate.units
    p_value = np.maximum(stats.p_value(estimate, two_sided=False), smallest_p)
    reason = np.where(smallest_p < 0.05, "", "too few images for p to fall below .05")

    dims = ("baseline", "metric")
    statistics = {"difference": estimate.value, "low": low, "high": high, "p_value": p_value}
    coords = {
        "baseline": list(baselines),
        "metric": list(METRICS),
        "interval": f"95% interval of the paired difference, over {_sampled(rankings)}",
        "reason": (dims, reason.astype(object)),
    }
    result = xr.Dataset({name: (dims, values) for name, values in statistics.items()}, coords)
    origin = schema.provenance(reference) if isinstance(reference, xr.Dataset) else {}
    return schema.finish(result, **origin, sampled=_sampled(rankings))


def _with_importance(objects: xr.Dataset, values: Any) -> xr.Dataset:
    importance = np.where(objects["name"].values != "", values, np.nan)
    return objects[["name", "mask"]].assign(importance=(OBJECT_DIMS, importance))


def mask_area(objects: xr.Dataset) -> xr.Dataset:
    """The objects, with their share of the image as importance. It is the baseline to beat."""
    objects = require_objects(objects, "mask")
    measures = [partial(np.count_nonzero, axis=(1, 2))] * objects.sizes["image"]
    pixels = chunks.measure_maps(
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
    stacks = objects["mask"].chunk(image=1).data, schema.align_maps(objects, maps, "maps")
    return _with_importance(objects, chunks.measure_maps(measures, *stacks, stage="Reading maps"))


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

    parts = progress.in_steps(measure, {f"Image {n + 1}": n for n in range(0, len(images), 32)})
    result = (
        xr.concat(parts, "image", join="outer").rename(area="predictor").sel(predictor=list(rated))
    )
    result = result.merge(mean_time(result["dwell_time"]), compat="equals", join="exact")
    sampled = f"{schema.image_unit(result)}s"
    return schema.finish(result, **schema.provenance(study), sampled=sampled)


def mean_time(times: xr.DataArray) -> xr.Dataset:
    """The mean over the images of times over (image, predictor), with its interval."""
    estimate = stats.estimate_mean(times.transpose("image", ...).values, schema.clusters(times))
    low, high = stats.interval(estimate)
    unit = schema.image_unit(times)
    statistics = {"mean": estimate.value, "low": low, "high": high}
    coords = {
        "interval": f"95% interval of the mean, over {unit}s",
        "reason": ("predictor", too_few(estimate, unit)),
    }
    return xr.Dataset({name: ("predictor", values) for name, values in statistics.items()}, coords)
