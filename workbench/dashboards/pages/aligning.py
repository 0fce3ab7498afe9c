"""What a dashboard says once it has aligned a study."""

import numpy as np
import xarray as xr

_VISIBLE = 0.05  # pixels; a smaller mean shift would be printed as 0.0


def aligning_note(aligned: xr.Dataset) -> str:
    """How far the fixations moved. If they did not, that must not look like a broken control."""
    distance = np.nanmean(np.hypot(aligned["shift_x"].values, aligned["shift_y"].values))
    moved = f"Aligning moved fixations by {distance:.1f} px on average."
    if distance < _VISIBLE:
        moved = "Aligning found no calibration error to remove."
    return f"{moved} An aligned score is a ceiling for corrected data."
