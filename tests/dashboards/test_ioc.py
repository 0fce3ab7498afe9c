import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.dashboards.tools import canvas, content, download, point, problems, run_code, words
from tests.plots.paper import assert_is_legible, on_paper

METRICS = ["log_likelihood", "information_gain", "auc", "nss"]


@pytest.fixture(scope="module")
def board(study):
    """Each test sets the controls that it relies on."""
    return wb.dashboards.ioc(study)


@pytest.fixture(scope="module")
def scores(study):
    return wb.ioc_variants(study, metrics=METRICS)


def test_a_tapped_image_survives_a_change_of_variant(board):
    board.set(metric="auc", after="default")
    x, y = content(board, "gains").Points.Images.array(["before", "gain"])[3]
    point(board, "gains", "tap", x, y)
    board.set(after="paper, nested")
    assert content(board, "gains").Points.Marked["image"].tolist() == ["simulated-04"]
    assert canvas(board, "after").title.startswith("simulated-04, paper, nested")


def test_the_table_has_the_intervals_of_summarize_and_compare(board, scores):
    board.set(before="paper, tuned")
    table = pd.read_csv(download(board, "csv")).set_index(["metric", "variant"])
    means = wb.summarize(scores).to_dataframe(["metric", "variant"])
    gains = wb.compare(scores, "paper, tuned").to_dataframe(["metric", "variant"])
    assert len(table) == len(means) == 16
    columns = ["mean", "low", "high"]
    np.testing.assert_allclose(table.loc[means.index, columns], means[columns], rtol=1e-6)
    np.testing.assert_allclose(
        table.loc[gains.index, ["gain", "gain_low", "gain_high", "gain_p_value"]],
        gains[["difference", "low", "high", "p_value"]],
        rtol=1e-6,
    )
    assert set(table["interval"]) == {"95% interval of the mean, over images"}
    assert set(table.loc[gains.index, "gain_interval"]) == set(gains["interval"])
    assert set(table.loc[gains.index, "gain_over"]) == {"paper, tuned"}
    assert table.xs("paper, tuned", level="variant")["gain"].isna().all()


@pytest.mark.parametrize("chart", ["means", "gains"])
def test_a_chart_draws_and_names_its_intervals(board, scores, chart):
    board.set(chart=chart, before="baseline", metric="nss")
    result = wb.summarize(scores) if chart == "means" else wb.compare(scores, "baseline")
    expected = result.sel(metric="nss")
    drawn = pd.concat(points.dframe() for points in content(board, "means").Points)
    np.testing.assert_allclose(drawn[["low", "high"]], expected[["low", "high"]].to_dataarray().T)
    assert result["interval"].item() in words(board)


def test_one_variant_has_means_but_no_gains(study):
    board = wb.dashboards.ioc(study)
    board.set(variants=["default"])
    assert "gain" not in board.table()
    board.set(chart="gains")
    assert "Gains need two variants" in problems(board)


@pytest.mark.slow
def test_two_studies_export_without_a_legend_over_any_label(study, miscalibrated, check_exports):
    board = wb.dashboards.ioc(study, miscalibrated)
    check_exports(board, study_1=study, study_2=miscalibrated)
    assert board.result.sizes["dataset"] == 2
    assert_is_legible(on_paper(board.figure(), 180))


def test_recorded_and_aligned_stand_side_by_side(miscalibrated, aligned):
    board = wb.dashboards.ioc(miscalibrated)
    board.set(variants=["baseline", "default"], align=True)
    table = board.table().query("metric == 'log_likelihood'").set_index("variant")
    assert list(table.index) == ["baseline", "baseline, aligned", "default", "default, aligned"]
    assert table["aligned"].tolist() == ["no", "affine"] * 2
    gain = wb.fit(aligned).log_likelihood - wb.fit(miscalibrated).log_likelihood
    assert table.loc["default, aligned", "gain"] == pytest.approx(float(gain.mean()))
    assert "a ceiling for corrected data" in canvas(board, "means").title
    assert ["aligned" in canvas(board, key).title for key in ("before", "after")] == [False, True]
    pd.testing.assert_frame_equal(run_code(board, study=miscalibrated)["table"], board.table())


def test_a_study_that_cannot_be_aligned_gets_its_scores_back(study):
    board = wb.dashboards.ioc(study.isel(image=[0, 1]))
    board.set(align=True)
    assert words(board).count("Aligning needs three images") == 1
    board.set(align=False)
    assert "aligned" not in board.table()
