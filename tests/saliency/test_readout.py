import cv2
import numpy as np
import pytest

import workbench as wb
from tests.saliency.displays import display
from workbench.saliency.readout import fingerprint


@pytest.mark.slow
def test_the_shipped_readout_holds_its_training_images_out(osie, deep):
    readout, image = wb.load_readout(), wb.stimulus(osie, "1002.jpg").values
    recompressed = cv2.imdecode(
        cv2.imencode(".jpg", cv2.resize(image, (400, 300)), [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 1
    )
    assert readout.fold_for(image) == readout.fold_for(recompressed) is not None
    assert readout.fold_for(display("colour")) is None
    some = osie.isel(image=slice(0, 700, 35))
    assert wb.score(some, wb.predict(some, "readout")).log_likelihood.mean() > 2.5


@pytest.mark.slow
def test_a_readout_trains_and_predicts_each_image_held_out(deep, tmp_path):
    study = wb.simulate_study(16, size=(320, 240))
    maps = wb.train_readout(study, folds=2, epochs=40, out=tmp_path / "r.safetensors")
    assert wb.score(study, maps).information_gain.mean() > 1
    again = wb.predict(study.isel(image=[3]), wb.load_readout(tmp_path / "r.safetensors"))
    np.testing.assert_allclose(again[0], maps[3], atol=0.05)


def test_a_fingerprint_survives_resizing_and_tells_pictures_apart(study):
    first, second = (wb.stimulus(study, label).values for label in study.image.values[:2])

    def differing_bits(other):
        return np.bitwise_count(fingerprint(first) ^ fingerprint(other)).sum()

    assert differing_bits(cv2.resize(first, (400, 300))) <= 8 < differing_bits(second)
