"""Nulls for the agreement of object rankings (simulated), and for fixation times (real)."""

from functools import cache
from unittest import mock

import numpy as np
import pandas as pd
import xarray as xr
from scipy.stats import ttest_1samp

import workbench as wb
from benchmarks.calibration import CELLS, IMAGE_CELLS, covered, rejected
from workbench.semantic import metrics
from workbench.semantic.fixation_time import mean_time
from workbench.semantic.rankings import Rankings

OBJECTS = 4


def scenes(images, people, random):
    """People's ratings, and three equally good predictors. Each person leans to one of the first two."""
    true, *errors = random.normal(size=(4, images, OBJECTS))
    leaning = random.normal(0, 0.15, people)
    noise = random.normal(size=(images, OBJECTS, people))
    ratings = true[..., None] + noise + leaning * (errors[0] - errors[1])[..., None]
    return ratings, true + np.array(errors)


def as_table(values):
    places = np.indices(values.shape).reshape(values.ndim, -1)
    columns = dict(zip(("image", "object", "person"), places, strict=False))
    return pd.DataFrame(columns | {"importance": values.ravel()})


@cache
def true_agreement(people):
    """Accuracy, tau and partial tau over very many scenes and panels."""
    random = np.random.default_rng(0)
    means = []
    for _ in range(2000):
        ratings, (first, _, control) = scenes(100, people, random)
        pairs = [(ratings.mean(-1), first), (ratings.mean(-1), control), (first, control)]
        means.append([metrics.per_image(*pair).mean(axis=0) for pair in pairs])
    accuracies, taus = np.mean(means, axis=0).T
    partial = metrics.partial_tau(taus)
    return {"top_object_accuracy": accuracies[0], "kendall_tau": taus[0], "partial_tau": partial}


def from_arrays(ratings, predicted):
    """Stands in for reading the tables, which would take most of the time."""
    return Rankings(ratings.mean(-1), ratings, np.array(predicted))


@mock.patch.object(Rankings, "read", from_arrays)
def rankings(images, people, random):
    reference, (first, second, control) = scenes(images, people, random)
    found = wb.semantic.agreement(reference, first, control=control)
    rows = {
        f"`semantic.agreement`, {name}": {
            "covered": covered(found[f"{name}_low"], found[f"{name}_high"], truth)
        }
        for name, truth in true_agreement(people).items()
    }
    for name, own in wb.semantic.compare(reference, first, {"": second}).groupby("metric"):
        rows[f"`semantic.compare`, {name}"] = {
            "false_positive": rejected(own.p_value),
            "covered": covered(own.low, own.high, 0),
        }
    return rows


def power(images, _, random):
    """Taus are not normal data, so this sets the test beside a t test of the same differences."""
    true, first, second = random.normal(size=(3, images, 2 * OBJECTS))
    predicted = true + np.stack([0.3 * first, (0.3 + 1.2 / np.sqrt(images)) * second])
    found = wb.semantic.compare(
        as_table(true), as_table(predicted[0]), {"": as_table(predicted[1])}
    )
    gains = np.subtract(*metrics.kendall_tau(true, predicted))
    t_test = ttest_1samp(gains, 0, alternative="greater").pvalue if np.ptp(gains) > 1e-9 else np.nan
    return {
        "`semantic.compare`, kendall_tau": {
            "power": rejected(found.p_value.sel(metric="kendall_tau")),
            "t_power": float(t_test < 0.05),
        }
    }


@cache
def dwell_times():
    people = wb.load_dataset("scene-understanding")
    times = wb.semantic.fixation_time(wb.load_dataset("osie"), {"people": people})
    return times.dwell_time.dropna("image").values.ravel()


def fixation_time(images, _, random):
    times = xr.DataArray(random.choice(dwell_times(), (images, 250)), dims=("image", "predictor"))
    found = mean_time(times.assign_coords(image=np.arange(images)))
    outcome = covered(found.low, found.high, dwell_times().mean())
    return {"`semantic.fixation_time`": {"covered": outcome}}


EXPERIMENTS = {
    "rankings": (CELLS, rankings),
    "power of rankings": (IMAGE_CELLS, power),
    "fixation time": (IMAGE_CELLS, fixation_time),
}
