import numba
import numpy as np
from scipy.stats import norm

from workbench.runtime import lanes as simd


@numba.njit
def apply_all(values):
    out = np.empty((3, len(values)), np.float32)
    for i in range(0, len(values), simd.LANES):
        lanes = simd.load(values, i)
        simd.store(out, (0, i), simd.exp2(0.0 - lanes))
        simd.store(out, (1, i), simd.log2(lanes))
        simd.store(out, (2, i), simd.normal_tail(lanes)[0])
    return out


def test_functions_match_float64():
    values = np.geomspace(1e-6, 99, 16000, dtype=np.float32)
    exp2, log2, tail = apply_all(values)
    np.testing.assert_allclose(exp2, np.exp2(-values.astype(float)), rtol=3e-7)
    np.testing.assert_allclose(log2, np.log2(values.astype(float)), rtol=2e-7, atol=3e-7)
    np.testing.assert_allclose(tail, norm.sf(values.astype(float)), atol=5e-7)
