import pytest
import xarray as xr


@pytest.fixture
def three_images():
    """Made-up scores of the variants old and new, whose means are 2 and 4."""
    dims = ("variant", "image")
    return xr.Dataset(
        {
            "log_likelihood": (dims, [[1.0, 2.0, 3.0], [2.0, 4.0, 6.0]]),
            "n_fixations": ("image", [10, 10, 10]),
        },
        {"variant": ["old", "new"], "image": ["a", "b", "c"]},
    )
