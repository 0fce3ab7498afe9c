import numpy as np
import pytest

import workbench as wb
from workbench import following
from workbench.io.pixels import read_picture


@pytest.mark.slow
def test_the_toy_model_works_on_its_own_kind_and_says_what_it_is(deep, study, tmp_path):
    model, samples = following.load_model("toy"), following.simulate(100, seed=2)
    scores = following.score(samples, following.predict(samples, model))
    assert scores.distance.mean() < following.baseline(samples, "center").distance.mean() / 3
    assert scores.attrs["trained_on"] == "simulated scenes"
    maps = following.to_maps(
        study,
        following.predict(following.heads(study, {"simulated-02": [(50, 60), (90, 20)]}), model),
    )
    assert wb.score(study, maps).auc[0] == 0.5
    assert "toy" in maps.attrs["model"]
    assert wb.fit(study, model=maps).log_likelihood.count() == 6
    read_picture(samples.stimulus.values[0]).save(tmp_path / "photo.png")
    with pytest.raises(ValueError, match="knows nothing of photographs"):
        following.predict(
            following.heads(wb.read_stimuli(tmp_path), {"photo.png": [(9, 9)]}), model
        )


def test_any_models_heatmaps_become_points_and_maps(study):
    def looks_top_right(locations, eyes):
        heatmaps = np.zeros((len(eyes), 3, 4), np.float32)
        heatmaps[:, 0, 3] = 7
        return heatmaps, np.tile([1.0, 0.0], (len(eyes), 1))

    looks_top_right.toy = False
    looks_top_right.trained_on = "nothing"
    samples = following.heads(study, {"simulated-02": [(50, 60)] * 40})
    predicted = following.predict(samples, looks_top_right)
    np.testing.assert_allclose(predicted.point, [[7 / 8, 1 / 6]] * 40)
    maps = following.to_maps(study, predicted).values
    assert maps[1, 0, -1] == maps.max() == 40
    assert not maps[0].any()
