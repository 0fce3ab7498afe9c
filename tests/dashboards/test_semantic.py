import numpy as np

import workbench as wb
from tests import browser


def test_a_click_picks_the_object(study, settle, check_exports):
    objects = wb.semantic.simulate(study)
    board = wb.dashboards.semantic(objects, study)
    row, column = np.argwhere(objects.mask[0, 0].values)[20]
    board.scene.on_tap(column, row)
    assert settle(board).object.value == objects.name[0, 0]
    assert objects.description_without[0, 0, 0].item() in board.texts.value
    check_exports(board, objects=objects)


def test_peoples_descriptions_in_the_browser(data, lab, page):
    code = """import workbench as wb
wb.dashboards.semantic(wb.load_dataset("scene-understanding"), wb.load_dataset("osie"))"""
    browser.run_code(page, *lab, code)
    page.wait_for_timeout(1000)
    with browser.changing_picture(page):
        page.get_by_label("Object").select_option(index=1)
    page.get_by_text("1007_card_mask_merged: importance").wait_for()
