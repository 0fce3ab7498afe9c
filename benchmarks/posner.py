"""The Posner analysis on simulated experiments. Run: python -m benchmarks.posner"""

import warnings

import numpy as np
import xarray as xr

from benchmarks.report import once, publish, race, seconds
from tests.posner.material import cell_scores, mixed_model
from workbench import posner

EXPERIMENTS = 400
PLANTED = {75: -8, 200: -8, 600: 6}

if __name__ == "__main__":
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
