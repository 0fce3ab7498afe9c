"""Do two rankings of each scene's objects agree?"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema, stats
from workbench.io.export import to_table
from workbench.io.tables import loading
from workbench.semantic.objects import require_objects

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
