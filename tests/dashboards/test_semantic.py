import numpy as np
import pytest

import workbench as wb
from tests import browser


@pytest.fixture(scope="module")
def objects(study):
    return wb.semantic.simulate(study.isel(image=[0, 1]))


def test_a_click_picks_the_object(objects, study, settle):
    board = wb.dashboards.semantic(objects, study)
    board.object.index = 1
    row, column = np.argwhere(objects.mask[0, 0].values)[20]
    board.scene.on_tap(column + 0.5, row + 0.5)
    assert settle(board).object.value == objects.name[0, 0]
    assert objects.description_without[0, 0, 0].item() in board.texts.value


@pytest.mark.slow
def test_exports(objects, check_exports):
    board = wb.dashboards.semantic(objects)
    _, edited = check_exports(board, objects=objects)["figure"]
    np.testing.assert_array_equal(edited.RGB.Stimulus["R"], board.edited.figure.RGB.Stimulus["R"])


@pytest.mark.slow
def test_peoples_descriptions_in_the_browser(data, lab, page):
    code = """import workbench as wb
wb.dashboards.semantic(wb.load_dataset("scene-understanding"), wb.load_dataset("osie"))"""
    browser.run_code(page, *lab, code)
    page.wait_for_timeout(1000)
    with browser.changing_picture(page):
        page.get_by_label("Object").select_option(index=1)
    page.get_by_text("1007_card_mask_merged: importance").wait_for()
