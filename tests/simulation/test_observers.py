import numpy as np
import pytest
import xarray as xr

import workbench as wb


def test_the_demo_is_seeded_and_labelled_simulated():
    demo = wb.load_dataset("demo")
    xr.testing.assert_equal(demo, wb.simulate_study())
    assert not demo.x.equals(wb.simulate_study(seed=1).x)
    assert wb.to_table(wb.fit(demo)).simulated.all()
    assert wb.stimulus(demo, "simulated-01").std() > 20


def test_fixations_follow_the_true_density():
    study = wb.simulate_study(1, 200, 100, size=(320, 240))
    truth = wb.true_densities(study)[0].values
    counts, _, _ = np.histogram2d(
        study.y[0].values, study.x[0].values, (6, 8), [(0, 240), (0, 320)]
    )
    np.testing.assert_allclose(counts / 20_000, truth.reshape(6, 40, 8, 40).sum((1, 3)), atol=0.008)
    entropy = (truth * np.log2(truth * truth.size)).sum()
    assert float(study.true_log_likelihood.mean()) == pytest.approx(entropy, abs=0.06)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"subjects": 0}, "subjects"), ({"size": (0, 5)}, "size"), ({"images": 10**6}, "limit")],
)
def test_impossible_counts_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        wb.simulate_study(**settings)
