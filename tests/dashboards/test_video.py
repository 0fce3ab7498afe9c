import numpy as np
import pytest

import workbench as wb
from tests import browser


@pytest.fixture(scope="module")
def frames():
    return wb.split_frames(wb.simulate_study(2, 5, size=(200, 150)), fps=4)


def test_a_tap_on_the_curve_shows_that_frame(frames, settle, run_code):
    fit = wb.fit(frames)
    board = wb.dashboards.video(fit)
    board.video.value = "simulated-02"
    board.curve.on_tap(1000, 0)
    assert "simulated-02/0004" in settle(board).frame.options["title"]
    expected = run_code(board, fit=fit)["frame"].Image.Shading["value"]
    np.testing.assert_array_equal(board.frame.figure.Image.Shading["value"], expected)
    assert board.table().equals(wb.to_table(fit.sel(image=fit.video == "simulated-02")))


@pytest.mark.slow
def test_exports_of_a_fit_with_a_model(frames, settle, check_exports):
    fit = wb.fit(frames, model=wb.predict(frames, "center_bias"))
    board = settle(wb.dashboards.video(fit))
    expected = check_exports(board, fit=fit)["frame"].Image.Shading["value"]
    np.testing.assert_array_equal(board.frame.figure.Image.Shading["value"], expected)


@pytest.mark.slow
def test_a_real_video_in_the_browser(data, lab, page):
    code = """import workbench as wb
frames = wb.load_dataset("hevc-video")
wb.dashboards.video(wb.fit(frames.sel(image=frames.video == "BasketballPass")))"""
    browser.run_code(page, *lab, code)
    page.wait_for_timeout(1000)
    step = browser.time_a_step(page, "Time", "PageUp")
    assert step["changed"] is not None
    assert not step["flickered"]
