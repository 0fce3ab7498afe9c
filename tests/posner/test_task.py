import json

import numpy as np
import pytest

import workbench as wb
from tests import browser
from workbench import posner


def respond(page, trials):
    for _ in range(trials):
        page.locator("canvas[data-probed=true]").wait_for()
        page.wait_for_timeout(150)
        page.keyboard.press("Space")
        page.locator("canvas[data-probed=true]").wait_for(state="detached")


def start(page):
    page.get_by_role("button", name="Start", exact=True).click()
    page.wait_for_timeout(1500)
    page.keyboard.press("Space")


@pytest.mark.slow
def test_sitting_the_task_with_a_reload(page, study, tmp_path):
    odd = study.assign_coords(image=["</script>.png", *study.image.values[1:]])
    design = posner.design(odd, 2, intervals=[500], repeats=4, practice=0, catch=0)
    posner.write_task(design, odd, tmp_path / "task.html")
    page.goto((tmp_path / "task.html").as_uri())
    page.get_by_label("Your code").fill("=Zoë")
    page.get_by_label("List number").fill("2")
    start(page)
    respond(page, 11)
    page.reload()
    page.get_by_text("11 of 24 trials").wait_for()
    start(page)
    page.wait_for_timeout(250)
    page.keyboard.press("Space")  # during the cross
    page.locator("canvas[data-probed=true]").wait_for()
    page.evaluate("dispatchEvent(new Event('blur'))")
    page.wait_for_timeout(800)
    page.keyboard.press("Space")
    page.locator("canvas[data-probed=true]").wait_for()
    page.locator("canvas[data-probed=true]").wait_for(state="detached")  # no answer
    respond(page, 10)
    with page.expect_download() as download:
        page.get_by_text("24 of 24 trials").click()
    download.value.save_as(tmp_path / "mine.csv")

    trials = posner.read_trials([tmp_path / "mine.csv"] * 2, rt_range=None)
    late = trials.attrs["excluded"].pop("late_probe", 0)
    assert trials.attrs["excluded"] == {
        "duplicate": 24,
        "anticipation": 1,
        "focus_lost": 1,
        "timeout": 1,
    }
    assert trials.sizes["trial"] + late == 21
    assert set(trials.subject.values) == {"=Zoë"}
    np.testing.assert_array_equal(
        trials.cell, design.cell.sel(list=2).values[trials.trial_number.astype(int) - 1]
    )
    error = abs(trials.achieved_soa - trials.soa)
    print(f"SOA error: median {error.median():.1f} ms, largest {error.max():.1f} ms; {late} late")
    assert error.median() <= trials.frame_period.max() / 2 + 0.5
    assert trials.rt.min() > 140
    assert posner.validate(trials, wb.true_densities(odd)).attrs["n_subjects"] == 1


@pytest.mark.slow
def test_the_widget_catches_up_after_a_dead_kernel(lab, page):
    code = """import workbench as wb
study = wb.simulate_study(4, size=(200, 150))
wb.posner.task(wb.posner.design(study, 1, intervals=[400], practice=0, catch=0), study, "sat")"""
    browser.run_code(page, *lab, code, figures=False)
    page.get_by_label("Your code").fill("ann")
    page.get_by_label("List number").fill("1")
    start(page)
    respond(page, 2)
    page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel(), null")
    respond(page, 2)
    page.get_by_text("4 of 4 trials").wait_for()
    browser.run_code(page, *lab, code, figures=False)
    page.get_by_text("Ready.").wait_for()
    page.wait_for_timeout(1500)
    assert len(next((lab[1] / "sat").glob("ann-*.csv")).read_text().splitlines()) == 5


def test_the_page_holds_every_list_and_no_name_can_close_its_script(study, tmp_path):
    odd = study.assign_coords(image=["</script>.png", *study.image.values[1:]])
    design = posner.design(odd, 2)
    posner.write_task(design, odd, tmp_path / "task.html")
    page = (tmp_path / "task.html").read_text("utf-8")
    assert page.count("</script>") == 1
    experiment, _ = json.JSONDecoder().raw_decode(page, page.index('{"id"'))
    assert [trial["cell"] for trial in experiment["lists"][1]] == design.cell[1].values.tolist()
    assert set(experiment["pictures"]) == set(odd.image.values)
