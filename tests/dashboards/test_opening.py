import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.dashboards.material import GERMAN, write_german_study
from tests.dashboards.tools import content, press, problems, run_code, screen, words
from workbench.dashboards.pages.built_in import new_workspace


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def form(study):
    board = wb.dashboards.loso(study)
    board.press("Open…")
    return board


def test_every_dataset_is_offered():
    workspace = new_workspace()
    offered = {*workspace.offered("study"), *workspace.offered("objects")}
    assert set(wb.list_datasets().index) <= offered


def test_each_message_names_the_field_that_mends_it(form, tmp_path):
    expected = write_german_study(tmp_path)
    form.set(source='"Blicke.csv"')
    assert "under “Image column”" in problems(form)
    assert "Use these data" not in form.state.screen.buttons
    form.set(**{f"{role}_column": name for role, name in GERMAN.items()})
    assert "Give “Picture size”, “Pictures” or “Screen size”" in problems(form)
    form.set(size="1280 x 1024", stimuli="Bilder")
    assert "size" not in form.settings  # which would stretch the pictures
    assert "“Screen size” if they are screen coordinates" in problems(form)
    assert "“Zero is at: the centre”" in problems(form)
    form.set(screen="wide")
    assert "“Screen size” takes two whole numbers" in problems(form)
    form.set(screen="1280×1024", px_per_degree="10,5")

    np.testing.assert_allclose(content(form, "preview").Points.Fixations["x"], expected.x[0])
    assert wb.report(expected) in words(form)
    press(form, "Use these data")
    assert form.settings["data"] == "Blicke.csv"
    assert run_code(form)["study"].identical(expected)


def test_cancel_leaves_the_page_as_it_was(form):
    form.set(source="nowhere.csv")
    assert "nowhere.csv" in problems(form)
    press(form, "Cancel")
    assert (screen(form).page, form.settings["data"]) == ("densities", "simulation")


def test_a_file_that_has_changed_is_read_again_and_warns_again(form, tmp_path):
    rows = "image,subject,x,y,width,height\n" + "a,s1,5,5,10,10\na,s2,6,6,10,10\n" * 9
    (tmp_path / "a.csv").write_text(rows)
    form.set(source="a.csv", forced_start="keep")
    press(form, "Use these data")
    (tmp_path / "a.csv").write_text(rows + "a,s3,50,5,10,10\na,s3,2,5,10,10\n")
    press(form, "Open…")
    assert "Fixations left out" in words(form)
    press(form, "Use these data")
    assert "a.csv 2: 1 images, 19 fixations. Fixations left out: 1 off the image" in words(form)
    form.set(data="a.csv")
    assert "18 fixations" in words(form)


def test_browsing_fills_in_the_field_that_it_came_from(form, tmp_path):
    write_german_study(tmp_path)
    press(form, "stimuli Browse…")
    assert list(screen(form).controls["entry"].options) == ["Bilder/", "Blicke.csv"]
    form.set(entry="Bilder/")
    press(form, "Use this folder")
    press(form, "source Browse…")
    form.set(entry="Blicke.csv")
    assert (form.settings["source"], form.settings["stimuli"]) == ("Blicke.csv", "Bilder")


def test_a_store_of_another_kind_is_refused(form, study, tmp_path):
    wb.save(wb.ioc(wb.fit(study)), tmp_path / "scores.zarr")
    wb.save(study, tmp_path / "mine.zarr")
    form.set(source="scores.zarr")
    assert "Expected a study" in problems(form)
    form.set(source="mine.zarr")
    press(form, "Use these data")
    assert "mine: 6 images" in words(form)


def test_the_users_maps_rank_beside_the_built_ins(study, fit, tmp_path):
    (tmp_path / "mine").mkdir()
    for one in wb.true_densities(study):
        np.save(tmp_path / "mine" / f"{one.image.item()}.npy", one.values)
    board = wb.dashboards.models(study, wb.predict(study, "center_bias"), ceiling=fit)
    press(board, "Add maps…")
    board.set(source="mine")
    screen(board)
    press(board, "Use these data")
    assert content(board, "board").Points.I["row"][0] == "mine"
    assert "center_bias" in board.result["model"]


def test_logs_of_the_task_replace_simulated_trials(study, tmp_path):
    maps = wb.posner.cell_scores(wb.predict(study, ["zhai_shah"]))
    trials = wb.posner.simulate(wb.posner.design(study, 4, repeats=12), maps[0], rt_range=None)
    rows = wb.to_table(trials)[["subject", "image", "soa", "cell", "rt"]].query(
        "subject != 'sim01'"
    )
    rows.rename(columns={"rt": "Zeit"}).to_csv("log.csv", index=False)
    board = wb.dashboards.posner(study, trials, maps)
    press(board, "trials Open…")
    board.set(source="log.csv")
    assert "“RT column”" in problems(board)
    board.set(rt_column="Zeit")
    press(board, "Use these data")
    assert board.settings["trials"] == "log.csv"
    assert set(board.results["kept"].subject.values) == set(rows["subject"])


def test_raw_gaze_is_previewed_as_fixations_and_leads_to_detection():
    gaze = wb.simulate_gaze(wb.simulate_study(2, 2), rate=250)
    wb.to_table(gaze)[["subject", "trial", "image", "time", "x", "y"]].to_csv("g.csv", index=False)
    board = wb.dashboards.gallery()
    board.press("Open…")
    board.set(kind="gaze", source="g.csv", size="640 x 480")
    assert len(content(board, "preview").Points.Fixations) > 10
    press(board, "Use these data")
    assert screen(board).page == "detection"
    expected = wb.detect_fixations(wb.read_gaze("g.csv", size=(640, 480)))
    pd.testing.assert_frame_equal(wb.to_table(board.result), wb.to_table(expected))
