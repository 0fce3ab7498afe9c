import workbench as wb
from tests import browser


def test_a_tap_shows_the_nearest_image(study, settle, check_exports):
    board = settle(wb.dashboards.ioc(study))
    board.metric.value = "auc"
    target = board._gain_table().iloc[3]
    board.gains.on_tap(target.before, target.gain)
    assert settle(board).image == "simulated-04"
    assert check_exports(board, study=study)["scores"].sizes["variant"] == 4


def test_two_real_datasets_in_the_browser(data, lab, page):
    browser.run_code(page, *lab, "import workbench as wb\nwb.dashboards.ioc()")
    page.get_by_text("Tap a point").wait_for()
    page.get_by_label("Datasets").select_option(["osie", "figrim"])
    page.get_by_label("Variants").select_option(["baseline", "paper, tuned", "default"])
    page.wait_for_timeout(500)
    page.get_by_role("button", name="Compare").click()
    page.get_by_label("Show", exact=True).get_by_text("figrim").wait_for(state="attached")
    page.get_by_role("button", name="Stop", exact=True).wait_for(state="hidden")
    page.wait_for_timeout(1000)
    with browser.changing_picture(page):
        browser.tap(page, 1, 0.5, 0.6)


def test_video_frames(settle, check_exports):
    fit = wb.fit(wb.split_frames(wb.simulate_study(2, 5, size=(200, 150)), fps=4))
    board = wb.dashboards.video(fit)
    board.video.value = "simulated-02"
    board.curve.on_tap(1000, 0)
    assert "simulated-02/0004" in settle(board).code()[1]
    check_exports(board, fit=fit)


def test_a_real_video_in_the_browser(data, lab, page):
    code = """import workbench as wb
frames = wb.load_dataset("hevc-video")
wb.dashboards.video(wb.fit(frames.sel(image=frames.video == "BasketballPass")))"""
    browser.run_code(page, *lab, code)
    page.wait_for_timeout(1000)
    step = browser.time_a_step(page, "Time", "PageUp")
    assert step["changed"] is not None
    assert not step["flickered"]
