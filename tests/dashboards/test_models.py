import numpy as np
import pytest
import xarray as xr

import workbench as wb
from tests.dashboards.tools import canvas, content, held, problems, run_code, screen, words


def test_a_mapping_of_models_is_ranked_beside_a_built_in(study, fit):
    truth = wb.true_densities(study).compute()
    maps = {"flat": xr.full_like(truth, 1 / truth[0].size), "truth": truth}
    board = wb.dashboards.models(study, maps, ceiling=fit)
    assert board.settings["model"] == "truth"
    assert content(board, "board").Points.I["row"].tolist() == ["truth", "flat"]
    board.set(metric="explained", models=["flat", "truth", "zhai_shah"])
    assert canvas(board, "board").rendered.xaxis.axis_label == "share of the explainable gain"
    expected = wb.score(study, maps | {"zhai_shah": wb.predict(study, "zhai_shah")}, ceiling=fit)
    assert board.result.equals(expected)


def test_a_model_is_never_named_over_anothers_picture(study, fit):
    board = wb.dashboards.models(
        study, wb.predict(study, ["center_bias", "zhai_shah"]), ceiling=fit
    )
    other = ({"center_bias", "zhai_shah"} - {board.settings["model"]}).pop()
    with held(wb, "calibrate") as has_begun:
        board.set(model=other)
        has_begun.wait()
        assert board.state.screen.panels["model"].content is None
    assert canvas(board, "model").title.startswith(other)


@pytest.mark.slow
def test_one_model_needs_no_dimension(study, fit):
    board = wb.dashboards.models(study, wb.predict(study, "center_bias"), ceiling=fit)
    assert list(screen(board).controls["model"].options) == ["center_bias"]
    assert "center_bias explains" in words(board)


@pytest.mark.slow
def test_joined_models_keep_their_own_kinds(study, fit):
    truth = wb.true_densities(study)
    logarithm = np.log(truth).assign_attrs(kind="log_density")
    stacks = [wb.predict(study, {"a": truth}), wb.predict(study, {"b": logarithm})]
    maps = xr.concat(stacks, "model")
    board = wb.dashboards.models(study, maps, ceiling=fit)
    for name in "ab":
        board.set(model=name)
        calibrated = run_code(board, study=study, maps=maps, ceiling=fit)["densities"]
        np.testing.assert_allclose(calibrated, truth, rtol=1e-3)


@pytest.mark.slow
def test_images_are_ranked_by_loss(study, check_exports):
    maps = wb.predict(study, ["center_bias", "zhai_shah"])
    board = wb.dashboards.models(study, maps)
    board.set(model="center_bias")
    scores = check_exports(board, study=study, maps=maps)["scores"]
    assert board.settings["image"] == scores.loss.sel(model="center_bias").to_series().idxmax()


def test_one_observer_gives_no_ceiling(study):
    alone = study.where(study.subject == "sim01")
    board = wb.dashboards.models(alone, wb.predict(alone, "center_bias"))
    assert "no ceiling to compare with" in problems(board)
