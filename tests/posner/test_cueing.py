from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import workbench as wb
from tests.posner.material import class_log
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


@pytest.fixture(scope="module")
def log():
    return class_log(seed=1)


@pytest.fixture(scope="module")
def trials(log):
    return posner.read_trials(log.drop(columns="truth"))


def rate(log, keys, outcome, others):
    rows = log[log.truth.isin([outcome, "kept", "fast", "slow", *others])]
    return (rows.truth == outcome).groupby([rows[key] for key in keys]).mean()


def test_by_gives_each_selections_result_with_one_correction(trials):
    result = posner.cueing(trials, by=["cue", "side"])
    assert result.error_rate.dims == ("cue", "side", "soa", "validity")
    chosen = trials.isel(trial=(trials.cue == "word") & (trials.side == "left"))
    xr.testing.assert_allclose(
        result.sel(cue="word", side="left", drop=True).drop_vars("p_value"),
        posner.cueing(chosen).drop_vars("p_value"),
    )
    t = result.cueing_effect / (result.high - result.cueing_effect) * stats.t.ppf(0.975, 5)
    assert result.p_value.min() == pytest.approx(12 * 2 * stats.t.sf(abs(t).max(), 5))
    assert 'for each "cue" and "side"' in wb.report(result)


@pytest.mark.parametrize("by", ["cue", "subject", "group", "is_left"])
def test_rates_by_validity_are_the_planted_ones(trials, log, by):
    def with_later_variables(rows):
        return rows.assign(group=rows.subject.isin(["p1", "p2"]), is_left=rows.side == "left")

    result = posner.cueing(with_later_variables(trials), by=by)
    keys = [by, "soa", "validity"]
    log = with_later_variables(log)
    np.testing.assert_allclose(result.error_rate.to_series(), rate(log, keys, "wrong", []))
    timeouts = rate(log, keys, "timeout", ["wrong"])
    np.testing.assert_allclose(result.timeout_rate.to_series(), timeouts)


def test_rates_that_the_logs_do_not_tell_are_unknown(trials):
    assert posner.cueing(cued_trials([[300]], [[350]])).error_rate.isnull().all()
    for result in (
        posner.cueing(trials.assign(slow=trials.rt > 450), by="slow"),
        posner.cueing(trials.drop_attrs()),
    ):
        assert result.cueing_effect.notnull().all()
        assert result[["error_rate", "effect_without_range"]].to_dataarray().isnull().all()
        assert "was unknown" in wb.report(result)


def test_the_effect_without_the_range_is_that_of_all_trials(trials, log):
    narrow = posner.keep_range(trials, (350, 550))
    result = posner.cueing(narrow, by="cue")
    uncut = posner.read_trials(log.drop(columns="truth"), rt_range=None)
    expected = posner.cueing(uncut, by="cue")
    np.testing.assert_allclose(result.effect_without_range, expected.cueing_effect)
    rows = wb.to_table(uncut)
    outside = (~rows.rt.between(350, 550)).groupby([rows.cue, rows.soa]).mean()
    np.testing.assert_allclose(result.out_of_range.to_series(), outside)
    assert "mattered most for cue" in wb.report(result)
    assert "mattered" not in wb.report(expected)
    assert (expected.out_of_range == 0).all()
    assert posner.cueing(narrow.isel(trial=narrow.rt > 400)).effect_without_range.isnull().all()


def test_by_takes_a_name_that_the_result_uses_and_leaves_out_blanks(trials, tmp_path):
    interval = trials.cue.where(trials.subject != "p1", "")
    result = posner.cueing(trials.assign(interval=interval), by="interval")
    assert result.interval_column.values.tolist() == ["arrow", "word"]
    assert (result.n_subjects == 5).all()
    wb.save(result, tmp_path / "cueing.zarr")
    assert wb.load(tmp_path / "cueing.zarr").equals(result)


@pytest.mark.parametrize(
    ("by", "message"),
    [("colour", "'cue'"), ("soa", "Take soa out"), (["trial_number", "image"], "limit is 10,000")],
)
def test_a_by_that_cannot_be_is_refused(trials, by, message):
    with pytest.raises(ValueError, match=message):
        posner.cueing(trials, by=by)
