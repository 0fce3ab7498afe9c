"""The kernels give the same results as plain Python, and compiled for other processors."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from llvmlite import binding

pytestmark = pytest.mark.slow

SCRIPT = Path(__file__).with_name("small_analyses.py")


def run_analyses(folder, **settings):
    path = folder / "results.npz"
    subprocess.run([sys.executable, SCRIPT, path], env=os.environ | settings, check=True)
    with np.load(path) as results:
        return dict(results)


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    return run_analyses(tmp_path_factory.mktemp("native"), NUMBA_DISABLE_JIT="0")


def assert_agree(results, native):
    assert results.keys() == native.keys()
    for name in native.keys() - {"build"}:
        assert np.isfinite(native[name]).any(), name
        np.testing.assert_allclose(results[name], native[name], rtol=1e-4, err_msg=name)


def test_plain_python_agrees_and_stays_inside_its_arrays(native, tmp_path):
    results = run_analyses(tmp_path, NUMBA_DISABLE_JIT="1")
    assert results["build"] == "python"
    assert_agree(results, native)


@pytest.mark.parametrize("cpu", ["haswell", "generic"])
def test_code_for_another_processor_agrees(native, tmp_path, cpu):
    features = binding.get_host_cpu_features()
    if cpu == "haswell" and not all(features.get(name) for name in ("avx2", "fma", "bmi2")):
        pytest.skip("needs a processor with AVX2")
    results = run_analyses(
        tmp_path,
        NUMBA_DISABLE_JIT="0",
        NUMBA_CPU_NAME=cpu,
        NUMBA_CPU_FEATURES="",  # only those that the name implies, and not this machine's
        NUMBA_CACHE_DIR=str(tmp_path / "cache"),
    )
    assert results["build"] == cpu
    assert_agree(results, native)
