import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.dashboards.tools import content, point, press, problems, screen, words

LEFT = {"left": (0, 0, 100, 150)}


@pytest.fixture(scope="module")
def grouped():
    """One group sees the pictures mirrored."""
    study = wb.simulate_study(2, 12, 12, size=(200, 150), seed=3).compute()
    is_mirrored = study.subject > "sim06"
    group = is_mirrored.copy(data=np.where(is_mirrored, "mirrored", "plain").astype(object))
    return study.assign(group=group, x=study.x.where(~is_mirrored, 200 - study.x))


@pytest.fixture
def board(grouped):
    return wb.dashboards.experiment(grouped, LEFT)


def draw_box(board, left, top, right, bottom):
    point(board, "picture", "press", left, top)
    point(board, "picture", "drag", right, bottom)
    point(board, "picture", "release", right, bottom)


def areas_of(board):
    return list(screen(board).controls["area"].options)


def test_drawn_areas_are_measured_saved_and_opened(board, grouped, tmp_path):
    board.set(new_area="=box")
    draw_box(board, 180.2, 140, 120, -30)
    board.set(new_area="", draw_on="every")
    for corner in [(10, 10), (90, 10), (50, 120), (11, 12)]:
        point(board, "picture", "tap", *corner)
    expected = pd.DataFrame(
        [
            {"area": "left", "left": 0, "top": 0, "right": 100, "bottom": 150},
            {"area": "=box", "left": 120, "top": 0, "right": 180, "bottom": 140},
            {"area": "area 1", "corners": "10,10 90,10 50,120"},
        ]
    ).assign(image=["", "simulated-01", ""])
    table = wb.to_table(wb.areas_of_interest(grouped, expected, by="trial"))
    pd.testing.assert_frame_equal(board.table(), table)
    assert board.settings["area"] == "area 1"

    saved = tmp_path / "areas.csv"
    saved.write_bytes(press(board, "Save areas").read())
    press(board, "Remove")
    assert areas_of(board) == ["left", "=box"]
    press(board, "Undo")
    assert areas_of(board) == ["left", "=box", "area 1"]
    press(board, "Undo")
    press(board, "areas Open…")
    board.set(source=str(saved))
    press(board, "Use these data")
    pd.testing.assert_frame_equal(board.table(), table)


def test_the_last_area_can_be_removed_and_brought_back(board):
    press(board, "Remove")
    assert "Draw or open an area" in words(board)
    press(board, "Undo")
    assert areas_of(board) == ["left"]


@pytest.mark.slow
def test_exports_hold_the_chosen_settings(board, grouped, check_exports):
    draw_box(board, 120, 10, 180, 90)
    board.set(period=(200, 1500), margin=0.5, baseline="mirrored", picture="differences")
    board.set(area="left")
    variables = check_exports(board, study=grouped, areas=LEFT)
    results = board.results
    assert board.table()["dwell_time"].max() <= 1300
    is_found = (results["map"].p_value < 0.05).any(["x", "y"]).to_series()
    notes = " ".join(screen(board).notes)
    assert [image in notes for image in is_found.index] == is_found.tolist()
    for name in ("trials", "means", "tests", "curves", "periods"):
        assert variables[name].equals(results[name])
    assert variables["differences"].equals(results["map"])
    assert variables["differences"].attrs["period"] == [200, 1500]
    tests = variables["tests"].sel(metric="dwell_time", area="left")
    assert f"{float(tests.difference.squeeze()):.0f} [" in words(board)


def test_comparing_nothing_takes_the_map_and_the_tests_away(board):
    board.set(picture="differences", pooled=True)
    assert board.results["map"].sizes["image"] == 1
    board.set(by="")
    assert not {"map", "tests"} & set(board.results)
    assert "all trials" in words(board)


def test_a_map_that_fails_leaves_the_measures_and_names_the_remedy(grouped):
    by_image = grouped.assign(group=grouped.group.where(grouped.image == "simulated-01", "other"))
    by_image["group"] = by_image.group.where(by_image.group == "other", "first")
    board = wb.dashboards.experiment(by_image, LEFT)
    board.set(picture="differences")
    assert "“Pool the images”" in problems(board)
    assert "paired difference" in words(board)


def test_results_go_when_their_settings_fail(board):
    board.set(period=(500, 500))
    assert "period must be" in problems(board)
    assert "paired difference" not in words(board)
    board.header.exports["csv"].click()
    assert "no table for these settings" in problems(board)


def test_a_study_without_conditions_or_times_has_counts(study):
    timeless = study.assign(onset=study.onset * np.nan, duration=study.duration * np.nan)
    board = wb.dashboards.experiment(timeless)
    assert "period" not in board.settings
    assert list(screen(board).controls["by"].options) == [""]
    draw_box(board, 0, 0, 200, 150)
    board.set(measure="fixation_count")
    assert content(board, "numbers").iloc[0, 1] == "8.00 [8.00, 8.00]"
