"""A long table is parsed in parts, and an odd cell may be in any of them."""

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.io.tables.cells import TEXT
from workbench.io.tables.labels import as_labels
from workbench.io.tables.numbers import as_numbers, as_numbers_or_labels
from workbench.runtime import progress

ROWS = 70_000  # more than one part


def ending_in(cell):
    return pd.Series(["12"] * ROWS + [cell], dtype=TEXT, name="x")


@pytest.mark.parametrize("decimal", ".,")
def test_numbers_are_those_that_python_reads(decimal):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=ROWS) * 10.0 ** rng.integers(-20, 20, ROWS)
    numbers[::7] = np.nan
    column = pd.Series([repr(n).replace(".", decimal) for n in numbers.tolist()], dtype=TEXT)
    np.testing.assert_array_equal(as_numbers(column, decimal), numbers)


@pytest.mark.parametrize(
    ("cell", "number"),
    [("1,234.5", 1234.5), ("−3", -3), ("5.", 5), ("7 ", 7), ("+2", 2), ("N/A", np.nan)],
)
def test_a_late_cell_may_be_spelled_oddly(cell, number):
    np.testing.assert_array_equal(as_numbers(ending_in(cell), ".")[-2:], [12, number])


def test_a_late_word_is_refused_by_its_row():
    with pytest.raises(ValueError, match=f"'x1' in row {ROWS} of the column 'x' is not a number"):
        as_numbers(ending_in("x1"), ".")


@pytest.mark.parametrize("cell", ["007", "\u00a007", "1_0", "1234567890123456", "left"])
def test_one_late_label_makes_a_column_of_labels(cell):
    assert as_numbers_or_labels(ending_in(cell), ".")[-2:].tolist() == ["12", cell.strip()]


def test_a_guarded_minus_is_still_a_number():
    assert as_numbers_or_labels(ending_in("'-3"), ".")[-1] == -3


@pytest.mark.parametrize("dtype", [TEXT, object, "category"])
@pytest.mark.parametrize("distinct", [126, 127, 128, 300])
def test_labels_in_runs_stay_with_their_rows(dtype, distinct):
    labels = np.tile([f"p{n}" for n in range(distinct)], 2).repeat(5).tolist()
    assert as_labels(pd.Series([*labels, None], dtype=dtype)).tolist() == [*labels, ""]


@pytest.fixture
def long_file(tmp_path):
    path = tmp_path / "looks.csv"
    path.write_text("image,subject,x,y\n" + "cat,ann,1.5,2.5\n" * ROWS)
    return path


@pytest.mark.parametrize("byte", [b"\xe9", b"\0"])
def test_a_late_byte_that_is_not_text_is_refused(long_file, byte):
    long_file.write_bytes(long_file.read_bytes() + b"caf" + byte + b",ann,1,2\n")
    with pytest.raises(ValueError, match=r"looks\.csv is not utf-8 text"):
        wb.read_fixations(long_file, size=(8, 6))


def test_a_listener_can_stop_the_parsing(long_file):
    def stop_midway(stage, fraction):
        if "Parsing" in stage and fraction > 0.3:
            raise KeyboardInterrupt

    with progress.reporting(stop_midway), pytest.raises(KeyboardInterrupt):
        wb.read_fixations(long_file, size=(8, 6))


def test_a_study_shares_no_memory_with_its_table():
    table = pd.DataFrame({"image": "cat", "subject": "ann", "x": [1.0, 2.0], "y": 3.0, "n": 4.5})
    study = wb.read_fixations(table, size=(800, 600), units="pixels")
    table.loc[0, ["x", "n"]] = 0
    assert wb.to_table(study).loc[0, ["x", "n"]].tolist() == [1, 4.5]


def test_a_table_written_in_parts_has_one_header(tmp_path):
    table = pd.DataFrame({"label": ["a"] * ROWS + ["=b"], "x": 0.5})
    wb.write_table(table, tmp_path / "long.csv")
    lines = (tmp_path / "long.csv").read_text().splitlines()
    assert lines == ["label,x", *["a,0.5"] * ROWS, "'=b,0.5"]
