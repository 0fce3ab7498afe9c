"""Density fitting against pysaliency, per OSIE image. Run: python -m benchmarks.peers_density"""

import warnings
from collections import OrderedDict

import dask
import numpy as np
import pysaliency
from pysaliency import baseline_utils as baselines
from scipy.optimize import minimize

import workbench as wb
from benchmarks.report import publish, race, seconds
from workbench.density.compiled import kernels, layout, mixture
from workbench.runtime import lanes
from workbench.runtime.compiling import compiled

np.trapz = np.trapezoid  # noqa: NPY201 (pysaliency uses the old name)

SIMPLE = {
    "kernel": "fixed",
    "parameters": "per_image",
    "validation": "loso",
    "components": ["uniform"],
}


def for_pysaliency(study):
    rows = wb.to_table(study)
    stimuli = pysaliency.Stimuli([wb.stimulus(study, name).values for name in study.image.values])
    numbers = study.indexes["image"].get_indexer(rows.image)
    fixations = pysaliency.Fixations.create_without_history(
        rows.x.to_numpy(), rows.y.to_numpy(), numbers, subjects=rows.subject.astype(int).to_numpy()
    )
    return stimuli, fixations


def their_fit(stimuli, fixations):
    folds = baselines.ScikitLearnImageSubjectCrossValidationGenerator(stimuli, fixations)
    uniform = OrderedDict(uniform=pysaliency.UniformModel())
    problem = baselines.CrossvalMultipleRegularizations(stimuli, fixations, uniform, folds)
    start, bounds = [np.log10(24 / 800), -2], [(-3, 0), (-6, -0.01)]
    return minimize(lambda p: -problem.score(*p), start, method="L-BFGS-B", bounds=bounds)


def gold(stimuli, fixations):
    return baselines.GoldModel(stimuli, fixations, 24 / 800, keep_aspect=True, caching=False)


def their_held_out_auc(stimuli, fixations):
    for subject in np.unique(fixations.subjects):
        own = fixations.subjects == subject
        pysaliency.DensitySaliencyMapModel(gold(stimuli, fixations[~own])).AUC(
            stimuli, fixations[own]
        )


@compiled
def exponentials(values, count):
    sums = lanes.splat(0)
    for i in range(0, count, lanes.LANES):
        sums += lanes.exp2(lanes.load(values, i % 1024))
    return lanes.total(sums)


@compiled
def evaluations(sample, model, theta):
    return sum([mixture.log_likelihood(sample, model, theta).value for _ in range(1000)])


def inner_loop(study):
    """One adaptive evaluation with its gradient, against its exponentials."""
    rows = wb.to_table(study.isel(image=0))
    points = np.ones((len(rows), layout.LIFT), np.float32)
    points[:, [layout.X, layout.Y]] = rows[["x", "y"]]
    starts = np.cumulative_sum(rows.groupby("subject").size(), include_initial=True)
    sample = kernels.make_sample(points, starts, np.array([800.0, 600.0]), np.ones(15, bool))
    model, theta = (
        mixture.Mixture(True, np.array([np.nan, np.nan, np.nan, 0])),
        np.zeros(layout.PARAMETERS),
    )
    theta[:2] = 3
    values = -np.random.default_rng(0).uniform(0, 30, 2 * len(rows) ** 2).astype(np.float32)
    whole = seconds(lambda: evaluations(sample, model, theta)) / 1000
    alone = seconds(lambda: exponentials(values, 1000 * len(values))) / 1000
    numpy = seconds(lambda: np.exp(values), 200)
    names = (
        "One evaluation with its gradient",
        "Its pairs' exponentials alone",
        "Those in NumPy's float32 `exp`",
    )
    return [
        {"Work": n, "Time": f"{t * 1e6:.1f} µs", "Relative": f"{t / alone:.1f}×"}
        for n, t in zip(names, (whole, alone, numpy), strict=True)
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    study = wb.load_dataset("osie")
    fit, images = wb.fit(study), study.sizes["image"]
    singles = [for_pysaliency(study.isel(image=[n])) for n in range(0, images, 88)]

    def theirs(work):
        return np.mean([seconds(lambda one=one: work(*one), 1) for one in singles])

    their_simple = theirs(their_fit)
    tasks = [
        (
            "Fixed kernel, uniform, LOSO fit",
            "`CrossvalMultipleRegularizations`",
            their_simple,
            lambda: wb.fit(study, **SIMPLE).log_likelihood.values,
        ),
        (
            "Our default fit",
            "the simple fit above",
            their_simple,
            lambda: wb.fit(study).log_likelihood.values,
        ),
        (
            "800×600 density",
            "`GoldModel`",
            theirs(lambda s, f: gold(s, f).log_density(s[0])),
            lambda: wb.densities(fit)[:, 0, 0].values,
        ),
        (
            "Held-out AUC",
            "a `GoldModel` and AUC per fold",
            theirs(their_held_out_auc),
            lambda: wb.ioc(fit).auc.values,
        ),
    ]
    rows = []
    for task, peer, their_time, work in tasks:
        with dask.config.set(scheduler="synchronous"):
            one_core = seconds(work, 2) / images
        rows.append(
            race(task, peer, their_time, seconds(work) / images)
            | {"On one core": f"{their_time / one_core:,.0f}×"}
        )
    publish("peers-density", rows)
    publish("inner-loop", inner_loop(study))
