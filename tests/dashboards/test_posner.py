import inspect

import numpy as np
import pytest

import workbench as wb
from tests.dashboards.tools import content, held, problems, run_code, words


def test_the_slider_starts_at_the_readers_range(study):
    maps = wb.posner.cell_scores(wb.predict(study, {"truth": wb.true_densities(study)}))
    trials = wb.posner.simulate(wb.posner.design(study, repeats=12), maps[0], rt_range=None)
    board = wb.dashboards.posner(study, trials, maps)
    default = inspect.signature(wb.posner.read_trials).parameters["rt_range"].default
    assert board.settings["rt_range"] == default
    assert board.result.equals(wb.posner.validate(wb.posner.keep_range(trials, default), maps))


@pytest.fixture(scope="module")
def small(study):
    """Six simulated students, of whom sim03 presses at random, and on every catch trial."""
    maps = wb.posner.cell_scores(wb.predict(study, {"<b>truth": wb.true_densities(study)}))
    rows = wb.to_table(wb.posner.design(study, 6, repeats=30))
    rows["subject"] = rows.pop("list").map("sim{:02d}".format)
    saliency = maps[0, 0].to_pandas().stack().reindex(zip(rows.image, rows.cell, strict=True))
    random = np.random.default_rng(0)
    rows["rt"] = 400 - 30 * saliency.to_numpy() + random.normal(0, 20, len(rows))
    careless = rows.subject == "sim03"
    rows.loc[careless, "rt"] = random.uniform(1, 1500, careless.sum())
    trials = wb.posner.read_trials(rows.assign(simulated=True), rt_range=None)
    return {"study": study, "trials": trials, "maps": maps}


def test_a_careless_student_is_left_out_in_plain_view_until_the_tick_goes(small):
    board = wb.dashboards.posner(**small)
    assert "The model <b>truth predicts reaction time" in words(board)
    assert board.result.attrs["n_subjects"] == 5
    assert "sim03, left out" in words(board)
    assert "cuts no trial" in words(board)
    ran = run_code(board, **small)
    assert ran["result"].identical(board.result)
    assert ran["power"].answer.item() in words(board)
    board.set(shown="tables")
    assert "left out: 100% catch errors" in words(board)

    board.set(rules=False)
    assert board.result.attrs["n_subjects"] == 6
    assert "sim03, kept all the same" in words(board)
    rt = small["trials"].rt.values
    assert f"cuts {np.mean((rt < 100) | (rt > 1000)):.1%}" in words(board)


def test_a_verdict_and_a_ranking_do_not_outlast_their_trials(small):
    board = wb.dashboards.posner(**small)
    fourth_fastest = np.sort(board.results["kept"].rt)[3]
    board.set(shown="tables", rt_range=(1990, 2000))
    assert problems(board)
    assert "predicts" not in words(board)
    assert "RT variance" not in words(board)
    with pytest.raises(ValueError, match="no table"):
        board.table()

    board.set(rt_range=(100, int(fourth_fastest) + 1))
    assert "No model could be tested" in words(board)
    assert "no test" in words(board)
    board.set(rt_range=(100, 1000))
    assert content(board, "ranking")["Verdict"].tolist() == ["best"]


def test_the_verdict_shows_before_the_power_is_ready(small):
    with held(wb.posner, "power") as has_begun:
        board = wb.dashboards.posner(**small)
        has_begun.wait()
        board.set(effect=15)
        assert "predicts" in board.state.screen.panels["verdict"].content
        assert board.state.screen.panels["power"].is_waiting
    assert "at 15 ms per SD" in words(board)


def test_a_log_without_catch_trials_is_judged_by_the_other_rules(small):
    rows = wb.to_table(small["trials"])[["subject", "image", "soa", "cell", "rt"]]
    trials = wb.posner.read_trials(rows, rt_range=None)
    board = wb.dashboards.posner(**small | {"trials": trials})
    assert "catch errors" not in words(board)
    assert board.result.attrs["n_subjects"] == 6


@pytest.mark.slow
def test_exclusions_and_a_built_in_model_reach_the_analysis(small, check_exports):
    board = wb.dashboards.posner(**small)
    board.set(rt_range=(100, 450), models=["<b>truth", "zhai_shah"])
    assert "too slow" in words(board)
    assert check_exports(board, **small)["result"].equals(board.result)
    assert board.result["model"].values.tolist() == ["<b>truth", "zhai_shah"]
