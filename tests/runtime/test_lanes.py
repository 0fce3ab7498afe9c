import numpy as np
import pytest
from scipy.stats import norm

from workbench.runtime import lanes, lanes_numpy
from workbench.runtime.compiling import compiled
from workbench.runtime.lanes import LANES


@compiled
def apply_functions(values):
    out = np.empty((4, len(values)), np.float32)
    for i in range(0, len(values), LANES):
        vector = lanes.load(values, i)
        tail, density = lanes.normal_tail(vector)
        lanes.store(out, (0, i), lanes.exp2(0.0 - vector))
        lanes.store(out, (1, i), lanes.log2(vector))
        lanes.store(out, (2, i), tail)
        lanes.store(out, (3, i), density)
    return out


def test_functions_match_float64():
    values = np.geomspace(1e-6, 99, 16000, dtype=np.float32)
    exp2, log2, tail, density = apply_functions(values)
    values = values.astype(float)
    np.testing.assert_allclose(exp2, np.exp2(-values), rtol=3e-7)
    np.testing.assert_allclose(log2, np.log2(values), rtol=2e-7, atol=3e-7)
    np.testing.assert_allclose(tail, norm.sf(values), atol=5e-7)
    np.testing.assert_allclose(density, norm.pdf(values), atol=5e-7)


@pytest.mark.parametrize("index", [(0, 17), (0, -16), (-1, 0), (2, 0), 0, (0, 0, 0)])
def test_the_twin_refuses_to_leave_a_row(index):
    array = np.zeros((2, 2 * LANES), np.float32)
    with pytest.raises(IndexError):
        lanes_numpy.load(array, index)
    with pytest.raises(IndexError):
        lanes_numpy.store(array, index, lanes_numpy.splat(1))
    assert not array.any()


@pytest.mark.parametrize("array", [np.zeros(LANES), np.zeros(2 * LANES, np.float32)[::2]])
def test_the_twin_refuses_memory_that_compiled_code_would_misread(array):
    with pytest.raises(TypeError):
        lanes_numpy.load(array, 0)


def test_the_twins_lanes_are_float32_values():
    array = np.ones(LANES, np.float32)
    first = second = lanes_numpy.load(array, 0)
    array[:] = 5
    second += np.float64(6) / (np.int64(2) * first) - 1
    assert second.values.dtype == np.float32
    assert lanes_numpy.total(first) == LANES
    assert lanes_numpy.total(second) == 3 * LANES
