import json

import numpy as np
import pytest

from workbench import following


@pytest.mark.slow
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


def test_the_baselines_of_two_annotators_at_a_right_angle():
    samples = following.simulate(1).isel(sample=[0], annotator=[0, 1])
    samples["eye"][:] = [0.5, 0.1]
    samples["gaze"][:] = [[0.5, 0.5], [0.8, 0.1]]
    human = following.baseline(samples, "human")
    assert (human.distance.item(), human.angle.item()) == pytest.approx((0.5, 90))
    centre = following.baseline(samples, "center")
    assert (centre.distance.item(), centre.min_distance.item()) == pytest.approx((0.25, 0))
