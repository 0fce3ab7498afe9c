"""Grouping and sorting by runs, against pandas and NumPy."""

import numpy as np
import pandas as pd
import pytest

from workbench.io import runs
from workbench.io.tables.cells import groups_of


@pytest.fixture(params=range(12))
def table(request):
    """Runs of labels that may come back, with times that are in order, or shuffled, or missing."""
    rng = np.random.default_rng(request.param)
    lengths = rng.integers(1, 6, 30)
    time = np.sort(rng.integers(0, 50, lengths.sum())).astype(float)
    if request.param % 3:
        rng.shuffle(time)
    if request.param % 3 == 2:
        time[rng.random(len(time)) < 0.3] = np.nan
    text = rng.choice(np.array(["a", "b", "", None], object), 30).repeat(lengths)
    return pd.DataFrame({"text": text, "number": rng.integers(0, 3, 30).repeat(lengths), "t": time})


@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
def test_groups_are_numbered_by_first_appearance(table, dtype):
    table = table.astype({"text": dtype})
    names = ["text", "number"]
    expected = table.groupby(names, sort=False, dropna=False, observed=True).ngroup()
    group = groups_of(table, [*names, "absent"])
    assert group.tolist() == expected.tolist()
    assert runs.first_rows(group).tolist() == np.unique(group, return_index=True)[1].tolist()


def test_sorting_is_stable_and_puts_missing_times_last(table):
    group = table["number"].to_numpy()
    time = table["t"].to_numpy()
    order = np.arange(len(table))[runs.in_order(group, time)]
    assert order.tolist() == np.lexsort([time, group]).tolist()
    keys = [group, np.nan_to_num(time) // 20]
    assert runs.ranked(keys).tolist() == table.groupby(keys).ngroup().tolist()


def test_steps_and_extremes_within_groups(table):
    group = groups_of(table, ["text", "number"])
    time = table["t"].to_numpy()
    by_group = table["t"].groupby(group)
    np.testing.assert_array_equal(runs.steps_within(group, time), by_group.diff())
    np.testing.assert_array_equal(runs.extremes(np.fmin, group, time), by_group.min())
    np.testing.assert_array_equal(runs.extremes(np.fmax, group, time), by_group.max())
