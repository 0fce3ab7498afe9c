"""Gaze following's baselines and ablations. Run (deep extra): python -m benchmarks.following"""

import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.report import publish
from workbench import following


def row(name, scores):
    cells = {"Predictor": name}
    for metric, mean in scores.mean().items():
        decimals = 1 if "angle" in metric else 3
        cells[metric] = f"{mean:.{decimals}f}"
    return cells


if __name__ == "__main__":
    real = following.read_annotations(
        Path(os.environ["WORKBENCH_DATA"], "gazefollow/test2_annotations.mat")
    )
    publish(
        "gazefollow",
        [row(name, following.baseline(real, name)) for name in ("random", "center", "human")],
    )

    training, test = following.simulate(3000), following.simulate(500, seed=1)
    predicted = following.predict(test, following.load_model("toy"))
    along = (test.eye + reach * predicted.direction for reach in np.arange(0.2, 0.7, 0.05))
    alone = min(
        (following.score(test, points.clip(0, 1)) for points in along),
        key=lambda s: s.distance.mean(),
    )
    rows = [
        row("the toy model: three scales", following.score(test, predicted)),
        row("its direction alone, at the best fixed distance", alone),
    ]
    ablations = {
        "one scale": {"gammas": [1]},
        "no direction loss": {"direction_loss": False},
        "the scene alone": {"gammas": []},
    }
    for name, options in ablations.items():
        with tempfile.TemporaryDirectory() as folder:
            model = following.train(
                training, Path(folder, "model.safetensors"), setting="small", **options
            )
        rows.append(row(name, following.score(test, following.predict(test, model))))
    publish("following", [*rows, row("center", following.baseline(test, "center"))])
