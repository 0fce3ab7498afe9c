import gzip

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import workbench as wb

CLEAN = """image,subject,x,y,duration,group
007,01,10.5,20.25,200,NA
007,1,300.5,100,180.5,b
007,NA,55,66,1200,b
Café.png,Zoë,70.125,80,90,a
"""


def read(tmp_path, content, name="t.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return wb.read_fixations(tmp_path / name, **{"size": (400, 300)} | options)


def table(x, y, **more):
    return pd.DataFrame({"image": "a", "subject": np.arange(len(x)), "x": x, "y": y} | more)


def test_labels_stay_the_text_they_were(tmp_path):
    rows = wb.to_table(read(tmp_path, CLEAN))
    assert rows[["image", "subject", "group"]].values.tolist() == [
        ["007", "01", "NA"],
        ["007", "1", "b"],
        ["007", "NA", "b"],
        ["Café.png", "Zoë", "a"],
    ]
    assert rows.x.tolist() == [10.5, 300.5, 55, 70.125]


EUROPEAN = CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25").replace(".125", ",125")
SAVED_AS = {
    "semicolons and decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padded cells": CLEAN.replace(",", " , "),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title rows": 'My "study\nimage and subject, by date\n\n' + CLEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators on rows": CLEAN.replace("\n", ",\n").replace("group,", "group"),
    "other spellings": CLEAN.replace(
        "image,subject,x,y,duration", "Stimulus,PARTICIPANT ID,Fix X (px),fix_y,Dur [ms]"
    ),
    "footer": CLEAN + "Exported by hand\n",
    "repeated header": CLEAN.replace("Café", CLEAN.splitlines()[0] + "\nCafé"),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_files_as_people_save_them(tmp_path, content):
    xr.testing.assert_equal(read(tmp_path, content), read(tmp_path, CLEAN))


def test_other_containers(tmp_path):
    clean = read(tmp_path, CLEAN)
    xr.testing.assert_equal(read(tmp_path, CLEAN.replace(",", "\t"), "t.xls"), clean)
    xr.testing.assert_equal(read(tmp_path, gzip.compress(CLEAN.encode()), "t.csv.gz"), clean)
    xr.testing.assert_equal(read(tmp_path, CLEAN.encode("utf-16"), encoding="utf-16"), clean)
    rows = wb.to_table(clean)
    rows.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    for source in (tmp_path / "t.xlsx", rows, rows.set_index("image"), [rows[:2], rows[2:]]):
        xr.testing.assert_equal(wb.read_fixations(source), clean)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("image,subject,x,y\n", "no fixations"),
        ("image,who,x\na,b,1", "no column looks like subject; no column looks like y"),
        ("image,subject,fix_x,gaze_x,y\na,b,5,6,7", "x could be 'fix_x' or 'gaze_x'"),
        ("image,subject,x,x,y\na,b,5,6,7", "two columns called 'x'"),
        (CLEAN.replace("55", "5o"), "'5o' in row 4 of the column 'x'"),
        (CLEAN.replace("10.5", "10,5"), "Row 2 .* more cells"),
        (CLEAN.replace("007,1,", ",1,"), "Row 3 has a position but no image"),
        (CLEAN.replace("55", '"55'), "stray quote"),
        ("image;subject;x;y\na;b;1,234;20\na;c;30;20", "decimal comma or a thousands"),
        ("image,subject,x_deg,y_deg\na,b,5,6", "in degrees"),
        (CLEAN.encode("cp1252"), "not utf-8 text"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content)


def test_columns_can_be_named(tmp_path):
    odd = CLEAN.replace("subject", "Who")
    for columns in ({"subject": "who"}, {"Who": "subject"}):
        xr.testing.assert_equal(read(tmp_path, odd, columns=columns), read(tmp_path, CLEAN))


def test_unusable_fixations_are_left_out_and_counted():
    x = [0, 399.9, 5, 5, 5, -1, 400, 5, 5, np.nan, np.inf]
    y = [0, 299.9, 5, 6, 7, 5, 5, -0.1, 300, 5, 5]
    with pytest.warns(UserWarning, match="2 without a position, 4 off the image"):
        study = wb.read_fixations(table(x, y), size=(400, 300))
    assert study.x.values.tolist() == [x[:5]]
    assert (study.attrs["dropped_missing"], study.attrs["dropped_off_image"]) == (2, 4)


def test_an_image_whose_fixations_all_went_stays():
    with pytest.warns(UserWarning):
        study = wb.read_fixations(
            table([5, 6, np.nan], [5, 6, 7], image=["a", "a", "b"]), size=(50, 50)
        )
    assert study.x.count("fixation").values.tolist() == [2, 0]


@pytest.mark.parametrize(
    ("x", "y", "options", "refusal"),
    [
        (0.25, 0.2, {"units": "fraction"}, "units='fraction'"),
        (0.25, 0.8, {"units": "fraction", "y_axis": "up"}, "units='fraction'"),
        (-100, -90, {"origin": "center"}, "origin='center'"),
        (-100, 90, {"origin": "center", "y_axis": "up"}, "off the image"),
        (860, 450, {"screen": (1920, 1080)}, "screen="),
    ],
)
def test_other_frames_are_converted_on_request_only(x, y, options, refusal):
    study = wb.read_fixations(table([x], [y]), size=(400, 300), **options)
    assert (float(study.x[0, 0]), float(study.y[0, 0])) == pytest.approx((100, 60))
    with pytest.raises(ValueError, match=refusal):
        wb.read_fixations(table([x], [y]), size=(400, 300))


def test_seconds_become_milliseconds():
    stated = table([5, 6], [5, 6], **{"duration (s)": [0.2, 0.3], "onset": [1, 2]})
    assert wb.read_fixations(stated, size=(50, 50)).onset.values.tolist() == [[1000, 2000]]
    with pytest.warns(UserWarning, match="seconds") as caught:
        study = wb.read_fixations(table([5, 6], [5, 6], duration=[0.2, 0.3]), size=(50, 50))
    assert caught[0].filename == __file__
    assert study.duration.values.tolist() == [[200, 300]]


@pytest.mark.parametrize(("scatter", "images"), [(0, 1), (0, 6), (3, 6)])
def test_a_forced_start_is_dropped(study, scatter, images):
    rows = wb.to_table(study.isel(image=slice(images)))
    start = rows[rows.order == 1].assign(order=0, onset=-200)
    start[["x", "y"]] = np.random.default_rng(0).normal((100, 75), scatter, (len(start), 2))
    both = pd.concat([rows, start]).sample(frac=1, random_state=0)
    with pytest.warns(UserWarning, match=f"{len(start)} at a forced start"):
        cleaned = wb.read_fixations(both)
    xr.testing.assert_equal(cleaned.x, wb.read_fixations(rows).x)
    assert wb.read_fixations(both, forced_start="keep").x.count() == len(both)


@pytest.mark.slow
def test_natural_first_fixations_are_kept(osie):
    rows = wb.to_table(osie)
    for images in (1, 2, 3, 10):
        for first in range(0, 300, 10):
            part = rows[rows.image.isin(osie.image.values[first : first + images])]
            assert wb.read_fixations(part).attrs["dropped_forced_start"] == 0


def test_repeated_viewings_are_separate_trials():
    rows = table([5, 6, 7, 8], [5, 6, 7, 8], subject="s", order=[1, 2, 1, 2])
    assert wb.read_fixations(rows, size=(50, 50)).trial.values.tolist() == [[1, 1, 2, 2]]


def test_where_filters_fixations_and_sel_images(study):
    early = study.where(study.order <= 2).sel(image=["simulated-03"])
    assert len(wb.to_table(early)) == 14
    assert early.width.dims == ("image",)


@pytest.mark.parametrize("size", [None, (0, 5), (10**6, 5), "800x600", (80.5, 60)])
def test_a_missing_or_impossible_size_is_refused(size):
    with pytest.raises(ValueError, match="size"):
        wb.read_fixations(table([5], [5]), size=size)


def test_formulas_stay_text_in_a_spreadsheet_and_come_back(tmp_path):
    study = wb.read_fixations(
        table([5, 6], [5, 6], image="=1+1", subject=["@a", "-b"]), size=(50, 50)
    )
    wb.write_table(wb.to_table(study), tmp_path / "t.csv")
    assert pd.read_csv(tmp_path / "t.csv")[["image", "subject"]].values[0].tolist() == [
        "'=1+1",
        "'-b",
    ]
    xr.testing.assert_equal(wb.read_fixations(tmp_path / "t.csv"), study)
