import numpy as np

from workbench import following


def test_fields_are_powers_of_the_cosine():
    fields = following.direction_fields((0.5, 0.5), (3, 0), side=5)
    np.testing.assert_allclose(fields[:, 2, 4], 1)
    np.testing.assert_allclose(fields[:, 0, 4], 0.5 ** (np.array([1, 2, 5]) / 2), rtol=1e-5)
    np.testing.assert_allclose(fields[:, :, :3], 0, atol=1e-5)
