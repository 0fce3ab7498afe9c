"""Cached machine code is renewed after an edit to anything in it, and only then."""

import importlib
import os
import subprocess
import sys

import numba
import pytest

from workbench.runtime import code_sources, lanes, lanes_llvm

SOURCES = {
    "settings": """
from typing import NamedTuple
import numpy as np

FACTOR = 2
OFFSET = 10
TABLE = np.array([100])
UNUSED = 0

class Pair(NamedTuple):
    first: int
    second: int
""",
    "inner": """
from sample_settings import FACTOR
from workbench.runtime.compiling import inlined

@inlined
def scale(value):
    return FACTOR * value
""",
    "middle": """
from sample_inner import scale
from workbench.runtime.compiling import compiled

@compiled
def forward(value):
    return scale(value) + 0
""",
    "outer": """
import sample_settings
from sample_middle import forward
from sample_settings import TABLE, Pair
from workbench.runtime.compiling import compiled

@compiled
def answer(pair: Pair):
    return forward(pair.first) + sample_settings.OFFSET + TABLE[0]
""",
}
ANSWER = 2 * 3 + 10 + 100


class Project:
    """The files above in a folder."""

    def __init__(self, folder):
        self.folder = folder
        for name, source in SOURCES.items():
            (folder / f"sample_{name}.py").write_text(source)

    def edit(self, name, old, new):
        assert old in SOURCES[name]
        (self.folder / f"sample_{name}.py").write_text(SOURCES[name].replace(old, new))

    def unload(self):
        for name in SOURCES:
            sys.modules.pop(f"sample_{name}", None)

    def start(self):
        """Import the files as a new process would."""
        self.unload()
        return importlib.import_module("sample_outer")


def run(outer):
    """The answer, and whether its code came from the cache."""
    return outer.answer(outer.Pair(first=3, second=4)), bool(outer.answer.stats.cache_hits)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python's own cache misses quick edits
    project = Project(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield project
    project.unload()


@pytest.mark.parametrize(
    ("file", "old", "new", "change"),
    [
        ("middle", "+ 0", "+ 1", 1),
        ("inner", "FACTOR * value", "FACTOR + value", -1),
        ("settings", "FACTOR = 2", "FACTOR = 3", 3),
        ("settings", "OFFSET = 10", "OFFSET = 20", 10),
        ("settings", "[100]", "[200]", 100),
        ("settings", "first: int\n    second", "second: int\n    first", 0),
    ],
    ids=["callee", "callee's callee", "constant", "module's attribute", "array", "fields"],
)
def test_an_edit_in_another_file_reaches_the_caller(project, file, old, new, change):
    assert run(project.start()) == (ANSWER, False)
    project.edit(file, old, new)
    assert run(project.start()) == (ANSWER + change, False)
    assert run(project.start()) == (ANSWER + change, True)


def test_an_unrelated_edit_compiles_nothing(project):
    run(project.start())
    project.edit("settings", "UNUSED = 0", "UNUSED = 1")
    assert run(project.start()) == (ANSWER, True)


def test_old_code_that_is_compiled_after_an_edit_is_not_taken_for_the_new(project):
    running = project.start()
    project.edit("middle", "+ 0", "+ 1")
    assert run(running) == (ANSWER, False)
    assert run(project.start()) == (ANSWER + 1, False)


@pytest.mark.slow
def test_the_digest_is_the_same_in_every_process():
    script = (
        "from workbench.runtime import code_sources, lanes;"
        "print(code_sources.digest(lanes.normal_tail))"
    )
    digests = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in ("1", "2")
    }
    assert len(digests) == 1


def test_the_digest_covers_the_vector_instructions(monkeypatch):
    before = code_sources.digest(lanes.exp2)
    monkeypatch.setattr(lanes, "maximum", lanes_llvm.total)
    assert code_sources.digest(lanes.exp2) != before
