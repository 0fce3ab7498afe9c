import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import workbench as wb


@pytest.mark.parametrize(
    ("name", "images", "fixations", "subjects"),
    [
        ("eyecrowd", 500, 126_348, 16),
        ("nus-scene", 500, 43_894, 12),
        ("figrim", 630, 182_535, 67),
        ("interiors-search", 134, 47_383, 57),
    ],
)
def test_datasets_are_complete(data, name, images, fixations, subjects):
    study = wb.load_dataset(name)
    dropped = sum(count for key, count in study.attrs.items() if key.startswith("dropped"))
    rows = wb.to_table(study)
    assert (study.sizes["image"], len(rows) + dropped, rows.subject.nunique()) == (
        images,
        fixations,
        subjects,
    )


@pytest.mark.parametrize("name", ["figrim", "interiors-search"])
def test_a_forced_start_would_inflate_the_ceiling(data, name):
    default, kept = (wb.fit(wb.load_dataset(name, forced_start=rule)) for rule in (None, "keep"))
    assert (
        float(default.order.min()) == 2
        or (default.order == 1).sum() < 0.02 * (kept.order == 1).sum()
    )
    first = kept.fixation_log_likelihood.where(kept.order == 1).mean()
    assert first > default.log_likelihood.mean()


def test_missed_targets_line_up_with_found_ones(data):
    study = wb.load_dataset("interiors-search", forced_start="keep")
    starts = (
        wb.to_table(study)
        .query("order == 1")
        .groupby(["image", "target_found"])
        .y.median()
        .unstack()
    )
    assert abs((starts[0] - starts[1]).median()) < 15


def test_images_of_very_different_sizes(data):
    fit = wb.fit(wb.load_dataset("nus-scene"))
    ends = fit.isel(image=[int(fit.width.argmin("image")), int(fit.width.argmax("image"))])
    assert ends.width.values.tolist() == [225, 3888]
    assert float(ends.bandwidth[1] / ends.bandwidth[0]) > 8
    np.testing.assert_allclose(wb.densities(ends).sum(("y", "x")), 1, atol=1e-5)
    assert (wb.ioc(ends).auc > 0.7).all()
    assert "30" in fit.attrs["degrees"]


def test_coco_json(tmp_path):
    trial = {
        "name": "001.jpg",
        "task": "cup",
        "bbox": [1, 2, 3, 4],
        "X": [840.5, 100],
        "Y": [525, 200],
    }
    trials = [
        trial | {"subject": 1, "T": [200, 300], "length": 2},
        trial | {"subject": 2, "T": [150]},
    ]
    (tmp_path / "coco.json").write_text(json.dumps(trials))
    rows = wb.to_table(wb.read_fixations(tmp_path / "coco.json"))
    assert rows[["subject", "x", "task", "width"]].values.tolist()[::3] == [
        ["1", 840.5, "cup", 1680],
        ["2", 100, "cup", 1680],
    ]
    np.testing.assert_array_equal(rows.duration, [200, 300, 150, np.nan])
    (tmp_path / "coco.json").write_text('{"a": 1}')
    with pytest.raises(ValueError, match="not a list of trials"):
        wb.read_fixations(tmp_path / "coco.json")


def test_pysaliency_files_round_trip(study, tmp_path):
    wb.write_pysaliency(study, tmp_path)
    back = wb.read_fixations(tmp_path / "fixations.hdf5")
    names = ["x", "y", "subject", "order", "onset", "duration"]
    xr.testing.assert_allclose(
        back[names].drop_vars("stimulus"), study[names].drop_vars("stimulus")
    )
    xr.testing.assert_equal(wb.stimulus(back, "simulated-03"), wb.stimulus(study, "simulated-03"))
    with pytest.raises(ValueError, match="exists"):
        wb.write_pysaliency(study, tmp_path)


def test_pysaliency_reads_ours(pysaliency, study, tmp_path):
    wb.write_pysaliency(study, tmp_path)
    stimuli, fixations = (
        pysaliency.read_hdf5(str(tmp_path / f"{n}.hdf5")) for n in ("stimuli", "fixations")
    )
    rows = wb.to_table(study)
    np.testing.assert_allclose(
        np.c_[fixations.x, fixations.y, fixations.duration * 1000], rows[["x", "y", "duration"]]
    )
    np.testing.assert_array_equal(fixations.n, pd.factorize(rows.image)[0])
    np.testing.assert_array_equal(stimuli.stimuli[1], wb.stimulus(study, "simulated-02"))


@pytest.mark.parametrize("flat", [False, True])
def test_we_read_pysaliencys(pysaliency, tmp_path, flat):
    from PIL import Image

    files = [tmp_path / "pictures" / name for name in ("art/1.png", "fun/1.png")]
    for file, size in zip(files, [(40, 30), (20, 50)], strict=True):
        file.parent.mkdir(parents=True)
        Image.new("RGB", size, "red").save(file)
    trains = pysaliency.FixationTrains.from_fixation_trains(
        xs=[[5, 6, 7], [8, 9]],
        ys=[[15, 16, 17], [18, 19]],
        ts=[[0, 0.25, 0.6], [0, 0.3]],
        ns=[1, 0],
        subjects=[3, 4],
        scanpath_attributes={"task": [7, 8]},
        scanpath_fixation_attributes={"durations": [[0.2, 0.3, 0.1], [0.25, 0.4]]},
        scanpath_attribute_mapping={"durations": "duration"},
    )
    (trains[np.arange(5)] if flat else trains).to_hdf5(str(tmp_path / "fixations.hdf5"))
    pysaliency.FileStimuli(list(map(str, files))).to_hdf5(str(tmp_path / "stimuli.hdf5"))
    study = wb.read_fixations(tmp_path / "fixations.hdf5")
    rows = wb.to_table(study)[["image", "subject", "x", "onset", "duration", "task", "height"]]
    assert rows.values.tolist()[1:3] == [
        ["art/1.png", "4", 9, 300, 400, 8, 30],
        ["fun/1.png", "3", 5, 0, 200, 7, 50],
    ]
    assert wb.stimulus(study, "fun/1.png")[0, 0].values.tolist() == [255, 0, 0]
