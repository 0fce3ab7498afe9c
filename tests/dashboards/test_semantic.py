import numpy as np
import pytest

import workbench as wb
from tests.dashboards.tools import point, words


@pytest.fixture(scope="module")
def objects(study):
    return wb.semantic.simulate(study.isel(image=[0, 1]))


def test_a_click_picks_the_object(objects, study):
    board = wb.dashboards.semantic(objects, study)
    board.set(object=objects.name[0, 1].item())
    row, column = np.argwhere(objects.mask[0, 0].values)[20]
    point(board, "scene", "tap", column + 0.5, row + 0.5)
    assert board.settings["object"] == objects.name[0, 0]
    assert objects.description_without[0, 0, 0].item() in words(board)
    assert "GBVS and fixations" in words(board)


@pytest.mark.slow
def test_exports_of_objects_that_have_no_edited_pictures(objects, check_exports):
    unedited = objects.drop_vars("edited")
    board = wb.dashboards.semantic(unedited)
    assert "our inpainting" in words(board)
    assert set(check_exports(board, objects=unedited)["table"]["image"]) == {"simulated-01"}
