import numpy as np
from PIL import Image

import workbench as wb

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


def recording_with(tmp_path, messages, **options):
    """One second of samples at 10 Hz, with messages before the samples at these times."""
    lines = ["MSG 0 TRIALID one", "START 0 LEFT SAMPLES"]
    for time in range(0, 1000, 100):
        if time in messages:
            lines.append(f"MSG {time} {messages[time]}")
        lines.append(f"{time}\t50,5\t60\t700")
    (tmp_path / "p1.asc").write_text("\n".join(lines))
    gaze = wb.read_gaze(tmp_path / "p1.asc", **options)
    assert float(gaze.x.mean()) == 50.5
    return list(zip(gaze.label.values, gaze.image.values, gaze.time.values[:, 0], strict=True))


def test_later_messages_start_trials_within_a_recording(tmp_path):
    messages = {100: "!V IMGLOAD FILL a.png", 400: "!V IMGLOAD FILL b.png", 700: "TRIALID two"}
    trials = recording_with(tmp_path, messages)
    assert trials == [("one", "a.png", 0), ("one", "b.png", 400), ("two", "", 700)]


def test_a_picture_appears_at_the_start_message(tmp_path):
    messages = {0: "!V IMGLOAD FILL a.png", 500: "SYNCTIME"}
    trials = recording_with(tmp_path, messages, start_message="SYNCTIME")
    assert trials == [("one", "", 0), ("one", "a.png", 500)]
