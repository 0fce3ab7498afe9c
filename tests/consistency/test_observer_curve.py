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
