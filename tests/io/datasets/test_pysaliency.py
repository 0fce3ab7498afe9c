import numpy as np
import pytest

import workbench as wb


@pytest.mark.slow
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
