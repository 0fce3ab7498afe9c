"""Split fixations by one of their variables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from workbench.schema.checks import check_choice
from workbench.schema.padding import pad, to_rows
from workbench.schema.variables import FIXATION_DIMS, natural_order


def values_of(study: xr.Dataset, name: str) -> np.ndarray:
    """A variable over (image, fixation). Onsets count from the trial's start, or add up durations."""
    choices = [
        n for n, v in study.variables.items() if v.dims and set(v.dims) <= set(FIXATION_DIMS)
    ]
    check_choice("by", name, choices)
    values = study[name].variable.set_dims(study["x"].sizes).values
    if name == "onset" and "trial_start" in study:
        values = values - study["trial_start"].values
    if name != "onset" or not np.isnan(values).all():
        return values
    image, slot, columns = to_rows(study, ("subject", "trial", "order", "duration"))
    rows = pd.DataFrame(columns).assign(image=image).sort_values("order", kind="stable")
    ends = rows.groupby(["image", "subject", "trial"], dropna=False)["duration"].cumsum()
    return pad((ends - rows["duration"]).sort_index().to_numpy(), image, slot, values.shape)


def categories(values: np.ndarray, bins: Sequence[float] | None) -> tuple[np.ndarray, pd.Index]:
    """Each value's position among the labels (-1 for none). A window's label is its start."""
    if pd.isna(values).all():
        raise ValueError("The study has no values of that variable. Choose another.")
    if bins is not None:
        edges = np.asarray(bins, float)
        if (
            values.dtype.kind not in "fiu"
            or edges.ndim != 1
            or len(edges) < 2
            or (np.diff(edges) <= 0).any()
        ):
            raise ValueError(
                f"bins must be two or more rising edges of a numeric variable, not {bins}."
            )
        codes = np.digitize(values, edges) - 1
        return np.where(codes < len(edges) - 1, codes, -1), pd.Index(edges[:-1])
    distinct = pd.unique(values[pd.notna(values)])
    if values.dtype.kind == "f" and len(distinct) > 500:
        raise ValueError(f"That variable has {len(distinct):,} values. Pass bins= to group them.")
    is_text = values.dtype.kind in "OU"
    labels = (
        pd.Index(natural_order(set(distinct) - {""}), dtype=object)
        if is_text
        else pd.Index(np.sort(distinct))
    )
    return labels.get_indexer(values.ravel()).reshape(values.shape), labels
