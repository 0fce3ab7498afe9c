import pytest

import workbench as wb


def test_lunds_rate_is_measured_not_believed(data):
    (path,) = data.glob("lund2013/annotated_data/*/img/UH47*MN.mat")
    assert wb.gaze_quality(wb.read_gaze(path)).sampling_rate.item() == pytest.approx(200, abs=0.1)
