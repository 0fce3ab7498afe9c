import numpy as np
import pandas as pd
import pytest
import xarray as xr

import workbench as wb


def test_pysaliency_files_round_trip(study, tmp_path):
    wb.write_pysaliency(study, tmp_path)
    back = wb.read_fixations(tmp_path / "fixations.hdf5")
    names = ["x", "y", "subject", "order", "onset", "duration"]
    xr.testing.assert_allclose(
        back[names].drop_vars("stimulus"), study[names].drop_vars("stimulus")
    )
    xr.testing.assert_equal(wb.stimulus(back, "simulated-03"), wb.stimulus(study, "simulated-03"))
    with pytest.raises(ValueError, match="exists"):
        wb.write_pysaliency(study, tmp_path)


def test_pysaliency_reads_ours(pysaliency, study, tmp_path):
    wb.write_pysaliency(study, tmp_path)
    stimuli, fixations = (
        pysaliency.read_hdf5(str(tmp_path / f"{n}.hdf5")) for n in ("stimuli", "fixations")
    )
    rows = wb.to_table(study)
    np.testing.assert_allclose(
        np.c_[fixations.x, fixations.y, fixations.duration * 1000], rows[["x", "y", "duration"]]
    )
    np.testing.assert_array_equal(fixations.n, pd.factorize(rows.image)[0])
    np.testing.assert_array_equal(stimuli.stimuli[1], wb.stimulus(study, "simulated-02"))
