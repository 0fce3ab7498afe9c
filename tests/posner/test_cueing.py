from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from workbench import posner


def cued_trials(valid, invalid):
    """Trials from each subject's valid and invalid times."""
    rows = [
        {"subject": subject, "validity": kind, "rt": rt}
        for kind, subjects in (("valid", valid), ("invalid", invalid))
        for subject, times in enumerate(subjects)
        for rt in times
    ]
    return posner.read_trials(pd.DataFrame(rows), rt_range=None)


@pytest.mark.parametrize(("valid", "invalid"), [(6, 6), (9, 4), (3, 8), (5, 1)])
def test_cueing_is_a_t_test_of_medians_of_equally_many_trials(valid, invalid):
    random = np.random.default_rng(0)
    times = [300 + random.exponential(80, (5, count)) for count in (valid, invalid)]
    size = min(valid, invalid)
    medians = [[np.median(list(combinations(own, size)), 1).mean() for own in t] for t in times]
    expected = stats.ttest_rel(medians[1], medians[0])
    result = posner.cueing(cued_trials(*times)).squeeze("soa")
    np.testing.assert_allclose([result.low, result.high], expected.confidence_interval())
    assert result.p_value == pytest.approx(expected.pvalue)
    assert result.attrs["sampled"] == "participants"
    assert result.interval == "95% interval of the paired difference, over participants"
    assert result.reason == ""


def test_rare_invalid_trials_and_skewed_times_make_no_cueing_effect():
    times = 300 + np.random.default_rng(0).exponential(100, (1000, 25))
    result = posner.cueing(cued_trials(times[:, 5:], times[:, :5]))
    assert result.low < 0 < result.high


def test_cueing_says_why_it_has_no_test():
    alone = posner.cueing(cued_trials([[300, 320], [310]], [[350, 370]]))
    assert alone.cueing_effect == 50
    assert alone.p_value.isnull()
    assert alone.reason.item().startswith("fewer than 2 participants")
    alike = posner.cueing(cued_trials([[300], [310]], [[350], [360]]))
    assert alike.p_value.isnull()
    assert alike.reason.item().startswith("nothing varies")
