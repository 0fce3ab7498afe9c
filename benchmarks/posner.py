"""The Posner analysis on simulated experiments. Run: python -m benchmarks.posner"""

import warnings

import numpy as np
import xarray as xr
from scipy import stats

import workbench as wb
from benchmarks.calibration import posner as simulated
from benchmarks.report import publish
from tests.posner.material import cell_scores, mixed_model
from workbench import posner
from workbench.posner.verdict import NAMED

EXPERIMENTS = 400
PLANTED = {75: -8, 200: -8, 600: 6}
POWER_SIZES = [(5, 5), (5, 30), (10, 10), (30, 10), (100, 5), (100, 30)]
MODELS = ["itti_koch", "zhai_shah", "sun_dog", "spectral_residual"]
# Images, observers and repeats.
NULL_CLASSES = [(50, 12, 6), (50, 20, 6), (9, 20, 20), (50, 3, 6), (10, 5, 3)]
# The same, then the models in the analysis, and a slope for which the chance is far from 0 and 1.
PLANTED_CLASSES = [
    (50, 20, 6, 4, 4),
    (30, 12, 6, 2, 9),
    (9, 20, 20, 2, 6),
    (20, 40, 3, 4, 8),
    (50, 6, 6, 1, 10),
]


def classes(scores, observers, repeats, effect):
    """A design, and the trials of classes that sit it. Their attention follows the first model."""
    design = posner.design(xr.Dataset(coords={"image": scores.image}), observers, repeats=repeats)
    slopes = {75: -effect, 200: -effect, 600: effect}
    seeds = range(1, EXPERIMENTS + 1)
    return design, (posner.simulate(design, scores[0], slopes, seed=seed) for seed in seeds)


def verdicts(trials, scores):
    """Over (class, model)."""
    return np.array([posner.validate(one, scores)["verdict"].values for one in trials])


def named_without_an_effect(scores):
    rows = []
    for images, observers, repeats in NULL_CLASSES:
        own = scores[:, :, :images]
        found = verdicts(classes(own, observers, repeats, 0)[1], own)
        rows.append(
            {
                "Pictures × repeats": f"{images} × {repeats}",
                "Observers": observers,
                "A model is named": f"{np.isin(found, NAMED).any(axis=1).mean():.1%}",
                "Any verdict but no effect": f"{(found != 'no effect').any(axis=1).mean():.1%}",
            }
        )
    return rows


def misleading_models(scores):
    """How often the verdict is fooled by a model's twin, and by an effect of the wrong sign."""
    twins = scores[:2].copy()
    twins[1] = stats.zscore(scores.values[0] + 0.05 * scores.values[1], axis=-1)
    of_twins = verdicts(classes(twins, 12, 6, 8)[1], twins)
    shares = {
        "Two models that are nearly alike (8 ms per SD): either is named": np.isin(
            of_twins, NAMED
        ).any(axis=1),
        "The same: one is called best": (of_twins == "best").any(axis=1),
    }
    for effect in (3, 8):
        found = verdicts(classes(scores, 12, 6, -effect)[1], scores)
        case = f"Every sign reversed ({effect} ms per SD)"
        shares[f"{case}: the model has the wrong direction"] = found[:, 0] == "wrong direction"
        shares[f"The same ({effect} ms): any model is named"] = np.isin(found, NAMED).any(axis=1)
    return [{"Outcome": name, "Share": f"{share.mean():.1%}"} for name, share in shares.items()]


def stated_and_simulated_chances(scores):
    rows = []
    for images, observers, repeats, models, effect in PLANTED_CLASSES:
        own = scores[:models, :, :images]
        design, trials = classes(own, observers, repeats, effect)
        results = [posner.validate(one, own) for one in trials]
        tests = results[0]["slope"].size
        stated = posner.power(effect, design=design, maps=own[0], tests=tests)
        named = np.mean([one["verdict"].values[0] in NAMED for one in results])
        one_slope = np.mean([one["p_uncorrected"].values[0, 0] < 0.05 / tests for one in results])
        rows.append(
            {
                "Pictures × repeats": f"{images} × {repeats}",
                "Observers": observers,
                "Models": models,
                "Slope (ms per SD)": effect,
                "Named: stated": f"{stated['named'].item():.0%}",
                "Named: simulated": f"{named:.0%}",
                "One slope: stated": f"{stated['power'].item():.0%}",
                "One slope: simulated": f"{one_slope:.0%}",
            }
        )
    return rows


def normal_experiment(images, participants, slope_sd, random):
    """Without an effect: the first slope's interval, and that of a t-test of the same trials.

    The t-test takes a slope from each participant, or each image if they are fewer, and only those
    slopes vary. Cells do not differ, so it has no need to control for them.
    """
    scores = simulated.cell_scores(images, 1, random)
    scores -= scores.mean("image")
    subject, image, cell, soa = simulated.factors(images, participants, random)
    unit = subject if participants <= images else image
    saliency = scores.values[0, 0, image, cell]
    rt = random.normal(350, 60, len(soa))
    rt += saliency * simulated.random_effect(slope_sd, random, unit, soa)
    trials = simulated.as_trials(
        rt=rt, subject=subject, image=image.astype(str), cell=cell, soa=soa
    )
    each = [(unit == level) & (soa == 0) for level in np.unique(unit)]
    slopes = [np.polyfit(saliency[rows], rt[rows], 1)[0] for rows in each]
    ours = posner.validate(trials, scores)["low"].values[0, 0, 0]
    return ours, stats.ttest_1samp(slopes, 0).confidence_interval().low


def power_beside_a_t_test():
    """Our power for the effect that a t-test finds 60% of the time. An effect shifts both intervals."""
    random = np.random.default_rng(0)
    rows = []
    for images, participants in POWER_SIZES:
        row = {"Images": images, "Participants": participants}
        for name, slope_sd in (("Equal slopes", 0), ("Slopes vary (SD 30 ms)", 30)):
            ours, theirs = np.transpose(
                [
                    normal_experiment(images, participants, slope_sd, random)
                    for _ in range(EXPERIMENTS)
                ]
            )
            effect = np.quantile(-theirs, 0.6)
            row[name] = f"{np.mean(ours + effect > 0):.0%}"
        rows.append(row)
    return rows


if __name__ == "__main__":
    of_scenes = posner.cell_scores(wb.predict(wb.simulate_study(50), MODELS))
    publish("posner-null", named_without_an_effect(of_scenes))
    publish("posner-misleading", misleading_models(of_scenes))
    publish("posner-named", stated_and_simulated_chances(of_scenes))
    publish("posner-power", power_beside_a_t_test())
    scores = cell_scores(300)
    design = posner.design(xr.Dataset(coords={"image": scores.image}), 20)
    truth, outcomes = np.array(list(PLANTED.values())), []
    for seed in range(EXPERIMENTS):
        null = posner.simulate(design, scores[0], dict.fromkeys(PLANTED, 0), seed=seed)
        result = posner.validate(
            trials := posner.simulate(design, scores[0], PLANTED, seed=EXPERIMENTS + seed), scores
        )
        own = result.isel(model=0, method=0)
        outcomes.append(
            {
                "No effect: any significant slope": (
                    posner.validate(null, scores).p_value < 0.05
                ).any(),
                "The same, without controlling for cell": (
                    posner.validate(null, scores, control_cell=False).p_value < 0.05
                ).any(),
                "Planted: the generating model ranks first": own["rank"] == 1,
                "Planted: all three slopes have the right sign": (
                    np.sign(own.slope) == np.sign(truth)
                ).all(),
                "Planted: a 95% interval covers its slope": (
                    (own.low < truth) & (truth < own.high)
                ).mean(),
            }
        )
    publish(
        "posner-rates",
        [
            {"Outcome": name, "Share": f"{np.mean([float(o[name]) for o in outcomes]):.1%}"}
            for name in outcomes[0]
        ],
    )

    warnings.simplefilter("ignore")
    fitted = mixed_model(trials, scores[0, 0])
    pairs = zip(PLANTED, own.slope.values, own.standard_error.values, *fitted, strict=True)
    publish(
        "posner-agreement",
        [
            {"SOA": f"{soa} ms", "Ours": f"{a:.2f} ± {b:.2f}", "statsmodels": f"{c:.2f} ± {d:.2f}"}
            for soa, a, b, c, d in pairs
        ],
    )
