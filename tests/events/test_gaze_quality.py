import numpy as np
import pytest

import workbench as wb
from tests.events.material import three_looks


def test_precision_is_the_noise_that_was_added():
    table = three_looks(500)
    table[["x", "y"]] += np.random.default_rng(0).normal(0, 2, (750, 2))
    quality = wb.gaze_quality(wb.read_gaze(table, px_per_degree=40))
    assert (quality.precision_rms.item(), quality.precision_sd.item()) == pytest.approx(
        (0.1, 0.0707), rel=0.15
    )
