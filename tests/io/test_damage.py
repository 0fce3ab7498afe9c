"""However a file is damaged, a reader returns a result or raises a ValueError."""

import contextlib
import gzip
import json

import numpy as np
import pytest

import workbench as wb
from tests.io.test_read_fixations import CLEAN, EUROPEAN
from tests.io.trackers.test_eyelink import ASC
from workbench.io import files

SAMPLES = "subject,time,x,y\n" + "".join(f"a,{4 * n},{100 + n % 3},200.5\n" for n in range(20))
TOBII = (
    "Timestamp\tGazePointXLeft\tGazePointYLeft\tValidityLeft\tStimuliName\tFixationIndex\n"
    + "".join(f"{20 * n}\t10,5\t20\t0\ta.png\t1\n" for n in range(6))
)
COCO = json.dumps([{"name": "a", "subject": 1, "X": [10, 20], "Y": [30, 40], "T": [100, 200]}])
TRIALS = "subject,image,soa,cell,rt,correct\na,i,75,4,300,1\nb,j,200,0,400.5,1\n"
PIECES = [
    b"",
    b"\n",
    b"\r",
    b",",
    b";",
    b"\t",
    b'"',
    b".",
    b"-",
    b" ",
    b"e9",
    b"9" * 25,
    b"nan",
    b"\0",
    b"\xff",
    b"[",
    b"START ",
    b"\nEND",
]


def fixations(path):
    return wb.read_fixations(path, size=(400, 300))


def gaze(path):
    return wb.detect_fixations(wb.read_gaze(path))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "text", "read"),
    [
        ("a.csv", CLEAN, fixations),
        ("b.csv", EUROPEAN, fixations),
        ("c.asc", ASC, gaze),
        ("d.csv", SAMPLES, gaze),
        ("e.tsv", TOBII, gaze),
        ("f.json", COCO, fixations),
        ("g.csv", TRIALS, wb.posner.read_trials),
        ("h.txt", "a.jpg,1,0,0,1,1,0.5,0.5,0.2,0.3\n" * 2, wb.following.read_annotations),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 7 else "",
)
def test_mutated_files(tmp_path, name, text, read):
    random = np.random.default_rng(0)
    (tmp_path / name).write_text(text, "utf-8")
    assert read(tmp_path / name).data_vars
    for _ in range(150):
        content = text.encode()
        for at in random.integers(len(content), size=random.integers(1, 4)):
            content = (
                content[:at]
                + PIECES[random.integers(len(PIECES))]
                + content[at + random.choice([0, 1, 3, 40]) :]
            )
        (tmp_path / name).write_bytes(content)
        with contextlib.suppress(ValueError):
            read(tmp_path / name)


def test_limits_refuse_quickly(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2**20)
    (tmp_path / "bomb.csv.gz").write_bytes(gzip.compress(b"0" * 2**26, 1))
    with pytest.raises(ValueError, match="over the limit"):
        fixations(tmp_path / "bomb.csv.gz")
    with pytest.raises(ValueError, match="limit of 5,000"):
        wb.fit(wb.simulate_study(1, 60, 100), validation="lofo")
