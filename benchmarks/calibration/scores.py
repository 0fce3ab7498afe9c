"""Nulls for summarize, compare, compare_groups and observer_curve, drawn from real scores."""

from functools import cache
from unittest import mock

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

import workbench as wb
from benchmarks.calibration import CELLS, IMAGE_CELLS, covered, rejected
from workbench.consistency import extrapolation, observer_curve
from workbench.scoring.participants import viewer_coords

BATCH = 250  # runs that share one call, along a dimension of their own
METRICS = ("log_likelihood", "auc", "nss")


def as_scores(values, dims, **coords):
    variables = {name: (dims, array) for name, array in values.items()}
    images = len(next(iter(values.values())))
    scores = xr.Dataset(variables | {"n_fixations": ("image", np.ones(images))}, coords)
    return scores.assign_coords(image=np.arange(images).astype(str))


@cache
def osie_scores():
    """The population of images: two estimators' scores, and a model's against the ceiling."""
    study = wb.load_dataset("osie")
    variants = wb.ioc_variants(study, ["baseline", "default"], metrics=METRICS)
    bias = wb.predict(study, "center_bias")
    model = wb.score(
        study, bias, metrics="information_gain", baseline="uniform", ceiling=wb.fit(study)
    )
    return variants.transpose("image", ...), model


def over_images(images, _, random):
    variants, model = osie_scores()
    drawn = random.integers(variants.sizes["image"], size=(images, BATCH))
    dims = ("image", "run", "variant")
    labels = {"variant": variants.variant.values}
    scores = as_scores({name: variants[name].values[drawn] for name in METRICS}, dims, **labels)
    truth = variants[list(METRICS)].mean("image").to_dataarray("metric")
    swapped = xr.DataArray(random.random(drawn.shape) < 0.5, dims=dims[:2])
    null = scores.where(~swapped, scores.roll(variant=1)).assign(n_fixations=scores.n_fixations)

    means = wb.summarize(scores.sel(variant="default", drop=True))
    within = wb.summarize(scores, within="variant")
    gains = wb.compare(scores, "baseline").squeeze("variant", drop=True)
    chance = wb.compare(null, "baseline")
    true_gain = truth.diff("variant").squeeze("variant", drop=True)
    rows = {}
    for name in METRICS:
        own = means.sel(metric=name)
        true_mean = truth.sel(metric=name, variant="default").item()
        rows[f"`summarize`, {name}"] = {"covered": covered(own.low, own.high, true_mean)}

    shares = as_scores({n: model[n].values[drawn] for n in ("explained", "ceiling_gain")}, dims[:2])
    own = wb.summarize(shares)
    true_share = (model.information_gain.mean() / model.ceiling_gain.mean()).item()
    rows["`summarize`, explained"] = {"covered": covered(own.low, own.high, true_share)}

    # A within-image interval is for a level's distance from the mean of the levels.
    own = within.sel(metric="log_likelihood")
    level = own["mean"].mean("variant") + true_gain.sel(metric="log_likelihood") / 2
    own = own.sel(variant="default")
    rows["`summarize(within=)`"] = {"covered": covered(own.low, own.high, level)}
    for name in METRICS:
        own = gains.sel(metric=name)
        rows[f"`compare`, variants, {name}"] = {
            "false_positive": rejected(chance.p_value.sel(metric=name)),
            "covered": covered(own.low, own.high, true_gain.sel(metric=name).item()),
        }

    normal = random.normal(size=(images, BATCH, 2))
    normal[..., 1] += planted(images - 1) * np.sqrt(2 / images)
    found = wb.compare(as_scores({"nss": normal}, dims, **labels), "baseline")
    rows["`compare`, variants"] = {
        "power": rejected(found.p_value),
        "t_power": stats.ttest_rel(normal[..., 0], normal[..., 1]).pvalue < 0.05,
    }
    return rows


def planted(freedom):
    """An effect, in standard errors, that a t test finds about 60% of the time."""
    return stats.t.ppf(0.975, freedom) + 0.25


def over_clips(clips, _, random):
    """Simulated clips of very unequal length, whose frames share most of their variation."""
    clip = np.repeat(np.arange(clips), random.integers(3, 40, clips))
    values = random.normal(size=(clips, 25, 2))[clip] + random.normal(size=(len(clip), 25, 2))
    labels = {"variant": ["a", "b"], "video": ("image", clip)}
    scores = as_scores({"nss": values}, ("image", "run", "variant"), **labels)
    means = wb.summarize(scores.sel(variant="a"))
    gains = wb.compare(scores, "a")
    return {
        "`summarize`, clips (simulated)": {"covered": covered(means.low, means.high, 0)},
        "`compare`, clips (simulated)": {
            "false_positive": rejected(gains.p_value),
            "covered": covered(gains.low, gains.high, 0),
        },
    }


@cache
def search_study():
    return wb.load_dataset("interiors-search").compute()


@cache
def viewer_scores():
    """The population of participants: bits over (image, subject), NaN where one was not shown."""
    scores = wb.ioc(wb.fit(search_study()), by="subject", metrics="log_likelihood")
    return scores.log_likelihood.values


def by_level(bits, level):
    """What ``ioc(fit, by="level")`` returns, for values over (run, image, participant, part)."""
    runs, images = bits.shape[:2]
    known = ~np.isnan(bits)
    run, image, subject, _ = known.nonzero()
    rows = pd.DataFrame(
        {
            "image": run * images + image,
            "subject": subject.astype(str),
            "level": np.broadcast_to(level, bits.shape)[known].astype(int),
            "log_likelihood": bits[known],
        }
    )
    coords = viewer_coords(rows, ["log_likelihood"], "level", (runs * images, 2))
    for name, (dims, values) in coords.items():
        if "image" in dims:
            coords[name] = ("run", *dims), values.reshape(runs, images, *values.shape[1:])
    totals = np.nansum(coords["viewer_log_likelihood"][1], axis=-1)
    counts = np.nansum(coords["viewer_n_fixations"][1], axis=-1)
    means = (totals / np.where(counts, counts, np.nan)).swapaxes(0, 1)
    return as_scores({"log_likelihood": means}, ("image", "run", "level"), level=[0, 1], **coords)


def over_participants(images, participants, random):
    population = viewer_scores()
    image = random.integers(population.shape[0], size=(BATCH, images, 1, 1))
    everyone = np.tile(np.arange(population.shape[1]), (BATCH, 1))
    subject = random.permuted(everyone, axis=1)[:, None, :participants, None]
    bits = population[image, subject]
    group = (np.arange(participants) % 2)[:, None]
    # Each participant has an effect of their own, which averages to 0 over people.
    own_effect = random.normal(0, 0.3, subject.shape)
    condition = (np.arange(images)[:, None, None] + group) % 2
    kind = (np.arange(images) % 2)[:, None, None]
    designs = {
        "groups": by_level(bits, group),
        "conditions, counterbalanced": by_level(bits + own_effect * condition, condition),
        "kinds of images": by_level(bits + own_effect * kind, kind),
    }
    rows = {}
    for name, scores in designs.items():
        found = wb.compare(scores, 0)
        rows[f"`compare`, {name}"] = {
            "false_positive": rejected(found.p_value),
            "covered": covered(found.low, found.high, 0),
        }
    means = wb.summarize(designs["groups"]).sel(level=0)
    truth = np.nanmean(population, axis=1).mean()
    rows["`summarize`, a group"] = {"covered": covered(means.low, means.high, truth)}

    normal = random.normal(size=(*bits.shape[:3], 2)) * np.sqrt(images)
    sizes = np.bincount(group.ravel())
    between = normal[..., :1] + group * planted(participants - 2) * np.sqrt((1 / sizes).sum())
    within = normal + np.arange(2) * planted(participants - 1) * np.sqrt(2 / participants)
    people = between.mean(axis=1)[..., 0]
    welch = stats.ttest_ind(people[:, ::2], people[:, 1::2], axis=1, equal_var=sizes.min() < 2)
    paired = stats.ttest_rel(*np.moveaxis(within.mean(axis=1), -1, 0), axis=1)
    rows["`compare`, groups"] |= {
        "power": rejected(wb.compare(by_level(between, group), 0).p_value),
        "t_power": welch.pvalue < 0.05,
    }
    rows["`compare`, conditions"] = {
        "power": rejected(wb.compare(by_level(within, np.arange(2)), 0).p_value),
        "t_power": paired.pvalue < 0.05,
    }
    return rows


def permutation(images, participants, random):
    """One draw of images and people, split into two groups at random 50 times."""
    study = search_study()
    everyone = pd.unique(study.subject.values[study.x.notnull().values])
    people = random.choice(everyone, participants, replace=False)
    study = study[["x", "y", "subject"]].where(study.subject.isin(people))
    viewers = [len(set(row[pd.notna(row)])) for row in study.subject.values]
    shared = np.flatnonzero(np.greater(viewers, participants * 0.6))
    study = study.isel(image=random.permutation(shared)[:images]).dropna("fixation", how="all")
    p_values = []
    while len(p_values) < 50:
        group = study.subject.isin(random.permutation(people)[: participants // 2])
        try:
            result = wb.compare_groups(
                study.assign(group=group), "group", permutations=199, seed=len(p_values)
            )
            p_values.append(result.p_value.variable)
        except ValueError:  # one group saw none of these images
            p_values.append(xr.Variable("test", [np.nan, np.nan]))
    p_value = xr.Variable.concat(p_values, "run")
    return {
        f"`compare_groups`, {name}": {"false_positive": rejected(p_value[:, n])}
        for n, name in enumerate(("places", "consistency"))
    }


@cache
def thinned_scores():
    """OSIE's scores over (image, count of observers), those counts, and the curve of them all."""
    with mock.patch.object(observer_curve, "extrapolate", wraps=extrapolation.extrapolate) as spy:
        curve = wb.observer_curve(wb.load_dataset("osie"))
    bits, counts, _ = spy.call_args.args
    return bits, counts, curve


def extrapolated(images, _, random):
    bits, counts, truth = thinned_scores()
    curve = extrapolation.extrapolate(random.choice(bits, images), counts, np.arange(images))
    far = curve.observers.sel(observers=3 * counts[-1], method="nearest")
    needed = curve.sel(share=0.9)
    return {
        "`observer_curve`, at three times the observers": {
            "covered": covered(
                curve.low.loc[far], curve.high.loc[far], truth.extrapolated.loc[far].item()
            )
        },
        "`observer_curve`, observers needed": {
            "covered": covered(
                needed.needed_low, needed.needed_high, truth.observers_needed.loc[0.9].item()
            )
        },
    }


EXPERIMENTS = {
    "images": (IMAGE_CELLS, over_images),
    "clips": (IMAGE_CELLS, over_clips),
    "participants": (CELLS, over_participants),
    "permutation": (CELLS, permutation),
    "observer curve": (IMAGE_CELLS, extrapolated),
}
