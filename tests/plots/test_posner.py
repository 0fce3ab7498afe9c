import holoviews as hv
import numpy as np
import pytest

import workbench as wb
from tests.posner.material import cell_scores, crossed_trials


def test_the_bars_of_reaction_times_are_over_participants():
    scores = cell_scores(20, models=1)
    trials = crossed_trials(scores, 2, np.array([[10], [-10]]), noise=0)
    chart = wb.plots.reaction_times(trials, scores, "m0")
    assert chart.opts.get("plot").kwargs["title"].endswith("SE over participants")
    # The standard error of two values is half their distance, however many trials each has.
    bars = chart.traverse(specs=[hv.Segments])[0].dframe()
    saliency = scores.values[0, 0] - scores.values[0, 0].mean(axis=0)
    top_fifth = scores.values[0, 0].ravel()[np.argsort(saliency.ravel())[-36:]]
    assert (bars.y1 - bars.y0).iloc[-1] / 2 == pytest.approx(10 * top_fifth.mean(), rel=0.02)
