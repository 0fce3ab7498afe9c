import pytest
import xarray as xr

import workbench as wb
from workbench.dashboards.pages.inputs import checked


def test_one_image_gets_its_dimension_back(study):
    restored = checked(study.sel(image="simulated-02"), "study")
    xr.testing.assert_identical(restored, study.sel(image=["simulated-02"]))


def test_mistakes_name_what_was_expected(study, fit):
    with pytest.raises(ValueError, match=r"split_frames.*no video"):
        wb.dashboards.video(fit)
    with pytest.raises(ValueError, match="read_annotations"):
        wb.dashboards.following(study)
    with pytest.raises(ValueError, match=r"rated objects.*got a str"):
        wb.dashboards.semantic("objects.zarr")
    with pytest.raises(ValueError, match=r"read_maps.*got a list"):
        wb.dashboards.models(study, ["gbvs"])
    with pytest.raises(ValueError, match="no images"):
        wb.dashboards.loso(study.isel(image=[]))
    with pytest.raises(ValueError, match="read_gaze"):
        wb.dashboards.detection(study)
