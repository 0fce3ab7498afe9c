import pytest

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
