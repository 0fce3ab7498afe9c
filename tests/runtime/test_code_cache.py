"""These fail if numba's private cache, on which `code_cache` stands, changes."""

import importlib.util
import shutil
import sys

import numba
import pytest

SOURCE = """
from workbench.runtime.compiling import cached_njit

@cached_njit()
def double(value):
    return 2 * value
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Define a compiled function as a new process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "doubling.py").write_text(SOURCE)

    def start():
        spec = importlib.util.spec_from_file_location("doubling", tmp_path / "doubling.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "doubling", module)
        spec.loader.exec_module(module)
        return module.double

    return start


def came_from_the_cache(double):
    assert double(21) == 42
    return bool(double.stats.cache_hits)


def flipped(content):
    middle = len(content) // 4
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [("nbi", lambda old: old[:40]), ("nbc", lambda old: b""), ("nbc", flipped)],
)
def test_damaged_code_is_compiled_and_kept_again(start, tmp_path, suffix, damage):
    assert not came_from_the_cache(start())
    assert came_from_the_cache(start())
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert not came_from_the_cache(start())
    assert came_from_the_cache(start())


def test_a_folder_that_fails_after_the_import(start, tmp_path):
    double = start()
    shutil.rmtree(tmp_path / "__pycache__")
    (tmp_path / "__pycache__").write_text("a file")
    assert not came_from_the_cache(double)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not take its folders from HOME")
def test_no_folder_at_all(start, tmp_path, monkeypatch):
    (tmp_path / "__pycache__").write_text("a file")
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "__pycache__" / "home"))
    double = start()
    assert double.stats.cache_path is None
    assert double(21) == 42
