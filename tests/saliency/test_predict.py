import sys
import types

import cv2
import numpy as np
import pytest
from PIL import Image

import workbench as wb
from workbench.saliency.predict import CLASSIC

TARGET = (560, 220)


def display(feature):
    """Bars on grey, one of which differs in the feature."""
    picture = np.full((600, 800, 3), 110, np.uint8)
    for x in range(80, 800, 80):
        for y in range(60, 600, 80):
            odd = (x, y) == TARGET
            colour = {
                "colour": [(0, 170, 0), (230, 0, 0)],
                "rare colour": [(140,) * 3, (230, 0, 0)],
                "intensity": [(140,) * 3, (255,) * 3],
            }.get(feature, [(255,) * 3] * 2)[odd]
            dx, dy = (24, 0) if odd and feature == "orientation" else (0, 24)
            cv2.line(picture, (x - dx, y - dy), (x + dx, y + dy), colour, 12)
    return picture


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


def test_the_shipped_readout_holds_its_training_images_out(osie, deep):
    readout, image = wb.load_readout(), wb.stimulus(osie, "1002.jpg").values
    recompressed = cv2.imdecode(
        cv2.imencode(".jpg", cv2.resize(image, (400, 300)), [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 1
    )
    assert readout.fold_for(image) == readout.fold_for(recompressed) is not None
    assert readout.fold_for(display("colour")) is None
    some = osie.isel(image=slice(0, 700, 35))
    assert wb.score(some, wb.predict(some, "readout")).log_likelihood.mean() > 2.5


def test_a_readout_trains_and_predicts_each_image_held_out(deep, tmp_path):
    study = wb.simulate_study(16, size=(320, 240))
    maps = wb.train_readout(study, folds=2, epochs=40, out=tmp_path / "r.safetensors")
    assert wb.score(study, maps).information_gain.mean() > 1
    again = wb.predict(study.isel(image=[3]), wb.load_readout(tmp_path / "r.safetensors"))
    np.testing.assert_allclose(again[0], maps[3], atol=0.05)


@pytest.mark.parametrize(
    ("version", "expected"),
    [("IIE", ((1, 3, 75, 100), {})), ("MSDB", ((1, 3, 150, 200), {"pixel_per_dva": 70}))],
)
def test_the_deepgaze_adapter_against_a_stand_in(deep, study, monkeypatch, version, expected):
    import torch

    calls = []

    class StandIn(torch.nn.Identity):
        def forward(self, image, bias, **options):
            calls.append((image.shape, options))
            assert image.max() > 1
            return bias[:, None]

    module = types.ModuleType("deepgaze_pytorch")
    module.DeepGazeIIE = module.DeepGazeMSDB = StandIn
    module.__spec__ = sys.__spec__
    monkeypatch.setitem(sys.modules, "deepgaze_pytorch", module)
    maps = wb.predict(study, wb.DeepGaze(version, px_per_degree=70))
    assert np.exp(maps[0].values).sum() == pytest.approx(1, abs=1e-4)
    assert calls == [expected]
