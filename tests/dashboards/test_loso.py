import numpy as np
import pytest

import workbench as wb
from tests import browser


def test_sliders_show_the_public_functions_score(study, settle, check_exports):
    board = wb.dashboards.loso(study)
    figure = board.canvas.children
    board.image.step(1)
    board.subject.value = "sim02"
    board.sliders["bandwidth"].value = 5
    pinned = check_exports(settle(board), study=study)["pinned"].sel(image="simulated-02")
    assert float(pinned.bandwidth) == pytest.approx(5)
    assert f"{float(pinned.log_likelihood):.3f}" in board.scores.value
    assert board.canvas.children == figure


def test_fit_moves_the_sliders(study, fit, settle):
    board = wb.dashboards.loso(study)
    board.fit_button.click()
    np.testing.assert_allclose(settle(board).table().log_likelihood, fit.log_likelihood)
    assert board.sliders["bandwidth"].value == pytest.approx(float(fit.bandwidth[0]), rel=0.02)


def test_images_without_a_score_say_why(study, settle):
    board = settle(wb.dashboards.loso(study.where(study.image != "simulated-01")))
    assert "no fixations" in board.scores.value
    board.image.step(1)
    assert "all subjects" in settle(board).scores.value


def test_a_students_own_file_in_the_browser(lab, page, study, tmp_path):
    rows = wb.to_table(study)[["image", "subject", "x", "y"]].replace("sim01", "<b>Ann</b>")
    rows.to_csv(tmp_path / "mine.csv", sep=";", decimal=",", index=False)
    browser.run_code(page, *lab, "import workbench as wb\nwb.dashboards.loso()")
    page.get_by_label("Data", exact=True).select_option("a file of mine…")
    with page.expect_file_chooser() as chooser:
        page.get_by_text("Upload table").click()
    chooser.value.set_files(tmp_path / "mine.csv")
    page.get_by_text("Got mine.csv").wait_for()
    page.get_by_role("button", name="Open", exact=True).click()
    page.get_by_text("size is unknown").wait_for()
    page.get_by_label("or width").fill("200")
    page.get_by_label("height").fill("150")
    page.get_by_role("button", name="Open", exact=True).click()
    page.get_by_text("6 images, 336 fixations").wait_for()
    with browser.changing_picture(page):
        page.get_by_label("Held out").select_option("<b>Ann</b>")
    page.get_by_text("subject <b>Ann</b>").wait_for()


def test_osie_in_the_browser(data, lab, page):
    browser.run_code(page, *lab, "import workbench as wb\nwb.dashboards.loso()")
    with browser.changing_picture(page):
        page.get_by_label("Data", exact=True).select_option("osie")
        page.get_by_text("700 images").wait_for()
    with browser.changing_picture(page):
        page.get_by_title("Next image").click()
    step = browser.time_a_step(page, "Bandwidth", "PageUp")
    assert step["changed"] is not None
    assert not step["flickered"]
    with browser.changing_picture(page):
        page.get_by_label("Held out").select_option("03")
    page.get_by_role("button", name="Fit", exact=True).click()
    page.get_by_text("the mean of 700 of 700 images").wait_for()
    page.get_by_role("button", name="PNG").click()
    with page.expect_download() as download:
        page.get_by_text("Download loso.png").click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")
