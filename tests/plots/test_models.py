import numpy as np
import pytest
import xarray as xr

import workbench as wb


@pytest.mark.parametrize(
    ("metric", "order"), [("nss", ["new", "old"]), ("kl", ["old", "new"]), ("loss", ["old", "new"])]
)
def test_the_best_model_comes_first(three_images, metric, order):
    scores = three_images.rename(variant="model", log_likelihood=metric)
    points = wb.plots.leaderboard(scores, metric).Points.I
    expected = wb.summarize(scores).sel(metric=metric, model=order)
    assert points["row"].tolist() == order
    for name in ("mean", "low", "high"):
        np.testing.assert_array_equal(points[name], expected[name])


def test_the_ceiling_is_a_line_at_its_mean_gain(three_images):
    scores = three_images.rename(variant="model", log_likelihood="information_gain")
    figure = wb.plots.leaderboard(scores.assign(ceiling_gain=("image", [4.0, 5.0, 9.0])))
    assert figure.Curve.I["x"].tolist() == [6, 6]
    title = figure.opts.get(backend="bokeh").kwargs["title"]
    assert title.splitlines()[1] == "95% interval of the mean, over images"


def test_gains_lie_at_their_ticks_and_losses_are_red(study):
    values = np.zeros((1, 150, 200))
    values[0, 0, :5] = np.array([-1000, -10, 0, 10, 1000]) / (150 * 200)
    gains = xr.DataArray(values, {"image": ["simulated-02"]}, ("image", "y", "x"))
    shading = wb.plots.pixel_gain(study, gains, "simulated-02").Image.Shading
    options = shading.opts.get(backend="bokeh").kwargs
    ticks = [position for position, _ in options["cticks"]]
    assert [text for _, text in options["cticks"]] == ["-100", "-10", "0", "10", "100"]
    np.testing.assert_allclose(shading.dimension_values(2, flat=False)[0, :5], ticks, atol=1)
    red, _, blue, _ = bytes.fromhex(options["cmap"][0][1:])
    assert red > blue
    with pytest.raises(ValueError, match="Pick one model"):
        wb.plots.pixel_gain(study, gains.expand_dims(model=2, axis=1), "simulated-02")
