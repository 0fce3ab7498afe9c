import pytest

import workbench as wb
from workbench import following
from workbench.io.pixels import read_picture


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
