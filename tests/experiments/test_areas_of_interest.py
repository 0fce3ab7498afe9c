import numpy as np
import pandas as pd
import pytest

import workbench as wb


def test_areas_of_interest():
    rows = pd.DataFrame(
        [
            ("a", 1, 50, 50, 100),
            ("a", 1, 5, 5, 200),
            ("a", 1, 9.9, 2, 300),
            ("a", 2, 6, 6, 100),
            ("b", 1, 10, 5, 150),
        ],
        columns=["subject", "trial", "x", "y", "duration"],
    )
    fit = wb.fit(wb.read_fixations(rows.assign(image="i"), size=(100, 80)), hold={"uniform": 1})
    mask = np.zeros((80, 100), bool)
    mask[:20, :10] = True
    shapes = {"box": (0, 0, 10, 20), "polygon": [(0, 0), (10, 0), (10, 20), (0, 20)], "mask": mask}
    areas = wb.areas_of_interest(fit, {"i": shapes}).isel(image=0)
    np.testing.assert_array_equal(areas.dwell_time, [[300, 0]] * 3)
    np.testing.assert_array_equal(areas.fixation_count, [[1.5, 0]] * 3)
    np.testing.assert_array_equal(areas.time_to_first_fixation, [[50, np.nan]] * 3)
    np.testing.assert_allclose(areas.density_mass, 200 / 8000, rtol=1e-5)
    with pytest.raises(ValueError, match="80 rows and 100 columns"):
        wb.areas_of_interest(fit, {"turned": mask.T})
