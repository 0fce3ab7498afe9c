import numpy as np
import pytest
import xarray as xr

import workbench as wb


def test_within_image_intervals_and_paired_comparisons():
    random = np.random.default_rng(0)
    values = random.normal(3, 1, (400, 1)) + random.normal([0, 0.1], 0.1, (400, 2))
    scores = xr.Dataset(
        {
            "log_likelihood": (("image", "variant"), values),
            "n_fixations": ("image", np.arange(400) + 1),
        },
        {"image": np.arange(400).astype(str), "variant": ["a", "b"]},
    )
    for within, deviation in ((None, 1), ("variant", 0.1)):
        summary = wb.summarize(scores, within=within)
        np.testing.assert_allclose(summary.high - summary.low, 2 * 1.96 * deviation / 20, rtol=0.12)
    weighted = wb.summarize(scores, average="fixations")["mean"][0]
    np.testing.assert_allclose(weighted, np.average(values, 0, np.arange(400) + 1))
    comparison = wb.compare(scores, "a").squeeze()
    assert comparison.low < 0.1 < comparison.high < 0.13
    assert comparison.p_value < 0.002
    assert comparison.median_gain == pytest.approx(
        np.median((values[:, 1] - values[:, 0]) / abs(values[:, 0]))
    )
