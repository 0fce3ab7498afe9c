import json

import pytest

import workbench as wb
from tests.dashboards.tools import point, press, problems, screen, words


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def go(board, page):
    board.header.tabs[page].click()
    board.state.wait()


def with_a_fit():
    board = wb.dashboards.gallery()
    board.set(parameters="global")
    board.press("Fit")
    assert "fit" in board.results
    go(board, "workspace")
    return board


@pytest.mark.slow
def test_one_study_goes_through_the_pages_and_into_another_day(tmp_path):
    board = wb.dashboards.gallery()
    go(board, "detection")
    board.set(method="ivt", threshold=30)
    study = board.result
    press(board, "Use these fixations")
    name = "simulated gaze, speed threshold 30, 60 ms"
    assert (screen(board).page, board.settings["data"]) == ("densities", name)
    press(board, "Fit")
    fit = board.result
    assert fit.equals(wb.fit(study))
    go(board, "consistency")
    assert board.settings["datasets"] == [name]
    go(board, "experiment")
    for event, corner in (("press", (10, 10)), ("release", (300, 200))):
        point(board, "picture", event, *corner)
    measures = board.table()
    go(board, "densities")
    assert board.result is fit
    go(board, "workspace")
    assert words(board).count("not saved") == 4
    press(board, "Save")
    assert words(board).count("not saved") == 1  # in the remark

    later = wb.dashboards.gallery()
    go(later, "workspace")
    press(later, "Open")
    go(later, "densities")
    assert later.settings["data"] == name
    assert later.result.equals(fit)
    go(later, "experiment")
    assert later.table().equals(measures)
    go(later, "models")
    later.set(models=["center_bias"], ceiling="adaptive, partly shared, unseen subject")
    assert later.results["ceiling"].equals(fit)


def test_saving_again_writes_only_what_is_new_and_opening_again_adds_nothing(tmp_path):
    board = with_a_fit()
    for button in ("Save", "Save", "Open"):
        press(board, button)
    assert sorted(path.name for path in (tmp_path / "workspace").iterdir()) == [
        "fit-1.zarr",
        "workspace.json",
    ]
    assert len(screen(board).panels["items"].content) == 1


def test_nothing_of_others_is_written_over(tmp_path):
    press(with_a_fit(), "Save")
    listed = (tmp_path / "workspace" / "workspace.json").read_text()
    other = with_a_fit()
    press(other, "Save")
    assert "holds another workspace" in problems(other)
    other.set(folder=".")
    press(other, "Save")
    assert "in use for other files" in problems(other)
    assert (tmp_path / "workspace" / "workspace.json").read_text() == listed

    other.set(folder="workspace")
    press(other, "Open")
    press(other, "Save")
    items = json.loads((tmp_path / "workspace" / "workspace.json").read_text())["items"]
    assert sorted(item["file"] for item in items) == ["fit-1.zarr", "fit-2.zarr"]


@pytest.mark.parametrize(
    ("contents", "message"),
    [(None, "has no workspace.json"), ("{", "damaged"), ('{"format": 2, "items": []}', "newer")],
)
def test_a_folder_that_cannot_be_opened_says_why(tmp_path, contents, message):
    (tmp_path / "workspace").mkdir()
    if contents:
        (tmp_path / "workspace" / "workspace.json").write_text(contents)
    board = wb.dashboards.gallery()
    go(board, "workspace")
    press(board, "Open")
    assert message in problems(board)
