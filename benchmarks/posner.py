"""The Posner analysis on simulated experiments. Run: python -m benchmarks.posner"""

import warnings

import numpy as np
import xarray as xr
from scipy import stats

from benchmarks.calibration import posner as simulated
from benchmarks.report import once, publish, race, seconds
from tests.posner.material import cell_scores, mixed_model
from workbench import posner

EXPERIMENTS = 400
PLANTED = {75: -8, 200: -8, 600: 6}
POWER_SIZES = [(5, 5), (5, 30), (10, 10), (30, 10), (100, 5), (100, 30)]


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
    fitted = []
    theirs = once(lambda: fitted.extend(mixed_model(trials, scores[0, 0])))
    ours = seconds(lambda: posner.validate(trials, scores))
    publish(
        "peers-posner",
        [
            race(
                "7 models × 4 methods, 6,000 trials",
                "statsmodels `MixedLM`, one fit × 28",
                28 * theirs,
                ours,
            )
        ],
    )
    pairs = zip(PLANTED, own.slope.values, own.standard_error.values, *fitted, strict=True)
    publish(
        "posner-agreement",
        [
            {"SOA": f"{soa} ms", "Ours": f"{a:.2f} ± {b:.2f}", "statsmodels": f"{c:.2f} ± {d:.2f}"}
            for soa, a, b, c, d in pairs
        ],
    )
