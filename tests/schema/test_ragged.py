"""Gaze with one long trial is padded on demand, and gives what it gives when padded whole."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr

import workbench as wb
from workbench.schema import ragged


def with_one_long_trial(short_trials, long_samples):
    """At 250 Hz, with a saccade every 60 samples. Each trial's last samples are lost."""
    rng = np.random.default_rng(0)
    lengths = np.array([120] * short_trials + [long_samples])
    count = lengths.sum()
    position = rng.uniform(100, 500, (count // 60 + 1, 2)).repeat(60, axis=0)[:count]
    position += rng.normal(0, 0.5, position.shape)
    position[np.cumsum(lengths) - 1] = np.nan
    position[-long_samples // 2 :] = np.nan
    trial = np.arange(len(lengths)).repeat(lengths)
    table = pd.DataFrame(position, columns=["x", "y"]).assign(
        time=4 * np.arange(count), pupil=3.0, trial=trial, image=trial
    )
    return wb.read_gaze(table, size=(800, 600), px_per_degree=30)


@pytest.fixture(scope="module")
def gaze():
    gaze = with_one_long_trial(30, 9000)
    assert gaze["x"].chunks
    return gaze


EDITS = {
    "as read": lambda gaze: gaze,
    "selected": lambda gaze: gaze.isel(trial=[30, 2, 5]),
    "shifted": lambda gaze: gaze.assign(x=gaze["x"] + 5),
    "with a gap": lambda gaze: gaze.assign(time=gaze["time"].where(gaze["sample"] // 10 != 3)),
}
ANALYSES = [
    wb.gaze_quality,
    wb.detect_fixations,
    wb.detect_events,
    wb.label_samples,
    lambda gaze: wb.exclude(gaze, max_loss=0.3),
]


@pytest.mark.parametrize("edit", EDITS)
def test_results_are_those_of_gaze_that_is_padded_whole(gaze, edit):
    edited = EDITS[edit](gaze)
    whole = edited.compute()
    for analyse in ANALYSES:
        xr.testing.assert_identical(analyse(edited), analyse(whole))
    cells = whole.drop_dims("event").to_dataframe(["trial", "sample"]).reset_index()
    table = wb.to_table(edited)
    pd.testing.assert_frame_equal(
        table, cells.dropna(subset="time", ignore_index=True)[table.columns]
    )


@pytest.mark.parametrize("edit", EDITS)
def test_a_store_keeps_the_samples_alone_and_loses_nothing(gaze, edit, tmp_path):
    labelled = wb.label_samples(EDITS[edit](gaze))
    for name, data in {"gaze": labelled, "events": wb.detect_events(labelled)}.items():
        wb.save(data, tmp_path / name)
        xr.testing.assert_identical(wb.load(tmp_path / name), data)
    assert zarr.open_group(tmp_path / "gaze")["x"].size <= 30 * 120 + 9000


def test_text_is_padded_with_blanks():
    rows = [np.array(["a"] * length, object) for length in [1] * 299 + [1000]]
    variable = xr.Variable(("trial", "event"), ragged.pad_trials(rows))
    assert variable.chunks
    assert variable.values[0, :2].tolist() == ["a", ""]
    assert [len(row) for row in ragged.trial_rows(variable[-2:])] == [1, 1000]


def test_memory_follows_the_samples(gaze):
    for analyse in ANALYSES:  # which loads the compiled code
        analyse(gaze)
    tracemalloc.start()
    longer = with_one_long_trial(100, 60_000)
    for analyse in (*ANALYSES, wb.to_table):
        analyse(longer)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < longer["x"].nbytes / 2  # of just one variable, were it padded


def test_a_store_leaves_out_the_padding_along_any_slots(tmp_path):
    rows = [np.ones(length) for length in [1] * 299 + [1000]]
    listed = xr.Dataset({"listed_onset": (("trial", "movement"), ragged.pad_trials(rows))})
    wb.save(listed, tmp_path / "listed")
    assert zarr.open_group(tmp_path / "listed")["listed_onset"].size == 1299
    assert wb.load(tmp_path / "listed").equals(listed)
