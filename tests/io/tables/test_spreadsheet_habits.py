import json

import pytest

import workbench as wb

ROWS = "subject,image,time,x,y,rt\n" + "".join(
    f"{subject},a.png,{2 * n},{100 + n},200,300\n" for subject in ("zoé", "bo") for n in range(5)
)
READERS = [
    lambda path: wb.read_gaze(path, screen=(800, 600)),
    lambda path: wb.read_fixations(path, size=(800, 600)),
    lambda path: wb.posner.read_trials(path),
]


@pytest.mark.parametrize("read", READERS)
def test_a_total_row_is_not_a_subject(read, tmp_path):
    (tmp_path / "t.csv").write_text(ROWS + "Total,,40,520,500,900\n", "utf-8")
    assert set(read(tmp_path / "t.csv")["subject"].values.ravel()) == {"zoé", "bo"}


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("spelling", ["ZOÉ", "zoé."])
def test_one_subject_spelled_twice_is_refused(read, spelling, tmp_path):
    (tmp_path / "t.csv").write_text(ROWS.replace("zoé", spelling, 1), "utf-8")
    with pytest.raises(ValueError, match="differ only in spelling"):
        read(tmp_path / "t.csv")


@pytest.mark.parametrize("read", READERS)
def test_accents_may_be_composed_either_way(read, tmp_path):
    (tmp_path / "t.csv").write_text(ROWS.replace("zoé", "zoe\u0301", 1), "utf-8")
    assert set(read(tmp_path / "t.csv")["subject"].values.ravel()) == {"zoé", "bo"}


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_gazefollow_text_with_any_separator(separator, tmp_path):
    (tmp_path / "t.txt").write_text("a.jpg,1,0,0,1,1,0.5,0.25,0.9,0.1".replace(",", separator))
    assert wb.following.read_annotations(tmp_path / "t.txt")["eye"].values.tolist() == [[0.5, 0.25]]


def test_a_missing_head_is_refused(tmp_path):
    entry = {"path": ["a.jpg"], "boxes": [[None, 2, 3, 4]], "points": [[5, 6]]}
    (tmp_path / "t.json").write_text(json.dumps(entry))
    with pytest.raises(ValueError, match="no head for a"):
        wb.following.read_annotations(tmp_path / "t.json")


def test_validity_flags_may_have_a_decimal_point(tmp_path):
    rows = "0,10,20,1.0\n2,11,21,0.0\n4,12,22,1.0\n"
    (tmp_path / "t.csv").write_text("time,x,y,valid\n" + rows)
    gaze = wb.read_gaze(tmp_path / "t.csv", screen=(800, 600))
    assert gaze["x"].fillna(-1).values.tolist() == [[10, -1, 12]]


def test_trial_flags_may_have_a_decimal_point(tmp_path):
    rows = "300,1.0,1.0,0.0\n310,0.0,1.0,0.0\n320,1.0,0.0,0.0\n330,1.0,1.0,1.0\n"
    (tmp_path / "t.csv").write_text("rt,correct,validity,practice\n" + rows)
    trials = wb.posner.read_trials(tmp_path / "t.csv")
    assert trials["rt"].values.tolist() == [300, 320]
    assert trials["validity"].values.tolist() == ["valid", "invalid"]


def test_an_importance_needs_its_object(tmp_path):
    (tmp_path / "t.csv").write_text("image,object,importance\na,dog,0.5\na,,0.25\n")
    with pytest.raises(ValueError, match="no image or no object"):
        wb.semantic.agreement(tmp_path / "t.csv", tmp_path / "t.csv")
