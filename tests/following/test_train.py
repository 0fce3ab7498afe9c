import numpy as np
import pytest
from scipy.io import savemat

from workbench import following
from workbench.io.pixels import read_picture
from workbench.runtime import progress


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
