import pandas as pd
import pytest

from workbench import posner


@pytest.mark.parametrize(("program", "top"), [("psychopy", 50), ("opensesame", -50)])
def test_conditions_files_come_back_as_logs(study, tmp_path, program, top):
    posner.write_conditions(
        posner.design(study, 2, grid=(3, 2), repeats=3), study, tmp_path, program=program
    )
    rows = pd.read_csv(tmp_path / "list-02.csv")
    assert rows.query("cell == 1")[["probe_x", "probe_y"]].values[0].tolist() == [50, top]
    assert all((tmp_path / name).exists() for name in rows.image_file)
    trials = posner.read_trials(rows.assign(response_time=300, subject_nr=2))
    assert (trials.sizes["trial"], trials.attrs["grid"]) == (18, [3, 2])


def test_pictures_named_alike_but_for_case_get_files_of_their_own(study, tmp_path):
    study = study.assign_coords(image=["a", "A", "con", "b c", "d", "e"])
    (tmp_path / ".DS_Store").touch()
    posner.write_conditions(posner.design(study, 2, grid=(3, 2), repeats=3), study, tmp_path)
    names = {path.name.lower() for path in (tmp_path / "images").iterdir()}
    assert names == {"a.png", "a_2.png", "con_2.png", "b%20c.png", "d.png", "e.png"}
