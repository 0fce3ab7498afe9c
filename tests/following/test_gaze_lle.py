import numpy as np
import pytest

from workbench import following


@pytest.mark.slow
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
