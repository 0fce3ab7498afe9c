import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.cli import main
from workbench.cli.notebooks import copy_notebooks, writable_or_scratch


@pytest.fixture
def folder(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wb.to_table(study).drop(columns=["width", "height"]).to_csv("t.csv", index=False)
    return tmp_path


def test_fit_does_what_python_does(folder, study, capsys):
    main(
        [
            "fit",
            "t.csv",
            "--size",
            "200x150",
            "--kernel",
            "fixed",
            "--components",
            "uniform",
            "--hold",
            "uniform=0.1",
            "--out",
            "a.zarr",
            "--csv",
            "a.csv",
        ]
    )
    expected = wb.fit(
        study, kernel="fixed", components=["uniform"], hold={"uniform": 0.1}
    ).log_likelihood
    np.testing.assert_allclose(pd.read_csv("a.csv").log_likelihood, expected)
    np.testing.assert_allclose(wb.load("a.zarr").log_likelihood, expected)
    assert f"(simulated): {float(expected.mean()):.3f} bit/fixation" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit nothing.csv", "neither a file nor a dataset"),
        ("fit t.csv", "size is unknown"),
        ("fit t.csv --size big", "800x600"),
        ("fit demo --kernel wide", "--kernel"),
        ("fit demo --size 5x5", "is for tables"),
        ("fit demo --hold bandwidth", "NAME=VALUE"),
        ("fit demo --out t.csv", "not a workbench store"),
        ("fit t.csv --size 200x150 --csv t.csv", "overwrite the input"),
        ("fits", "No such command"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(folder, capsys, command, message):
    before = (folder / "t.csv").read_bytes()
    with pytest.raises(SystemExit) as stop:
        main(command.split())
    (line,) = capsys.readouterr().err.splitlines()
    assert stop.value.code == 2
    assert message in line
    assert (folder / "t.csv").read_bytes() == before


def test_datasets_are_listed_with_their_credit(capsys):
    main(["datasets"])
    assert "Kankanhalli" in capsys.readouterr().out


def test_all_of_osie(data, tmp_path):
    command = [
        sys.executable,
        "-m",
        "workbench",
        "fit",
        "osie",
        "--out",
        "osie.zarr",
        "--csv",
        "osie.csv",
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
    table = pd.read_csv(tmp_path / "osie.csv")
    assert table.log_likelihood.count() == 700
    assert 2.9 < table.log_likelihood.mean() < 2.95
    assert float(wb.densities(wb.load(tmp_path / "osie.zarr"))[699].sum()) == pytest.approx(
        1, abs=1e-5
    )


def test_notebooks_are_never_copied_over_edits(tmp_path):
    copy_notebooks(tmp_path)
    mine = next(tmp_path.glob("*.ipynb"))
    mine.write_text("my answers")
    copy_notebooks(tmp_path)
    assert mine.read_text() == "my answers"


def test_jupyter_gets_a_temporary_folder_only_for_one_that_it_cannot_write(tmp_path):
    (tmp_path / "file").touch()
    assert writable_or_scratch(str(tmp_path / "new"), "runtime") == str(tmp_path / "new")
    elsewhere = Path(writable_or_scratch(str(tmp_path / "file" / "new"), "runtime"))
    assert elsewhere.is_dir()
    assert not elsewhere.is_relative_to(tmp_path)


def test_the_lab_needs_its_token(lab):
    (address, token), _ = lab
    assert b"densities.ipynb" in urlopen(f"{address}/api/contents?token={token}").read()
    with pytest.raises(HTTPError, match="403"):
        urlopen(f"{address}/api/contents")
