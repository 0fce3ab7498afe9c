import cv2
import numpy as np
import pandas as pd
import pytest

import workbench as wb


def test_frames_get_the_fixation_under_way(tmp_path):
    writer = cv2.VideoWriter(tmp_path / "clip.avi", cv2.VideoWriter.fourcc(*"MJPG"), 10, (64, 48))
    for frame in range(6):
        writer.write(np.full((48, 64, 3), (0, 0, 40 * frame), np.uint8))
    writer.release()
    rows = pd.DataFrame({"x": [10, 20, 30], "onset": [0, 140, 460], "duration": [200, 220, 900]})
    clips = wb.read_fixations(rows.assign(image="clip", subject="a", y=5), size=(64, 48))
    frames = wb.split_frames(clips, videos=tmp_path)
    np.testing.assert_array_equal(frames.x[:, 0], [10, 20, 20, 20, np.nan, 30])
    assert frames.time.values.tolist() == [0, 100, 200, 300, 400, 500]
    np.testing.assert_allclose(wb.stimulus(frames, "clip/0004")[0, 0], [160, 0, 0], atol=4)
    with pytest.raises(ValueError, match="frame rate"):
        wb.split_frames(clips)
    with pytest.raises(ValueError, match="each clip's start"):
        wb.split_frames(clips.assign(onset=clips.onset + 1e9), fps=25)


@pytest.fixture(scope="module")
def frames():
    clips = wb.simulate_study(3, 6, 8, size=(200, 150))
    return wb.split_frames(clips, fps=5)


@pytest.mark.parametrize(
    ("parameters", "distinct"), [("global", 1), ("per_clip", 3), ("hierarchical", 3)]
)
def test_parameters_per_dataset_or_clip(frames, parameters, distinct):
    assert wb.fit(frames, parameters=parameters).bandwidth.to_series().nunique() == distinct


def test_a_clips_fold_knows_nothing_of_its_subject(frames):
    moved = frames.assign(
        x=frames.x.where((frames.subject != "sim02") | (frames.video != "simulated-01"), 7)
    )
    before, after = (wb.fit(study).isel(image=0).compute() for study in (frames, moved))
    assert before.fold_bandwidth.sel(fold="sim02") == after.fold_bandwidth.sel(fold="sim02")
    assert before.bandwidth != after.bandwidth


@pytest.mark.slow
def test_hevc_video(data):
    study = wb.load_dataset("hevc-video")
    assert study.sizes["image"] == 13_020
    clips = study.sel(image=study.video.isin(["Johnny", "BasketballPass"]))
    per_clip, per_frame = (
        wb.fit(clips, parameters=p).log_likelihood.mean() for p in ("per_clip", "per_image")
    )
    assert per_clip > per_frame > 2
    # Nested refits skip frames. With all of them, these clips score 3.2656.
    assert float(per_clip) == pytest.approx(3.2656, abs=0.002)
    assert wb.stimulus(study, "Johnny/0599").shape == (720, 1280, 3)
