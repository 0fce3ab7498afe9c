import pandas as pd
import pytest

import workbench as wb
from tests.dashboards.tools import canvas, content, point, press, words
from tests.events.material import a_wide_and_a_narrow_trial


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.slow
def test_each_participant_gets_their_own_window(check_exports):
    gaze = wb.simulate_gaze(wb.simulate_study(2, 4), rate=250)
    board = wb.dashboards.detection(gaze)
    press(board, "Effect on IOC")
    board.set(method="best", trial=3)
    press(board, "Effect on IOC")
    expected = wb.detect_fixations(gaze, window=wb.choose_window(gaze))
    assert board.result.equals(expected)
    effects = content(board, "effects")
    assert effects["Fixations"].tolist() == [
        wb.detect_fixations(gaze).x.count(),
        expected.x.count(),
    ]
    assert effects["IOC (bit)"][1] == pytest.approx(float(wb.fit(expected).log_likelihood.mean()))
    assert gaze.subject[3].item() in canvas(board, "criterion").title
    check_exports(board, gaze=gaze)
    assert len(pd.read_csv(press(board, "Every trial (CSV)"))) == expected.x.count()


def test_the_controls_reach_the_counts_the_table_and_the_trace():
    gaze = wb.simulate_gaze(rate=250)
    board = wb.dashboards.detection(gaze)
    board.set(method="idt")
    assert (board.settings["threshold"], board.settings["min_duration"]) == (1, 100)
    board.set(threshold=0.4)
    point(board, "trace", "pan", 3, 8)
    options = {"method": "idt", "threshold": 0.4}
    rated = wb.compare_detectors(gaze, {"idt": options})
    events = wb.detect_events(gaze, **options)
    saccades, blinks = (int((events.kind == kind).sum()) for kind in ("saccade", "blink"))
    counts = f"Saccades: {saccades}. Blinks: {blinks}."
    assert f"Fixations in this trial: {rated.n_fixations.item()}. {counts}" in words(board)
    assert len(board.table()) == rated.n_fixations.item()
    for key, panel in zip(("speeds", "durations"), wb.plots.main_sequence(events), strict=True):
        assert content(board, key).Points.I.dframe().equals(panel.Points.I.dframe())
    assert f"The file lists 100 fixations; kappa {rated.kappa.item():.2f}." in words(board)
    expected = wb.plots.trace(gaze, seconds=(3, 8), **options)
    for ours, theirs in zip(content(board, "trace"), expected, strict=True):
        assert ours.dframe().equals(theirs.dframe())


def test_a_trial_shows_what_is_exported_when_the_scale_is_assumed():
    board = wb.dashboards.detection(a_wide_and_a_narrow_trial())
    board.set(method="idt", trial=1)
    assert "Fixations in this trial: 1." in words(board)
    assert canvas(board, "speeds").rendered.xaxis.axis_label == "amplitude (assumed deg)"
    assert canvas(board, "trace").rendered.yaxis.axis_label == "position (assumed deg)"
    assert "may be, in assumed deg." in words(board)
    assert board.table()["trial"].tolist() == [1]
    assert len(wb.to_table(board.result).query("trial == 1")) == 1


def test_it_starts_on_a_trial_with_a_picture():
    gaze = wb.simulate_gaze(wb.simulate_study(1, 2), rate=250)
    board = wb.dashboards.detection(gaze.assign_coords(image=("trial", ["", "a.png"])))
    assert board.settings["trial"] == 1
