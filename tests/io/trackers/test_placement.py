import pandas as pd
import pytest

import workbench as wb


def test_fractions_are_never_taken_for_pixels():
    table = pd.DataFrame({"time": [0, 4, 8], "x": 0.25, "y": 0.5})
    with pytest.raises(ValueError, match="fractions"):
        wb.read_gaze(table, px_per_degree=40)
    assert wb.read_gaze(table, units="fraction", screen=(800, 600)).x[0, 0] == 200


def test_looking_beside_a_picture_whose_place_is_recorded_is_no_error(data):
    path = data / "vendor/tobii-studio-fhpotsdam/Rec 04-All-Data-2stimuli.tsv"
    with pytest.warns(UserWarning, match="off the image"):
        detected = wb.detect_fixations(wb.read_gaze(path, px_per_degree=35))
    with pytest.warns(UserWarning, match="off the image"):
        trackers = wb.read_fixations(path)
    for study in (detected, trackers):
        assert study.attrs["dropped_off_image"] > study["x"].count() > 0
