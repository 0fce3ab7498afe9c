"""Several rankings of the same objects, lined up from tables or Datasets of importances."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema, stats
from workbench.io.export import to_table
from workbench.io.tables import loading
from workbench.io.tables.labels import as_labels
from workbench.io.tables.numbers import as_numbers, find_decimal_mark
from workbench.semantic.objects import check_spelled_alike, require_objects

_KEYS = ["image", "object"]
_REWEIGHTINGS = 100
_PAIRS_AT_ONCE = 2_000_000  # of objects, which bounds the memory for Kendall's tau


class Rankings(NamedTuple):
    """Importances on the images that every source has. Objects are padded with NaN."""

    reference: np.ndarray  # (image, object)
    people: np.ndarray  # (image, object, person); the reference is their mean
    predicted: np.ndarray  # (predictor, image, object)

    @classmethod
    def read(cls, reference: Any, predictors: Sequence[Any]) -> Rankings:
        """Match the predictors' objects to the reference's by name."""
        truth = _importances(reference).dropna(subset="importance")
        columns = [_importances(one)["importance"].reindex(truth.index) for one in predictors]
        kept = _comparable_rows(columns)
        truth = truth[kept]
        people = truth.drop(columns="importance").dropna(axis=1, how="all")

        image, _ = pd.factorize(truth.index.get_level_values("image"))
        slot = truth.groupby("image", sort=False).cumcount().to_numpy()
        pad = partial(schema.pad, image=image, slot=slot, shape=(image.max() + 1, slot.max() + 1))
        return cls(
            reference=pad(truth["importance"].to_numpy(float)),
            people=pad(people.to_numpy(float)),
            predicted=np.stack([pad(column.to_numpy(float)[kept]) for column in columns]),
        )

    @property
    def sampled(self) -> str:
        """What an interval from these rankings is over."""
        return "images and people" if self.people.shape[-1] > 1 else "images"


def _comparable_rows(predictions: list[pd.Series]) -> np.ndarray:
    """Which objects are on an image that every predictor rated, and that has two or more."""
    is_predicted = pd.concat(predictions, axis=1).notna().all(axis=1)
    by_image = is_predicted.groupby("image", sort=False)
    is_left_out = by_image.transform("any") & ~is_predicted
    if is_left_out.any():
        raise ValueError(
            f"The prediction lacks {is_left_out.idxmax()}. Rate each of a scene's objects, under "
            "the reference's names."
        )
    kept = (is_predicted & (by_image.transform("size") > 1)).to_numpy()
    if not kept.any():
        raise ValueError("The tables share no image with two or more objects. Check their labels.")
    return kept


def _importances(source: Any) -> pd.DataFrame:
    """``importance`` by (image, object), and a column for each person if there are several."""
    return _from_dataset(source) if isinstance(source, xr.Dataset) else _from_table(source)


def _from_dataset(source: xr.Dataset) -> pd.DataFrame:
    objects = require_objects(source, "importance")
    rows = to_table(objects[["name", "importance"]]).set_index(_KEYS)[["importance"]]
    if "person_importance" not in objects:
        return rows
    people = objects["person_importance"].values[objects["name"].values != ""]
    return rows.join(pd.DataFrame(people, rows.index))


def _from_table(source: Any) -> pd.DataFrame:
    table = loading.named_columns(source, (*_KEYS, "importance"), ["person"])
    decimal_mark = find_decimal_mark([table["importance"]], tracker=True)
    numbers = as_numbers(table["importance"], decimal_mark)
    rows = table.drop(columns="importance").apply(as_labels).assign(importance=numbers)

    is_unnamed = (rows[_KEYS] == "").any(axis=1)
    if rows["importance"][is_unnamed].notna().any():
        raise ValueError("An importance has no image or no object beside it. Fill them in.")
    rows = rows[~is_unnamed]
    check_spelled_alike(rows[_KEYS])
    if "person" in rows:
        check_spelled_alike(rows[["person"]])
    if np.isinf(numbers).any():
        raise ValueError("An importance is infinite. Correct it, or leave the cell empty.")
    is_repeat = rows.drop(columns="importance").duplicated()
    if is_repeat.any():
        raise ValueError(
            f"The object {rows['object'][is_repeat].iloc[0]!r} is listed twice for one image. Give "
            "each its own name."
        )

    means = rows.groupby(_KEYS, sort=False)[["importance"]].mean()
    if "person" not in rows:
        return means
    return means.join(rows.pivot(index=_KEYS, columns="person", values="importance"))


def with_people_sampled(
    estimate: stats.Estimate, rankings: Rankings, statistic: Callable[[np.ndarray], np.ndarray]
) -> stats.Estimate:
    """Add how much the statistic would vary with other people, if there are several.

    `statistic` takes references over (draw, image, object), and gives a result for each draw.

    The people get random weights (a Bayesian bootstrap), so no object is left without a rating.
    """
    n_people = rankings.people.shape[-1]
    if n_people < 2:
        return estimate
    has_rated = ~np.isnan(rankings.people)
    ratings = np.nan_to_num(rankings.people)
    weights = np.random.default_rng(0).exponential(size=(n_people, _REWEIGHTINGS))
    references = np.moveaxis(stats.divide(ratings @ weights, has_rated @ weights), -1, 0)

    n_pairs = references.size * references.shape[-1]
    blocks = np.array_split(references, min(1 + n_pairs // _PAIRS_AT_ONCE, _REWEIGHTINGS))
    draws = np.concatenate([statistic(block) for block in blocks])
    # Such weights vary less than samples of people do, by the factor (n - 1) / (n + 1).
    variance = draws.var(axis=0) * (n_people + 1) / (n_people - 1)
    people = estimate._replace(variance=variance, freedom=np.full(variance.shape, n_people - 1))
    return stats.also_varying(estimate, people)
