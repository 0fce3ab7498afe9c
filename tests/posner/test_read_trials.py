import gzip
import json

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench import posner


@pytest.mark.slow
def test_lupyans_medians(data):
    trials = posner.read_trials(data / "rt/lupyan-shortsoa", rt_range=None)
    result = posner.cueing(trials.isel(trial=trials.cue_type == "visual_arrow")).sel(soa=175)
    np.testing.assert_allclose(
        result.median_rt.sel(validity=["valid", "neutral", "invalid"]),
        [376.2, 406.5, 474.3],
        atol=0.05,
    )
    assert result.n_subjects == 18
    assert result.low > 0


@pytest.mark.slow
def test_theeuwes_medians(data):
    columns, meanings = {"validity": "targetRot", "soa": "postRotDelay"}, {0: "valid", 2: "invalid"}
    trials = posner.read_trials(
        data / "rt/theeuwes2014", columns=columns, validity=meanings, rt_range=None
    )
    medians = posner.cueing(trials).median_rt.sel(validity=["valid", "invalid"])
    np.testing.assert_allclose(medians, [[654.2, 673.4], [645.7, 636.4]], atol=0.05)


def test_a_psychopy_log_in_seconds(data):
    trials = posner.read_trials(data / "rt/psychopy")
    assert (trials.subject[0], float(trials.rt[0])) == ("JWP", pytest.approx(408.103, abs=1e-3))
    assert posner.cueing(trials).cueing_effect.size == 1


def test_exclusions_are_counted_by_reason(tmp_path):
    text = """Image;SOA;Cell;key_resp.rt;key_resp.corr;Phase
a.jpg;0,075;4;0,35;1;practice
a.jpg;0,075;4;0,351;1;main
a.jpg;0,2;-1;;1;main
a.jpg;0,2;3;None;0;main
a.jpg;0,2;3;0,05;1;main
a.jpg;0,2;3;1,4;1;main
a.jpg;0,2;3;0,4;0;main
;;;2,5;;goodbye
"""
    for name in ("01", "1"):
        (tmp_path / f"{name}.csv").write_text(text)
    trials = posner.read_trials(tmp_path)
    assert wb.to_table(trials)[["subject", "soa", "rt"]].values.tolist() == [
        ["01", 75, 351],
        ["1", 75, 351],
    ]
    reasons = [
        "practice",
        "catch",
        "timeout",
        "too_fast",
        "too_slow",
        "wrong_answer",
        "not_a_trial",
    ]
    assert trials.attrs["excluded"] == dict.fromkeys(reasons, 2)


def test_jspsych_json(tmp_path):
    probe = {
        "trial_type": "html-keyboard-response",
        "stimulus": "<p>dot</p>",
        "image": "a.jpg",
        "soa": 200,
        "cell": 2,
    }
    records = [
        {"rt": 5000, "stimulus": "Welcome", "view": [{"a": 1}]},
        probe | {"rt": 320},
        probe | {"rt": None},
    ]
    (tmp_path / "p7.json").write_text(json.dumps(records))
    trials = posner.read_trials(tmp_path / "p7.json")
    assert (trials.subject.item(), trials.rt.item()) == ("p7", 320)
    assert trials.attrs["excluded"] == {"not_a_trial": 1, "timeout": 1}


def test_cells_from_one_are_refused():
    with pytest.raises(ValueError, match="Count from 0"):
        posner.read_trials(pd.DataFrame({"cell": [1, 9], "rt": 300}))


def test_a_packed_log_names_its_subject_like_a_plain_one(tmp_path):
    (tmp_path / "p7.csv.gz").write_bytes(gzip.compress(b"rt,soa\n320,75\n"))
    assert posner.read_trials(tmp_path / "p7.csv.gz").subject.item() == "p7"


def test_a_file_handed_in_twice_and_a_late_probe_are_left_out():
    log = pd.DataFrame({"session": "s", "trial": [1, 2], "soa": 75, "achieved_soa": [83, 117]})
    trials = posner.read_trials([log.assign(rt=300)] * 2)
    assert trials.attrs["excluded"] == {"duplicate": 2, "late_probe": 1}
    assert trials.trial_number.item() == 1
