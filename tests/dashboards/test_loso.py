import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.dashboards.tools import canvas, download, held, press, problems, run_code, screen, words


def test_sliders_show_the_public_functions_score_and_density(study):
    board = wb.dashboards.loso(study)
    drawn = canvas(board, "picture").rendered
    board.press("→")
    board.set(held_out="sim02", bandwidth=5)
    hold = {key: board.settings[key] for key in ("pilot_bandwidth", "uniform", "center_bias")}
    pinned = wb.fit(study, hold={"bandwidth": 5, **hold})
    own = pinned.sel(image="simulated-02")
    held_out = own.fixation_log_likelihood.where(own.subject == "sim02").mean()
    expected = [float(own.log_likelihood), float(held_out)]
    assert all(f"{score:.3f}" in words(board) for score in expected)
    exported = pd.read_csv(download(board, "csv"))
    np.testing.assert_allclose(exported["sliders"], expected, rtol=1e-6)
    assert set(exported["setting_bandwidth"]) == {5}

    figure = wb.plots.density(study, wb.densities(pinned, without="sim02"), "simulated-02")
    assert canvas(board, "picture").rendered is drawn
    for shown in (canvas(board, "picture").figure, board.figure()):
        np.testing.assert_array_equal(shown.Image.Shading["value"], figure.Image.Shading["value"])


def test_weights_show_the_values_in_use(study):
    board = wb.dashboards.loso(study)
    board.set(uniform=0.9, center_bias=0.5, bandwidth=1e6)
    weights = board.result.weight.isel(image=0).to_series()
    assert board.settings["center_bias"] == pytest.approx(weights["center_bias"]) == 0.099
    assert board.settings["bandwidth"] == pytest.approx(board.result.bandwidth.item()) == 200
    assert f"a weight of {weights['kde']:.4g} for the kernels" in words(board)


def test_bandwidths_start_at_one_degree(study):
    known = study.assign_coords(px_per_degree=("image", [10.0] * 6))
    assert wb.dashboards.loso(known).settings["bandwidth"] == 10
    unknown = "image", [np.nan] * 6
    board = wb.dashboards.loso(study.assign_coords(px_per_degree=unknown, screen_side=unknown))
    assert board.settings["bandwidth"] == pytest.approx(200 / 30, rel=0.001)


def test_fit_moves_the_sliders_and_goes_with_its_kernel(study, fit):
    board = wb.dashboards.loso(study)
    board.press("Fit")
    assert board.result.equals(fit)
    assert board.settings["bandwidth"] == pytest.approx(float(fit.bandwidth[0]), rel=0.001)
    assert board.table()["fitted"].item() == pytest.approx(float(fit.log_likelihood[0]))
    every_image = pd.read_csv(press(board, "Every image's fit (CSV)"))
    np.testing.assert_allclose(every_image["log_likelihood"], fit.log_likelihood)

    board.set(kernel="fixed")
    assert "fitted" not in words(board)
    assert "fit" not in board.results
    board.set(kernel="adaptive", bandwidth=50)
    board.press("Fit")
    assert board.settings["bandwidth"] == pytest.approx(float(fit.bandwidth[0]), rel=0.001)


def test_other_data_never_get_a_running_fit(study):
    with held(wb, "fit") as has_begun:
        board = wb.dashboards.loso(study)
        board.press("Fit")
        has_begun.wait()
        board.set(data="demo")
    assert "demo: 24 images" in words(board)
    assert "fitted" not in words(board)
    assert board.result.attrs["dataset"] == "demo"


def test_a_stopped_fit_can_be_started_again(study, fit):
    with held(wb, "fit") as has_begun:
        board = wb.dashboards.loso(study)
        board.press("Fit")
        has_begun.wait()
        board.header.stop.click()
        assert "Stopped." in words(board)
        assert "fit" not in board.results
    board.header.restart.click()
    assert board.result.equals(fit)
    assert "Stopped." not in words(board)


@pytest.mark.slow
def test_exports_after_a_fit(study, check_exports):
    board = wb.dashboards.loso(study)
    board.set(parameters="global")
    board.press("Fit")
    assert check_exports(board, study=study)["fit"].equals(wb.fit(study, parameters="global"))


def test_images_without_a_score_say_why(study):
    board = wb.dashboards.loso(study.where(study.image != "simulated-01"))
    assert "no fixations" in words(board)
    board.press("→")
    assert "all subjects" in words(board)


def test_a_missing_picture_is_said_only_while_it_is_on_show(study, tmp_path):
    places = [str(tmp_path / "gone.png"), *study.stimulus.values[1:]]
    board = wb.dashboards.loso(study.assign_coords(stimulus=("image", places)))
    assert "No picture." in words(board)
    assert "gone.png" in words(board)
    assert "drop_vars" in board.code()
    board.press("→")
    assert "No picture" not in words(board)
    assert "without pictures" in words(wb.dashboards.loso(study.drop_vars("stimulus")))


def test_one_observer_has_a_density_and_cannot_be_held_out(study):
    board = wb.dashboards.loso(study.where(study.subject == "sim01"))
    board.press("Fit")
    assert "only one observer" in words(board)
    assert [one.words for one in screen(board).controls["held_out"].options.values()] == ["nobody"]
    assert board.figure().Image.Shading["value"].max() > 2


def test_aligning_shows_both_positions_and_both_ceilings(miscalibrated, aligned):
    board = wb.dashboards.loso(miscalibrated)
    board.press("Fit")
    board.set(align=True, image="simulated-02")
    fitted = board.table().set_index("positions")["fitted"]
    for name, study in {"recorded": miscalibrated, "aligned": aligned}.items():
        assert fitted[name] == pytest.approx(float(wb.fit(study).log_likelihood[1]))
    for figure in (board.figure(), run_code(board, study=miscalibrated)["figure"]):
        recorded = miscalibrated.x[1].dropna("fixation")
        np.testing.assert_allclose(figure.Points.Recorded["x"], recorded)
        np.testing.assert_allclose(figure.Points.Fixations["x"], aligned.x[1].dropna("fixation"))
    moved = float(np.hypot(aligned.shift_x, aligned.shift_y).mean())
    assert f"moved fixations by {moved:.1f} px" in words(board)

    board.set(align=False)
    assert "aligned" not in words(board)
    assert "align" not in board.code()


def test_a_study_that_cannot_be_aligned_says_so_until_the_tick_goes(study):
    board = wb.dashboards.loso(study.isel(image=[0, 1]))
    board.set(align=True)
    assert "Aligning needs three images" in problems(board)
    board.set(align=False)
    assert not problems(board)


def test_observers_without_an_error_are_said_to_have_none():
    board = wb.dashboards.loso()
    board.set(align=True)
    assert "no calibration error" in words(board)
    assert "Red" not in words(board)


def test_a_study_that_came_aligned_says_so(aligned):
    board = wb.dashboards.loso(aligned)
    assert "have been aligned" in words(board)
    assert board.table()["positions"].tolist() == ["aligned"]
    assert "align_observers" not in board.code()
