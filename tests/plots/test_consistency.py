import numpy as np
import pytest
import xarray as xr

import workbench as wb


def test_each_images_gain_is_drawn_against_its_score_before(three_images):
    figure = wb.plots.per_image_gain(three_images, "new", "old", highlight="b")
    assert figure.Points.Images.array(["before", "gain"]).tolist() == [[2, -1], [4, -2], [6, -3]]
    assert figure.Points.Marked.array(["before", "gain"]).tolist() == [[4, -2]]
    with pytest.raises(ValueError, match="one of 'old', 'new'"):
        wb.plots.per_image_gain(three_images, "old", "newer")


def test_the_observer_curve_is_drawn_over_doublings(study):
    curve = wb.observer_curve(study.isel(image=[0, 1]))
    band, fitted, limit, measured = wb.plots.observers(curve)
    np.testing.assert_allclose(2 ** measured["x"], curve.observers)
    np.testing.assert_array_equal(measured["y"], curve.log_likelihood)
    np.testing.assert_array_equal(fitted["y"], curve.extrapolated)
    np.testing.assert_array_equal([band["low"], band["high"]], [curve.low, curve.high])
    assert limit["y"].tolist() == [float(curve.limit)] * 2


def test_one_videos_scores_are_drawn_over_time():
    frames = {
        "image": ["a/0", "a/1", "b/0", "b/1"],
        "video": ("image", ["a", "a", "b", "b"]),
        "time": ("image", [0.0, 40.0, 0.0, 50.0]),
    }
    scores = xr.Dataset({"nss": ("image", [1.0, 2.0, 3.0, 4.0])}, frames)
    score, cursor = wb.plots.over_time(scores, "b", "nss", now=20)
    assert score.array().tolist() == [[0, 3], [50, 4]]
    assert cursor["x"].tolist() == [20, 20]
    score, cursor = wb.plots.over_time(scores, metric="nss")
    assert score["y"].tolist() == [1, 2]
    assert np.isnan(cursor["x"]).all()
