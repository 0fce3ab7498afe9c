import numpy as np
import pytest

import workbench as wb
from workbench import semantic


def test_maps_areas_and_fixation_time(study):
    face = np.zeros((150, 200), bool)
    face[:, :50] = True
    objects = semantic.read_masks(
        study, {label: {"left": face, "rest": ~face} for label in study.image.values}
    )
    area = semantic.mask_area(objects)
    np.testing.assert_allclose(area.importance, [[0.25, 0.75]] * 6)
    ramp = semantic.from_maps(
        objects, wb.predict(study, lambda image: -np.indices(image.shape[:2])[1]), "mean"
    )
    np.testing.assert_allclose(ramp.importance, [[-24.5, -124.5]] * 6)
    times = semantic.fixation_time(study, {"ramp": ramp, "area": area})["mean"]
    assert times[0] == pytest.approx(float(study.duration.where(study.x < 50).sum()) / 42)
    assert times.sum() == pytest.approx(float(study.duration.sum()) / 42)
