"""Detectors against Lund's coders, and the window criteria. Run: python -m benchmarks.detection"""

import os
import warnings
from pathlib import Path

import numpy as np
from scipy.optimize import differential_evolution
from scipy.stats import spearmanr

import workbench as wb
from benchmarks.report import publish
from tests.events import lund
from workbench.events import detectors
from workbench.events.spans import find_spans, in_fixation, kappa
from workbench.events.traces import traces_of

RANGES = detectors.Tuning(
    (2, 8), (5, 30), (3, 9), (0.3, 1), (15, 60), (1.2, 4), (6, 30), (1, 16), (2, 40)
)
WEIGHTS = {
    "as recorded": 12,
    "0.1° of noise": 1,
    "60 Hz": 1,
    "infant-like: 0.3°, 20% lost, 120 Hz": 1,
}
FOLDS = 4


def tallies(recordings, detect):
    """For each recording and coder, the 2 x 2 table of agreement."""
    return np.array(
        [
            [np.bincount(2 * coder + in_fixation(trace, spans), minlength=4) for coder in labels]
            for trace, labels in recordings
            for spans in [detect(trace)]
        ]
    )


def mean_kappa(tables):
    """Over the coders, from tables that are summed over recordings."""
    shares = tables / tables.sum(axis=-1, keepdims=True)
    coder, ours = shares[..., 2:].sum(axis=-1), shares[..., 1::2].sum(axis=-1)
    chance = coder * ours + (1 - coder) * (1 - ours)
    return ((shares[..., 0] + shares[..., 3] - chance) / (1 - chance)).mean(axis=-1)


def adaptive(values):
    tuning = detectors.Tuning(*(float(f"{value:.2g}") for value in values))
    return lambda trace: detectors.adaptive(*trace, tuning, 40.0)


def best_constants(recordings):
    conditions = [
        [lund.degrade(*r, *lund.CONDITIONS[name]) for r in recordings] for name in WEIGHTS
    ]

    def loss(values):
        kappas = [mean_kappa(tallies(c, adaptive(values)).sum(axis=0)) for c in conditions]
        return -np.average(kappas, weights=list(WEIGHTS.values()))

    return differential_evolution(
        loss, RANGES, maxiter=24, popsize=5, seed=0, polish=False, tol=0
    ).x


def tune(recordings):
    """Score each recording under the constants that the other folds' recordings chose."""
    print("Chosen on all:", best_constants(recordings).round(2), flush=True)
    conditions = [[lund.degrade(*r, *c) for r in recordings] for c in lund.CONDITIONS.values()]
    tables = 0
    for fold in range(FOLDS):
        detect = adaptive(
            best_constants([r for n, r in enumerate(recordings) if n % FOLDS != fold])
        )
        tables += np.array([tallies(c[fold::FOLDS], detect).sum(axis=0) for c in conditions])
    held_out = mean_kappa(tables)
    classic = {
        "I-VT": lambda t: detectors.velocity_threshold(*t, 30.0, 60.0),
        "I-DT": lambda t: detectors.dispersion_threshold(*t, 1.0, 100.0),
    }
    publish(
        "lund",
        [
            {"Condition": name, "adaptive, cross-validated": f"{value:.3f}"}
            | {k: f"{mean_kappa(tallies(c, f).sum(axis=0)):.3f}" for k, f in classic.items()}
            for name, value, c in zip(lund.CONDITIONS, held_out, conditions, strict=True)
        ],
    )


def criteria(data, recordings):
    gaze, rows = wb.read_gaze(lund.files(data)), []
    found, labels = traces_of(gaze), np.hstack([own for _, own in recordings])

    def agreement(**options):
        ours = np.concatenate(
            list(map(in_fixation, found, find_spans(gaze, found, "window", **options)))
        )
        return np.mean([kappa(ours, coder) for coder in labels])

    pooled = wb.choose_window(gaze, by=None).isel(group=0)
    kappas = [
        agreement(threshold=r, min_duration=i)
        for r in pooled.radius.values
        for i in pooled.interval.values
    ]
    directed = [
        wb.simulate_gaze(rate=rate, noise=noise, drift=0.3)
        for rate, noise in ((60, 0.2), (250, 0.02), (1000, 0.1))
    ]
    for name, values in (("sound", pooled.criterion), ("published", pooled.published_bic)):
        chosen = wb.choose_window(gaze, criterion=name)
        counts = [
            int(wb.detect_fixations(g, window=wb.choose_window(g, criterion=name)).x.count())
            for g in directed
        ]
        rows.append(
            {
                "Criterion": name,
                "Found of 100 directed (simulated; 3 rates)": ", ".join(map(str, counts)),
                "Lund: median window": "{best_radius:.2f}°, {best_interval:.0f} ms".format(
                    **chosen.median()
                ),
                "Its kappa with the coders": f"{agreement(window=chosen):.2f}",
                "Rank correlation with kappa": round(
                    spearmanr(-values.values.ravel(), kappas, nan_policy="omit")[0], 2
                ),
            }
        )
    rows.append(
        {
            "Criterion": "the coders' favourite window",
            "Its kappa with the coders": f"{max(kappas):.2f}",
        }
    )
    publish("windows", rows)
    rated = (
        wb.to_table(wb.compare_detectors(gaze))
        .replace("tracker", "coder MN")
        .sort_values("criterion")
    )
    publish(
        "detectors",
        rated[["detector", "criterion", "n_fixations", "kappa"]].round(
            {"criterion": 0, "kappa": 2}
        ),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = Path(os.environ["WORKBENCH_DATA"])
    labelled = lund.recordings(folder)
    tune(labelled)
    criteria(folder, labelled)
