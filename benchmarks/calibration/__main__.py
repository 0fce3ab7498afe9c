"""Write the tables of docs/statistics.md. Run: python -m benchmarks.calibration"""

import sys
from collections import ChainMap, defaultdict

import numpy as np
from tqdm import tqdm

from benchmarks.calibration import CELLS, posner, scores, semantic
from benchmarks.report import publish

RUNS = 2000
EXPERIMENTS = scores.EXPERIMENTS | semantic.EXPERIMENTS | posner.EXPERIMENTS


def rates(run, cell, runs=RUNS):
    """Each row's and measure's share of the runs that had a test."""
    random = np.random.default_rng([count or 0 for count in cell])
    outcomes = defaultdict(lambda: defaultdict(list))
    done = 0
    while done < runs:
        for row, measures in run(*cell, random).items():
            for measure, values in measures.items():
                outcomes[row][measure].extend(np.ravel(values))
        done += np.size(values)
    return {
        row: {measure: share(np.array(values[:runs])) for measure, values in measures.items()}
        for row, measures in outcomes.items()
    }


def share(outcomes):
    tested = outcomes[~np.isnan(outcomes)]
    return tested.mean() if len(tested) else np.nan


def entry(measures, names):
    shown = [measures.get(name, np.nan) for name in names]
    if np.isnan(shown).all():
        return "no test"
    return " / ".join("–" if np.isnan(value) else f"{100 * value:.1f}" for value in shown)


def table(results, names):
    """A row for each test that has these measures, and a column for each cell."""
    rows = []
    for row, by_cell in results.items():
        if not any(name in measures for measures in by_cell.values() for name in names):
            continue
        entries = {"Images × participants": row}
        for images, participants in CELLS:
            fitting = [(images, participants), (images, None), (None, participants)]
            measures = ChainMap(*(by_cell.get(cell, {}) for cell in fitting))
            entries[f"{images} × {participants}"] = entry(measures, names)
        rows.append(entries)
    return rows


def main(runs=RUNS):
    results = defaultdict(dict)
    work = [(run, cell) for cells, run in EXPERIMENTS.values() for cell in cells]
    for run, cell in tqdm(work):
        for row, measures in rates(run, cell, runs).items():
            results[row][cell] = measures
    publish("calibration", table(results, ("false_positive", "covered")))
    publish("power", table(results, ("power", "t_power")))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
