import workbench as wb
from tests import browser


def test_images_are_ranked_by_loss(study, settle, check_exports):
    maps = wb.predict(study, ["center_bias", "zhai_shah"])
    board = settle(wb.dashboards.models(study, maps))
    board.model.value = "center_bias"
    scores = check_exports(settle(board), study=study, maps=maps)["scores"]
    assert board.image.value == scores.loss.sel(model="center_bias").to_series().idxmax()


def test_models_in_the_browser(data, lab, page):
    code = """import workbench as wb
study = wb.load_dataset("osie").isel(image=slice(30))
wb.dashboards.models(study, wb.predict(study, ["center_bias", "itti_koch", "gbvs"]))"""
    browser.run_code(page, *lab, code)
    page.get_by_text("of the ceiling's gain").wait_for()
    page.wait_for_timeout(1000)
    with browser.changing_picture(page):
        page.get_by_label("Bits lost").select_option(index=2)
    with browser.changing_picture(page):
        page.get_by_label("Metric").select_option("explained")
