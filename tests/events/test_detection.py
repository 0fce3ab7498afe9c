import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.events import lund
from workbench.cli import main
from workbench.events import detectors
from workbench.events.detect_fixations import in_fixation, kappa

METHODS = ["adaptive", "ivt", "idt", "window"]


def three_looks(rate):
    time = np.arange(0, 1500, 1000 / rate)
    x = np.interp(time, [480, 520, 980, 1020], [100, 400, 400, 700])
    return pd.DataFrame({"time": time + 5000, "x": x, "y": 300.0})


def found(table, **options):
    return wb.to_table(wb.detect_fixations(wb.read_gaze(table, px_per_degree=40), **options))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rate", [30, 60, 250, 2000])
def test_three_fixations_at_any_rate_including_the_last(method, rate):
    rows = found(three_looks(rate), method=method)
    np.testing.assert_allclose(rows.x, [100, 400, 700], atol=3)
    np.testing.assert_allclose(rows.onset, [5000, 5520, 6020], atol=15 + 1000 / rate)
    np.testing.assert_allclose(rows.duration, [480, 460, 480], atol=20 + 1000 / rate)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("lost", ["missing rows", np.nan, 0, -1, -1280])
def test_no_fixation_spans_a_long_gap(method, lost):
    table = three_looks(500)
    gap = table.time.between(5150, 5300) | table.time.between(5700, 5704)
    table = (
        table[~gap]
        if lost == "missing rows"
        else table.assign(x=table.x.mask(gap, lost), y=table.y.mask(gap, lost))
    )
    np.testing.assert_allclose(found(table, method=method).x, [100, 100, 400, 700], atol=3)


def test_clocks_in_any_unit_and_repeated_stamps():
    table = three_looks(2000)
    expected = found(table)
    for time in (table.time / 1000, table.time * 1000, np.floor(table.time)):
        np.testing.assert_allclose(
            found(table.assign(time=time))[["onset", "duration"]],
            expected[["onset", "duration"]],
            atol=1e-6,
        )
    gaze = wb.read_gaze(table.assign(time=1754690230077095946 + np.arange(3000) * 500_001))
    np.testing.assert_allclose(gaze.time.diff("sample"), 0.500001, atol=1e-9)
    assert gaze.clock_origin.item() == 1754690230077


def test_mostly_lost_and_integer_data():
    table = three_looks(250).round()
    table.loc[table.time > 5200, ["x", "y"]] = 0
    assert found(table).x.tolist() == [100]
    quality = wb.gaze_quality(wb.read_gaze(table, px_per_degree=40))
    assert (quality.sampling_rate.item(), quality.loss.item()) == pytest.approx((250, 0.864))
    assert found(table.assign(x=np.nan)).empty


def test_idt_matches_a_plain_implementation():
    random = np.random.default_rng(0)
    x, y = np.cumsum(random.standard_t(2, (2, 1500)) * 0.02, axis=1)
    expected, first = [], 0
    while first + 25 <= 1500:
        end = first
        while end < 1500 and np.ptp(x[first : end + 1]) + np.ptp(y[first : end + 1]) <= 1:
            end += 1
        expected += [[first, end - 1]] * (end - first >= 25)
        first = end if end - first >= 25 else first + 1
    assert (
        detectors.dispersion_threshold(np.arange(1500) * 4.0, x, y, 1.0, 100.0).tolist() == expected
    )


def test_precision_is_the_noise_that_was_added():
    table = three_looks(500)
    table[["x", "y"]] += np.random.default_rng(0).normal(0, 2, (750, 2))
    quality = wb.gaze_quality(wb.read_gaze(table, px_per_degree=40))
    assert (quality.precision_rms.item(), quality.precision_sd.item()) == pytest.approx(
        (0.1, 0.0707), rel=0.15
    )


@pytest.mark.parametrize(
    ("condition", "least"),
    [
        ("as recorded", 0.81),
        ("10% lost", 0.75),
        ("60 Hz", 0.6),
        ("infant-like: 0.3°, 20% lost, 120 Hz", 0.5),
    ],
)
def test_agreement_with_lunds_coders(data, condition, least):
    traces, labels = zip(
        *(lund.degrade(*r, *lund.CONDITIONS[condition]) for r in lund.recordings(data)), strict=True
    )
    ours = np.concatenate(
        [in_fixation(t, detectors.adaptive(*t, detectors.Tuning(), 40.0)) for t in traces]
    )
    assert np.mean([kappa(ours, coder) for coder in np.hstack(labels)]) >= least


@pytest.mark.filterwarnings("ignore:The best window")
@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "gaussian"])
@pytest.mark.parametrize(
    ("rate", "noise", "drift"), [(60, 0.2, 0.3), (500, 0.05, 0.2), (1000, 0.1, 0.5)]
)
def test_the_chosen_window_recovers_the_count_in_any_unit(rate, noise, drift, distance):
    table = wb.to_table(wb.simulate_gaze(rate=rate, noise=noise, drift=drift, seed=rate))[
        ["time", "x", "y"]
    ]
    for scale in (1, 1 / 32, 50):
        gaze = wb.read_gaze(table * [1, scale, scale])
        assert (
            95
            <= wb.detect_fixations(gaze, window=wb.choose_window(gaze, distance=distance)).x.count()
            <= 105
        )


def test_the_published_criterion_degenerates_and_edges_are_flagged():
    gaze = wb.simulate_gaze()
    with pytest.warns(UserWarning, match="edge of the grid"):
        chosen = wb.choose_window(gaze, criterion="published")
    assert chosen.on_edge.all()
    assert wb.detect_fixations(gaze, window=chosen).x.count() > 200
    rated = wb.compare_detectors(
        gaze,
        {
            "good": {},
            "splits": {"method": "idt", "threshold": 0.3},
            "merges": {"method": "idt", "threshold": 9},
        },
    )
    assert rated.criterion.idxmin() == rated.kappa.idxmax() == "good"


def test_the_papers_distances():
    assert detectors.distance(3.0, -4.0, 2.0, detectors.Window(1.0, 1.0, 1, 0.5, 0.25)) == 3
    assert detectors.distance(
        3.0, -4.0, 2.0, detectors.Window(1.0, 1.0, 2, 0.5, 0.25)
    ) == pytest.approx(9.5**0.5)
    gaussian = np.sqrt(0.5 * (1 - np.exp(-9 / 8)) / (2 * np.sqrt(2 * np.pi)))
    assert detectors.distance(
        3.0, 0.0, 0.0, detectors.Window(1.0, 1.0, 0, 0.5, 0.25, 2.0)
    ) == pytest.approx(gaussian)


def test_from_samples_to_a_fit_through_the_command_line(tmp_path, monkeypatch):
    study = wb.simulate_study(3, 6)
    wb.to_table(wb.simulate_gaze(study, rate=250))[["subject", "image", "time", "x", "y"]].to_csv(
        tmp_path / "g.csv", index=False
    )
    monkeypatch.chdir(tmp_path)
    main(["detect", "g.csv", "--size=640x480", "--out=s.zarr"])
    main(["fit", "s.zarr", "--csv=fit.csv"])
    np.testing.assert_allclose(
        pd.read_csv("fit.csv").log_likelihood, wb.fit(study).log_likelihood, atol=0.45
    )
