import numpy as np
import pytest
import xarray as xr
from scipy import stats

import workbench as wb

HALF_WIDTH = stats.t.ppf(0.975, 2) / np.sqrt(3)  # of three values with a standard deviation of 1


def title(figure):
    return figure.opts.get(backend="bokeh").kwargs["title"]


def test_means_are_drawn_with_their_intervals(three_images):
    bars, points = wb.plots.intervals(wb.summarize(three_images))
    assert points["row"].tolist() == ["old", "new"]
    assert points.array(["mean", "place"]).tolist() == [[2, 0], [4, 1]]
    np.testing.assert_allclose(bars["x0"], [2 - HALF_WIDTH, 4 - 2 * HALF_WIDTH])
    np.testing.assert_allclose(bars["x1"], [2 + HALF_WIDTH, 4 + 2 * HALF_WIDTH])


def test_differences_are_drawn_against_zero(three_images):
    figure = wb.plots.intervals(wb.compare(three_images, "old"))
    zero, bars, points = figure
    assert zero["x"].tolist() == [0, 0]
    assert points["mean"].tolist() == [2]
    assert bars["x0"].item() == pytest.approx(2 - HALF_WIDTH)
    assert title(figure).startswith("Gain over old\n")


def test_a_further_dimension_is_told_apart_within_each_row(three_images):
    summary = wb.summarize(three_images)
    both = xr.concat([summary, summary + 10], "dataset").assign_coords(dataset=["near", "far"])
    near, far = wb.plots.intervals(both).Points
    assert (near.label, far.label) == ("near", "far")
    assert far["mean"].tolist() == [12, 14]
    np.testing.assert_allclose([near["place"], far["place"]], [[-0.15, 0.85], [0.15, 1.15]])


def test_a_narrow_chart_wraps_its_title(three_images):
    result = wb.compare(three_images, "old")
    lines = title(wb.plots.intervals(result, size=(200, 100))).splitlines()
    assert max(map(len, lines)) <= 30
    assert " ".join(lines[1:]) == result["interval"].item()
