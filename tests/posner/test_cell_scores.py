import numpy as np
import pytest
import xarray as xr

from workbench import posner


def test_cells_are_scored_by_rows():
    values = np.zeros((1, 60, 90))
    values[0, 20:40, 60:] = 1
    values[0, 2, 32] = 5
    scores = posner.cell_scores(xr.DataArray(values, {"image": ["a"]}, ("image", "y", "x")), (3, 3))
    assert scores.argmax("cell").values.ravel().tolist() == [5, 1, 1, 5]
    assert float(scores.sel({"method": "mean"}).max()) == pytest.approx(np.sqrt(8), abs=1e-3)
