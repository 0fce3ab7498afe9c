import inspect

import pytest

import workbench as wb
from tests import browser

SET_UP = """import workbench as wb
study = wb.simulate_study(40, size=(320, 240))
maps = wb.posner.cell_scores(wb.predict(study, ["itti_koch", "zhai_shah", "spectral_residual"]))
trials = wb.posner.simulate(wb.posner.design(study, repeats=4), maps[0], rt_range=None)
"""


@pytest.fixture(scope="module")
def made():
    variables = {}
    exec(SET_UP, variables)
    return {name: variables[name] for name in ("study", "trials", "maps")}


def test_the_slider_starts_at_the_readers_range(study, settle):
    maps = wb.posner.cell_scores(wb.predict(study, {"truth": wb.true_densities(study)}))
    trials = wb.posner.simulate(wb.posner.design(study, repeats=12), maps[0], rt_range=None)
    board = settle(wb.dashboards.posner(study, trials, maps))
    default = inspect.signature(wb.posner.read_trials).parameters["rt_range"].default
    assert board.range.value == default
    assert board.result.equals(wb.posner.validate(wb.posner.keep_range(trials, default), maps))


@pytest.mark.slow
def test_exclusions_reach_the_analysis(made, settle, check_exports):
    board = wb.dashboards.posner(**made)
    board.range.value = (100, 450)
    assert "too slow" in settle(board).status.value
    assert check_exports(board, **made)["result"].equals(board.result)


@pytest.mark.slow
def test_posner_in_the_browser(lab, page):
    browser.run_code(page, *lab, SET_UP + "wb.dashboards.posner(study, trials, maps)")
    page.wait_for_timeout(1000)
    with browser.changing_picture(page):
        browser.slider(page, "Effect").press("ArrowRight")
    with browser.changing_picture(page):
        page.get_by_label("Method").select_option("probe")
    with browser.changing_picture(page):
        page.locator(".widget-slider", has_text="Keep RT").locator(".widget-readout").fill(
            "100 – 500"
        )
        page.keyboard.press("Enter")
