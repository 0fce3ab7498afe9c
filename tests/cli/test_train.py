"""The training commands, really run on tiny inputs."""

import re
from pathlib import Path

import numpy as np
import pytest

import workbench as wb
from workbench.cli import main
from workbench.io.pixels import read_picture

pytestmark = pytest.mark.slow


def test_train_readout_writes_weights_that_score_can_use(deep, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    wb.save(wb.simulate_study(4, size=(160, 120)), "study.zarr")
    main("train-readout study.zarr --folds 2 --out new/r.safetensors".split())
    held_out = float(re.match(r"(\S+) bit/fixation on held-out", capsys.readouterr().out)[1])
    assert held_out > 0
    assert [path.name for path in Path("new").iterdir()] == ["r.safetensors"]

    main("score study.zarr new/r.safetensors --ceiling none --out scores.zarr".split())
    scored = float(wb.load("scores.zarr").log_likelihood.mean())
    assert scored == pytest.approx(held_out, abs=0.01)


def test_train_following_learns_from_annotations_and_pictures(deep, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pictures").mkdir()
    drawn = wb.following.simulate(2)
    rows = []
    for n in range(drawn.sizes["sample"]):
        read_picture(drawn.stimulus.values[n]).save(f"pictures/{n}.png")
        body_box = [0, 0, 1, 1]
        cells = [f"{n}.png", n, *body_box, *drawn.eye.values[n], *drawn.gaze.values[n, 0]]
        rows.append(",".join(map(str, cells)))
    Path("train.txt").write_text("\n".join(rows))

    main("train-following train.txt --images pictures --setting small --out f.safetensors".split())
    model = wb.following.load_model("f.safetensors")
    assert "train.txt" in model.trained_on
    distance = wb.following.score(drawn, wb.following.predict(drawn, model)).distance
    assert np.isfinite(distance).all()
