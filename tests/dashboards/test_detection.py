import pytest

import workbench as wb
from tests import browser


@pytest.mark.filterwarnings("ignore:Fixations left out")
def test_thresholds_windows_and_ioc(settle, check_exports):
    gaze = wb.simulate_gaze(wb.simulate_study(2, 4), rate=250)
    board = wb.dashboards.detection(gaze)
    for button in (board.ioc_button, board.window_button, board.ioc_button):
        button.click()
        settle(board)
    assert board.method.value == "window"
    assert board.results.value.count("<tr>") == 3
    assert wb.to_table(check_exports(board, gaze=gaze)["fixations"]).equals(board.table())


def test_panning_an_hour_in_the_browser(lab, page):
    code = """import numpy as np, pandas as pd, workbench as wb
part = wb.to_table(wb.simulate_gaze())[["x", "y"]]
hour = pd.concat([part] * 105).assign(time=lambda rows: np.arange(len(rows)) * 2.0)
wb.dashboards.detection(wb.read_gaze(hour, px_per_degree=32))"""
    browser.run_code(page, *lab, code)
    page.wait_for_timeout(1000)
    step = browser.time_a_step(page, "From", "PageUp")
    print(step)
    assert step["changed"] is not None
    before = page.locator(".widget-slider", has_text="From").inner_text()
    box = page.locator(".bk-Canvas").first.bounding_box()
    page.mouse.move(box["x"] + 400, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 150, box["y"] + 100, steps=5)
    page.mouse.up()
    page.wait_for_timeout(1500)
    assert page.locator(".widget-slider", has_text="From").inner_text() != before
    with browser.changing_picture(page):
        page.get_by_role("button", name="Choose windows").click()
