import numpy as np
import pandas as pd
import pytest
from PIL import Image

import workbench as wb

SCREEN = {"screen": (1920, 1080)}


@pytest.mark.parametrize(
    ("name", "samples", "fixations", "rate"),
    [
        ("eyelink-eyelinker/mono500.asc.gz", 1834, 12, 500),
        ("eyelink-eyelinker/mono2000.asc.gz", 8976, 13, 2000),
        ("eyelink-eyelinker/bino500.asc.gz", 1745, 19, 500),
        ("eyelink-eyelinker/binoRemote500.asc.gz", 48_224, 725, 500),
        ("pymovements/eyelink_binocular_example.asc", 368, 4, 1000),
        ("pymovements/eyelink_monocular_no_dummy_example.asc", 297, 2, 500),
        ("pymovements/didec_example.txt", 15, 0, 250),
        ("tobii-sdk-i2mc/1.tsv", 651, 0, 300),
        ("tobii-studio-fhpotsdam/Rec 04-All-Data-2stimuli.tsv", 1231, None, 50),
        ("emdat/P63-All-Data.tsv", 8, 0, 60),
        ("gazepoint/User 1_all_gaze.csv", 1165, 48, 61),
        ("pupil-cloud/gaze.csv", 3917, 41, 200),
        ("pupil-core/gaze_positions.csv", 2054, 0, None),
        ("bids/sub-EP10_ses-01_task-dots_run-01_recording-eye1_physio.tsv.gz", 51, 3, 10),
    ],
)
def test_counts_match_the_files(data, name, samples, fixations, rate):
    gaze = wb.read_gaze(data / "vendor" / name, **SCREEN)
    assert len(wb.to_table(gaze)) == samples
    assert fixations in (None, int(gaze.tracker_onset.count()))
    assert rate is None or wb.gaze_quality(gaze).sampling_rate.median() == pytest.approx(
        rate, rel=0.02
    )


@pytest.mark.filterwarnings("ignore:Fixations left out")
@pytest.mark.parametrize(
    ("name", "options", "count", "first"),
    [
        (
            "dataviewer-gazer/FixData_v1_N15.xls",
            {"columns": {"image": "Target"}, "size": (1024, 768)},
            10_916,
            None,
        ),
        ("pymovements/18sat_fixfinal.csv", SCREEN, 112, (59.8, 125.4, 22)),
        ("emdat/P62-Fixation-Data.tsv", {}, None, (550, 453, 550)),
        ("emdat/SMI_Sample_67_Events.txt", SCREEN, 5271, (951.83, 791.4, 241.786)),
        ("eyelink-eyelinker/mono500.asc.gz", {}, 12, (515.1, 396.3, 400)),
        ("gazepoint/User 1_fixations.csv", SCREEN, 48, (0.43988 * 1920, 0.44991 * 1080, 230.07)),
        ("pupil-core/fixations.csv", SCREEN, 36, (0.50060762 * 1920, 0.51071699 * 1080, 202.7645)),
        ("pupil-cloud/fixations.csv", SCREEN, 41, None),
        ("tobii-studio-fhpotsdam/J07.csv", {}, None, (40, 346, 299)),
    ],
)
def test_the_trackers_own_fixations(data, name, options, count, first):
    study = wb.read_fixations(data / "vendor" / name, **options)
    rows = wb.to_table(study)
    assert count in (
        None,
        len(rows) + sum(v for k, v in study.attrs.items() if k.startswith("dropped")),
    )
    assert first is None or tuple(rows.loc[0, ["x", "y", "duration"]]) == pytest.approx(first)


def test_lunds_rate_is_measured_not_believed(data):
    (path,) = data.glob("lund2013/annotated_data/*/img/UH47*MN.mat")
    assert wb.gaze_quality(wb.read_gaze(path)).sampling_rate.item() == pytest.approx(200, abs=0.1)


ASC = """** DATE:
MSG 1 DISPLAY_COORDS 0 0 999 799
MSG 2 TRIALID one
MSG 3 Grüße
START 10 LEFT SAMPLES EVENTS
SAMPLES GAZE LEFT RATE 500.00
MSG 10 -2 !V IMGLOAD CENTER pics\\a b.png 500 400
10\t   .\t   .\t0.0\t...
13\t 510.0\t 420.0\t900.0\t...
EFIX L 13 13 2 510.0 420.0 900
END 14 SAMPLES EVENTS RES 30.0 32.0
MSG 15 !V TRIAL_VAR mood very good
MSG 20 TRIALID two
START 20 LEFT RIGHT SAMPLES EVENTS
SAMPLES GAZE LEFT RIGHT HTARGET RATE 500.00
20\t 500.0\t 400.0\t800.0\t 520.0\t 400.0\t900.0\t.....\t 5000.0\t 4000.0\t 600.0
22\t   .\t   .\t0.0\t 522.0\t 400.0\t900.0\t.....\t 5000.0\t 4000.0\t 600.0
END 23 SAMPLES EVENTS RES 30.0 32.0
MSG 24 !V TRIAL_VAR picture a b.png
START 30 RIGHT SAMPLES EVENTS
SAMPLES GAZE RIGHT RATE 500.00
30\t -5.5\t 100.0\t700.0\t..."""


def test_asc_blocks_with_their_own_layouts(tmp_path):
    (tmp_path / "p1.asc").write_bytes(ASC.replace("\n", "\r\n").encode("latin-1"))
    Image.new("RGB", (200, 100)).save(tmp_path / "a b.png")
    gaze = wb.read_gaze(tmp_path / "p1.asc", stimuli=tmp_path)
    np.testing.assert_array_equal(gaze.x, [[np.nan, 110], [110, 112], [-5.5, np.nan]])
    assert gaze.image.values.tolist() == ["a b.png", "a b.png", ""]
    assert (gaze.subject[0], gaze.var_mood[0], gaze.px_per_degree[2], gaze.tracker_y[0, 0]) == (
        "p1",
        "very good",
        31,
        70,
    )
    assert wb.read_gaze(tmp_path / "p1.asc", eye="right").x[1, 0] == 520


def test_tobii_pro_lab(tmp_path):
    rows = pd.DataFrame(
        {"Recording timestamp [ms]": np.arange(60) * 10, "Sensor": "Eye Tracker"}
    ).assign(
        **{
            "Participant name": "01",
            "Presented Stimulus name": "cat",
            "Gaze point X [DACS px]": 660.5,
            "Gaze point Y [DACS px]": 290.0,
        },
        **{f"Presented Media position {k} [DACS px]": v for k, v in (("X", 560), ("Y", 240))},
        **{
            "Presented Media width [px]": 800,
            "Presented Media height [px]": 600,
            "Original Media width [px]": 400,
            "Original Media height [px]": 300,
        },
        **{
            "Eye movement type": "Fixation",
            "Eye movement type index": 1,
            "Eye movement event duration [ms]": 600,
        },
        **{
            "Fixation point X [DACS px]": 660,
            "Fixation point Y [DACS px]": 290,
            "Validity left": "Valid",
        },
    )
    rows.loc[7, ["Sensor", "Gaze point X [DACS px]"]] = "Mouse", 5
    rows.to_csv(tmp_path / "lab.tsv", sep="\t", decimal=",", index=False)
    gaze = wb.read_gaze(tmp_path / "lab.tsv", screen=(1920, 1080), screen_cm=53, distance_cm=60)
    assert gaze.sizes["sample"] == 59
    assert gaze.px_per_degree.item() == pytest.approx(1920 / 47.66 / 2, rel=1e-3)
    for study, x in (
        (wb.detect_fixations(gaze), 50.25),
        (wb.read_fixations(tmp_path / "lab.tsv"), 50),
    ):
        assert wb.to_table(study)[
            ["image", "subject", "x", "y", "duration", "width"]
        ].values.tolist() == [["cat", "01", pytest.approx(x), pytest.approx(25), 600, 400]]


def test_fractions_are_never_taken_for_pixels():
    table = pd.DataFrame({"time": [0, 4, 8], "x": 0.25, "y": 0.5})
    with pytest.raises(ValueError, match="fractions"):
        wb.read_gaze(table, px_per_degree=40)
    assert wb.read_gaze(table, units="fraction", screen=(800, 600)).x[0, 0] == 200


def test_looking_beside_a_picture_whose_place_is_recorded_is_no_error(data):
    path = data / "vendor/tobii-studio-fhpotsdam/Rec 04-All-Data-2stimuli.tsv"
    with pytest.warns(UserWarning, match="off the image"):
        detected = wb.detect_fixations(wb.read_gaze(path, px_per_degree=35))
    with pytest.warns(UserWarning, match="off the image"):
        trackers = wb.read_fixations(path)
    for study in (detected, trackers):
        assert study.attrs["dropped_off_image"] > study["x"].count() > 0
