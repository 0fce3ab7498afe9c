import numpy as np
import pytest

import workbench as wb
from tests.dashboards.tools import canvas, content, point, words


@pytest.fixture(scope="module")
def frames():
    return wb.split_frames(wb.simulate_study(2, 5, size=(200, 150)), fps=4)


def test_a_tap_on_the_curve_shows_that_frame_and_the_arrows_step(frames):
    fit = wb.fit(frames)
    board = wb.dashboards.video(fit)
    board.set(video="simulated-02")
    point(board, "curve", "tap", 1000, 0)
    expected = wb.plots.density(fit, wb.densities(fit), "simulated-02/0004").Image.Shading["value"]
    np.testing.assert_array_equal(content(board, "frame").Image.Shading["value"], expected)
    assert board.table().equals(wb.to_table(fit.sel(image=fit.video == "simulated-02")))
    board.press("frame →")
    assert "simulated-02/0005" in canvas(board, "frame").title
    board.set(frame=0)
    board.press("frame ←")
    assert board.settings["frame"] == 0


def test_still_pictures_are_not_taken_for_clips_unasked(frames):
    board = wb.dashboards.video(wb.fit(frames))
    board.set(data="simulated lab")
    assert "not known to be video" in words(board)
    assert not board.results


@pytest.mark.slow
def test_exports_of_a_fit_with_a_model(frames, check_exports):
    fit = wb.fit(frames, model=wb.predict(frames, "center_bias"))
    board = wb.dashboards.video(fit)
    assert check_exports(board, fit=fit)["clip"].model_density.chunks
