import numpy as np
import pytest

import workbench as wb
from tests import browser


def test_heads_are_clicked_and_turned_without_a_model(settle):
    samples = wb.following.simulate(3)
    board = wb.dashboards.following(samples)
    x, y = samples.eye.values[1] * 224
    board.field.on_tap(x + 2, y)
    board.field.on_drag(x, y + 30)
    assert (settle(board).sample, board.angle.value) == (1, 90)


@pytest.mark.slow
def test_exports(check_exports):
    samples = wb.following.simulate(3)
    board = wb.dashboards.following(samples)
    board.angle.value = 90
    figure = check_exports(board, samples=samples)["figure"]
    np.testing.assert_array_equal(figure.Path.I.array(), board.field.figure.Path.I.array())


@pytest.mark.slow
def test_the_networks_heatmap_follows_both_sliders(deep, settle):
    board = wb.dashboards.following(wb.following.simulate(1), wb.following.load_model("toy"))
    for slider, value in ((board.angle, -board.angle.value + 1), (board.gamma, 10)):
        before = board.heatmap.figure.Image.Shading["value"]
        slider.value = value
        assert not np.allclose(settle(board).heatmap.figure.Image.Shading["value"], before)


@pytest.mark.slow
def test_following_in_the_browser(deep, lab, page):
    code = """import workbench as wb
wb.dashboards.following(wb.following.simulate(5, seed=1), wb.following.load_model("toy"))"""
    browser.run_code(page, *lab, code)
    page.wait_for_timeout(1000)
    box = page.locator(".bk-Canvas").first.bounding_box()
    with browser.changing_picture(page):
        page.mouse.move(box["x"] + 100, box["y"] + 100)
        page.mouse.down()
        page.mouse.move(box["x"] + 200, box["y"] + 200, steps=4)
        page.mouse.up()
    with browser.changing_picture(page):
        browser.slider(page, "Gamma").press("PageUp")
