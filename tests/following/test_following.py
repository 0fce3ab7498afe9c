import json

import numpy as np
import pytest
from scipy.io import savemat

import workbench as wb
from workbench import following
from workbench.io.pixels import read_picture
from workbench.runtime import progress


def test_fields_are_powers_of_the_cosine():
    fields = following.direction_fields((0.5, 0.5), (3, 0), side=5)
    np.testing.assert_allclose(fields[:, 2, 4], 1)
    np.testing.assert_allclose(fields[:, 0, 4], 0.5 ** (np.array([1, 2, 5]) / 2), rtol=1e-5)
    np.testing.assert_allclose(fields[:, :, :3], 0, atol=1e-5)


def test_baselines_on_gazefollow(data):
    samples = following.read_annotations(data / "gazefollow/test2_annotations.mat")
    assert samples.sizes["sample"] == 4782
    for name, expected in (("center", (0.295, 0.229, 46.9)), ("human", (0.087, 0.037, 10.2))):
        means = following.baseline(samples, name).mean().to_pandas()
        assert (
            round(means.distance, 3),
            round(means.min_distance, 3),
            round(means.angle, 1),
        ) == expected
    assert (
        following.read_annotations(data / "gazefollow/OurData/annotation.json").sizes["sample"]
        == 9481
    )


def test_the_text_release_and_analytic_scores(tmp_path):
    row = "a/1.jpg,1,0,0,1,1,0.5,0.5,{},{},1,2,3,4,{}pascal,x.jpg\n".format
    (tmp_path / "t.txt").write_text(row(0.9, 0.5, "") + row(0.5, 0.9, "") + row(0.1, 0.1, "0,"))
    samples = following.read_annotations(tmp_path / "t.txt")
    assert samples.attrs["dropped_out_of_frame"] == 1
    heatmap = np.zeros((1, 5, 5))
    heatmap[0, 2, 4] = 1
    scores = following.score(samples, heatmap)
    np.testing.assert_allclose(scores.to_dataarray()[:, 0], [0.08**0.5, 0, 45, 0, 0.75], atol=1e-5)
    assert following.error_curve(scores)[28:30].values.tolist() == [0, 1]
    with pytest.raises(ValueError, match="unit square"):
        following.score(samples, [[400, 300]])
    (tmp_path / "t.json").write_text(json.dumps({"path": ["a"]}))
    with pytest.raises(ValueError, match="not laid out"):
        following.read_annotations(tmp_path / "t.json")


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


def test_training_resumes_where_it_stopped(deep, tmp_path):
    samples, options = following.simulate(20), {"setting": "small", "epochs": (1, 1, 2)}

    def interrupt(stage, fraction):
        if stage.startswith("Epoch 4"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.reporting(interrupt):
        following.train(samples, tmp_path / "a.safetensors", **options)
    assert "only 3 epochs" in following.load_model(tmp_path / "a.safetensors").trained_on
    resumed, whole = (
        following.predict(
            samples, following.train(samples, tmp_path / f"{n}.safetensors", **options)
        )
        for n in "ab"
    )
    np.testing.assert_allclose(resumed.heatmap, whole.heatmap, atol=1e-5)
    with pytest.raises(ValueError, match="other data or settings"):
        following.train(following.simulate(9), tmp_path / "a.safetensors", **options)


def test_the_full_network_trains_on_gazefollows_layout_and_overfits(deep, tmp_path):
    import torch

    from workbench.following import network, training

    drawn = following.simulate(1)
    (tmp_path / "train/00000000").mkdir(parents=True)
    read_picture(drawn.stimulus.values[0]).save(tmp_path / "train/00000000/00000001.jpg")
    cells = {name: np.empty((1, 2), object) for name in ("path", "eyes", "gaze")}
    for n in range(2):
        for name, value in zip(
            cells,
            ("train/00000000/00000001.jpg", drawn.eye.values[n], drawn.gaze.values[n, :1]),
            strict=True,
        ):
            cells[name][0, n] = value
    savemat(
        tmp_path / "train_annotations.mat",
        {f"train_{name}": values for name, values in cells.items()},
    )
    samples = following.read_annotations(tmp_path / "train_annotations.mat")
    full = following.train(
        samples, tmp_path / "full.safetensors", epochs=(1, 1, 1)
    )._network.train()

    batch, gaze = (
        network.inputs(full.setting, samples.stimulus.values, samples.eye.values),
        torch.tensor(samples.gaze.values[:, 0]).float(),
    )
    optimiser = torch.optim.Adam(full.parameters(), 2e-4)
    for _ in range(16):
        optimiser.zero_grad()
        sum(losses := training.losses(full, batch, gaze, True)).backward()
        optimiser.step()
    heatmaps = full.heatmap(batch[0], batch[2], full.direction(*batch[1:])).detach().numpy()
    assert heatmaps.shape == (2, 56, 56)
    assert losses[0] < 0.03
    assert following.score(samples, heatmaps).distance.max() < 0.06


def test_the_gaze_lle_adapter_against_a_stand_in(deep, monkeypatch):
    import torch

    class StandIn(torch.nn.Identity):
        def forward(self, given):
            heatmaps = torch.zeros(len(given["images"]), 1, 64, 64)
            for heatmap, ((left, top, right, bottom),) in zip(
                heatmaps, given["bboxes"], strict=True
            ):
                heatmap[0, int(32 * (top + bottom)), int(32 * (left + right))] = 1
            return {"heatmap": list(heatmaps), "inout": None}

    monkeypatch.setattr(
        torch.hub, "load", lambda *_: (StandIn(), lambda picture: torch.zeros(3, 448, 448))
    )
    samples = following.simulate(3)
    np.testing.assert_allclose(
        following.predict(samples, following.GazeLLE()).point, samples.eye, atol=1 / 64
    )
