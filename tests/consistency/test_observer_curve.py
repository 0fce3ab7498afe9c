import dask
import numpy as np
import pytest

import workbench as wb


@pytest.mark.slow
def test_the_observer_curve_predicts_a_larger_study():
    curve = wb.observer_curve(wb.simulate_study(40, 13, seed=4))
    large = wb.simulate_study(40, 61, seed=4)
    predicted = np.interp(60, curve.observers, curve.extrapolated)
    assert predicted == pytest.approx(float(wb.fit(large).log_likelihood.mean()), abs=0.1)
    assert (curve.observers_needed.diff("share") > 0).all()
    with pytest.raises(ValueError, match="6 observers"):
        wb.observer_curve(wb.simulate_study(2, 4))


def test_the_curve_ends_at_the_fit_however_many_draws_run_at_once():
    study = wb.simulate_study(4, 6, 5, size=(200, 150))
    with dask.config.set(num_workers=4):
        together = wb.observer_curve(study, repeats=1).log_likelihood
    with dask.config.set(scheduler="synchronous"):
        assert together.equals(wb.observer_curve(study, repeats=1).log_likelihood)
    whole = float(wb.fit(study).log_likelihood.mean())
    assert (
        float(together.sel(observers=1)) < float(together.sel(observers=5)) == pytest.approx(whole)
    )
