import json

import numpy as np
import pytest

import workbench as wb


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


def test_coco_numbers_may_be_text(tmp_path):
    trial = {"name": "a.jpg", "subject": 1, "X": ["10.5", "20"], "Y": [30, 40], "T": [200, None]}
    (tmp_path / "t.json").write_text(json.dumps([trial]))
    assert wb.read_fixations(tmp_path / "t.json")["x"].values.ravel().tolist() == [10.5, 20]
