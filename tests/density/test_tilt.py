import numpy as np
import pytest

from workbench.density import tilt


@pytest.mark.parametrize("shape", [(150, 200), (37, 50), (5, 300)])
def test_mean_lifts_match_sums_over_the_pixels(shape):
    random = np.random.default_rng(0)
    y, x = np.indices(shape) + 0.5
    model = np.exp(np.sin(x / 15) + np.cos(y / 11)).astype(np.float32)
    model /= model.sum()
    lifted = tilt.lift(model, 0.7)
    np.testing.assert_allclose(lifted, (model * model.size + 1e-3) ** 0.7, rtol=1e-5)

    position = random.uniform(0, shape[::-1], (20, 2))
    terms = tilt.polynomial_terms(lifted, position)
    for place in (-0.5, 0.3):
        narrowest, widest = np.array(tilt.TILT_WIDTHS) * max(shape)
        sigma = narrowest * (widest / narrowest) ** ((place + 1) / 2)
        kernels = [np.exp(-((x - a) ** 2 + (y - b) ** 2) / (2 * sigma**2)) for a, b in position]
        expected = [np.average(lifted, weights=kernel) for kernel in kernels]
        np.testing.assert_allclose(np.polyval(terms.T, place), np.log2(expected), atol=0.05)
