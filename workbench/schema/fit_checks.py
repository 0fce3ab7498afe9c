"""Check that a fit still belongs to the fixations that made it."""

import numpy as np
import pandas as pd
import xarray as xr

from workbench.schema import fingerprints
from workbench.schema.checks import require, require_study
from workbench.schema.geometry import image_geometry
from workbench.schema.padding import Rows, to_rows

_CHECKED = ("x", "y", "subject")


def is_fit(data: xr.Dataset) -> bool:
    """Whether this is a fit or part of one, going by the dimensions that only fits have."""
    own = [data[name].dims for name in ("fold", "component") if name in data.coords]
    return any(dims != ("image",) for dims in own) and "x" not in data.dims


def require_fit(fit: object) -> xr.Dataset:
    """Check that `fit` has fitted parameters, and still the fixations that they were fitted to."""
    names = ("log_likelihood", "bandwidth", "weight")
    checked = require(require_study(fit), names, "the result of fit(study)")
    check_fit_is_current(checked)
    return checked


def check_fit_is_current(fit: xr.Dataset) -> None:
    """Refuse a fit whose fixations or subjects were edited. Parts that were dropped are not missed."""
    of_images = {"log_likelihood", "n_fixations", "weight"} & set(fit.variables)
    if any("fixation" in fit.variables[name].dims for name in of_images):
        raise ValueError(
            "This fit was filtered by fixation, so its results no longer belong to its fixations. "
            "Filter the study and fit again. A fit's images can be selected with .sel or .isel."
        )
    if not set(_CHECKED) <= set(fit.variables):
        return
    fit = require_study(fit)
    rows = to_rows(fit, _CHECKED)
    counts = np.bincount(rows.image, minlength=fit.sizes["image"])
    if "fixations_checksum" in fit:
        expected = fit.variables["fixations_checksum"].values
        edited = _checksum(fit, rows) != expected
    elif "n_fixations" in fit:
        expected = fit["n_fixations"].values
        edited = counts != expected
    else:
        return
    masked = np.isnan(expected) & (counts == 0)  # by .where over images
    edited &= ~masked
    if edited.any():
        raise ValueError(
            f"The fixations, subjects or size of {fit.indexes['image'][edited.argmax()]!r} changed "
            "after fitting, so the results no longer belong to them. Edit the study and fit again."
        )


def fixations_checksum(study: xr.Dataset) -> np.ndarray:
    """Each image's checksum of all that a fit depends on."""
    return _checksum(study, to_rows(study, _CHECKED))


def _checksum(study: xr.Dataset, rows: Rows) -> np.ndarray:
    position = np.column_stack([rows.columns["x"], rows.columns["y"]])
    subject, _ = pd.factorize(rows.columns["subject"], use_na_sentinel=False)
    return fingerprints.of_fixations(rows.image, subject, position, image_geometry(study))
