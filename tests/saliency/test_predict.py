import contextlib
import threading

import dask
import numpy as np
import pytest
from PIL import Image

import workbench as wb
from tests.saliency.displays import TARGET, display
from workbench.saliency.predict import CLASSIC


@pytest.mark.parametrize(
    ("model", "feature"),
    [
        (model, feature)
        for model in CLASSIC
        for feature in ("intensity", "colour")
        if (model, feature) != ("spectral_residual", "colour")
    ]
    + [(model, "orientation") for model in ("itti_koch", "gbvs")],
)
def test_a_model_finds_what_pops_out(model, feature, tmp_path):
    # SUN knows what is rare in nature, not in this picture, so its distractors are grey.
    Image.fromarray(
        display("rare colour" if model.startswith("sun") and feature == "colour" else feature)
    ).save(tmp_path / "a.png")
    saliency = wb.predict(wb.read_stimuli(tmp_path), model)[0].values
    row, column = np.unravel_index(saliency.argmax(), saliency.shape)
    assert np.hypot(column - TARGET[0], row - TARGET[1]) < 40


@pytest.mark.parametrize("size", [(1, 1), (7, 300), (64, 48)])
def test_blank_and_tiny_pictures_give_flat_maps(size, tmp_path):
    Image.new("RGB", size, "grey").save(tmp_path / "a.png")
    maps = wb.predict(wb.read_stimuli(tmp_path), list(CLASSIC)).values
    assert np.ptp(maps, axis=(1, 2, 3)).max() < 0.01


def test_mistakes_are_explained(study):
    for model, message in (("itti", "'itti_koch'"), (3, "a function"), ([len, len], "same name")):
        with pytest.raises(ValueError, match=message):
            wb.predict(study, model)
    with pytest.raises(ValueError, match="2-D"):
        wb.predict(study, lambda image: image).compute()
    with pytest.raises(ValueError, match="no pictures"):
        wb.predict(study.drop_vars("stimulus"), "gbvs")


def test_a_function_with_a_built_ins_name_still_runs_on_one_thread_at_a_time(study):
    two_at_once = threading.Barrier(2, timeout=0.2)
    overlaps = []

    def gbvs(image):
        with contextlib.suppress(threading.BrokenBarrierError):
            overlaps.append(two_at_once.wait())
        return image[..., 0]

    with dask.config.set(scheduler="threads", num_workers=2):
        wb.predict(study, gbvs).compute()
    assert overlaps == []
