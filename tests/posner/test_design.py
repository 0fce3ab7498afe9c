import numpy as np
import pytest
import xarray as xr

import workbench as wb
from tests.posner.material import cell_scores, design_for
from workbench import posner


def test_a_design_is_seeded_and_counterbalanced():
    scores = cell_scores(54)
    design = design_for(scores, 27)
    xr.testing.assert_equal(design, design_for(scores, 27))
    rows = wb.to_table(design).query("not practice")
    assert rows.catch.mean() == 0.1
    probed = rows.query("not catch")
    assert set(probed.groupby(["list", "cell", "soa"]).size()) == {2}
    assert probed.groupby(["image", "cell", "soa"]).size().tolist() == [1] * 54 * 27
    assert design.practice[:, :10].all()


@pytest.mark.slow
def test_disputed_probes_tell_models_apart_sooner():
    scores, leads = cell_scores(90, models=2), []
    for disagreement in (None, scores):
        design = design_for(scores, 12, disagreement=disagreement)
        shares = [
            posner.validate(posner.simulate(design, scores[0], seed=n), scores).variance_explained
            for n in range(25)
        ]
        leads.append(-np.diff(shares).mean())
    assert leads[1] > 1.3 * leads[0] > 0


def test_only_the_disputed_cells_are_probed():
    scores = cell_scores(12, models=2)
    scores[1] = scores[0].values
    scores[1, :, ::2, [0, 4, 7]] += 3
    design = design_for(scores, 6, disagreement=scores, catch=0)
    assert set(design.cell.values.ravel()) == {0, 4, 7}
