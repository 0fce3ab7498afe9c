import numpy as np
import pytest
from scipy.io import savemat

import workbench as wb
from workbench import following
from workbench.following.checkpoints import CheckpointMismatch, check_same_run
from workbench.io.pixels import read_picture
from workbench.runtime import progress


@pytest.mark.slow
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
    with pytest.raises(CheckpointMismatch, match="other data or settings"):
        following.train(following.simulate(9), tmp_path / "a.safetensors", **options)


@pytest.mark.slow
def test_the_full_network_trains_on_gazefollows_layout_and_overfits(deep, tmp_path):
    import torch

    from workbench.following import network, training

    drawn = following.simulate(1)
    (tmp_path / "train/00000000").mkdir(parents=True)
    read_picture(drawn.stimulus.values[0]).save(tmp_path / "train/00000000/00000001.jpg")
    cells = {f"train_{name}": np.empty((1, 2), object) for name in ("path", "eyes", "gaze")}
    for n in range(2):
        cells["train_path"][0, n] = "train/00000000/00000001.jpg"
        cells["train_eyes"][0, n] = drawn.eye.values[n]
        cells["train_gaze"][0, n] = drawn.gaze.values[n, :1]
    savemat(tmp_path / "train_annotations.mat", cells)
    samples = following.read_annotations(tmp_path / "train_annotations.mat")
    following.train(samples, tmp_path / "full.safetensors", epochs=(1, 1, 1))
    full = network.load(tmp_path / "full.safetensors").network.train()

    image, head, eye = network.read_batch(full.setting, samples.stimulus.values, samples.eye.values)
    gaze = torch.tensor(samples.gaze.values[:, 0]).float()
    optimiser = torch.optim.Adam(full.parameters(), 2e-4)
    for _ in range(16):
        direction = full.direction(head, eye)
        direction_loss = training.direction_loss(direction, eye, gaze)
        heatmap_loss = training.heatmap_loss(full.heatmap(image, eye, direction), gaze)
        optimiser.zero_grad()
        (direction_loss + heatmap_loss).backward()
        optimiser.step()
    heatmaps = full.heatmap(image, eye, full.direction(head, eye)).detach().numpy()
    assert heatmaps.shape == (2, 56, 56)
    assert direction_loss < 0.03
    assert following.score(samples, heatmaps).distance.max() < 0.06


def test_only_its_progress_may_set_a_checkpoint_apart():
    wanted = {"seed": 0, "epochs": [1, 1, 1], "done": 0}
    check_same_run(wanted | {"done": 2}, wanted, "a.safetensors")
    for stored in (wanted | {"seed": 1}, {"seed": 0, "done": 0}):
        with pytest.raises(CheckpointMismatch, match=r"^a\.safetensors comes from other data"):
            check_same_run(stored, wanted, "a.safetensors")


@pytest.mark.slow
def test_a_file_that_is_no_checkpoint_is_left_alone(deep, tmp_path):
    out = tmp_path / "a.safetensors"
    out.write_bytes(b"notes")
    with pytest.raises(CheckpointMismatch, match="does not hold weights") as refusal:
        following.train(following.simulate(1), out, setting="small")
    assert str(refusal.value).startswith(str(out))
    assert out.read_bytes() == b"notes"
    with pytest.raises(ValueError, match="is not a readout"):
        wb.load_readout(out)
