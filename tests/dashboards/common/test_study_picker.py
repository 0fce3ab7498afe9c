import pytest

import workbench as wb
from workbench.dashboards.pages.study_picker import DATASETS, StudyPicker
from workbench.dashboards.widgets.dashboard import Dashboard

TABLE = "image,subject,x,y\na,1,10,10\na,2,20,20\na,2,900,20\na,1,,\n"


def test_every_dataset_with_fixations_is_offered():
    assert [*DATASETS] == wb.list_datasets().index.drop("scene-understanding").tolist()


def test_a_typed_path_opens_as_its_code_does(tmp_path, settle):
    path = tmp_path / "mine.csv"
    path.write_text(TABLE)
    board = Dashboard("plain")
    opened = []
    picker = StudyPicker(board, None, opened.append)
    picker.path.value = f' "{path}" '
    picker.width.value = 200
    picker.height.value = 150
    picker.open_button.click()
    assert "1 off the image" in settle(board).status.value
    variables = {"wb": wb}
    with pytest.warns(UserWarning, match="left out"):
        exec(picker.code, variables)
    assert opened[0].equals(variables["study"])


def test_a_given_study_repeats_its_readers_warning(tmp_path):
    (tmp_path / "mine.csv").write_text(TABLE)
    with pytest.warns(UserWarning, match="left out") as warned:
        study = wb.read_fixations(tmp_path / "mine.csv", size=(200, 150))
    board = Dashboard("plain")
    StudyPicker(board, study, lambda _: None).choose()
    assert str(warned[0].message) in board.status.value
