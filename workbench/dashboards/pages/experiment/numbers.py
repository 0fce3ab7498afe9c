"""The results in few words: one area's means and tests, and where the map found something."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb

_MOST_NAMED = 5


def level_text(level: Any) -> str:
    """A value of a variable, without the ".0" of a whole number."""
    return f"{level:g}" if isinstance(level, float) else str(level)


def numbers(
    summary: xr.Dataset, comparison: xr.Dataset | None, by: str | None, area: str, measure: str
) -> pd.DataFrame:
    """One area's means and tests, for the screen."""
    means = wb.to_table(summary.sel(area=[area], metric=[measure]))
    header = [by or "", "mean [95% interval]", "participants"]
    rows = [
        [
            level_text(row[by]) if by else "all trials",
            _with_interval(row, "mean"),
            row["n_participants"],
        ]
        for _, row in means.iterrows()
    ]
    if comparison is None:
        return pd.DataFrame(rows, columns=header)
    tests = wb.to_table(comparison.sel(area=[area], metric=[measure])).set_index(by)
    design = "unpaired" if "unpaired" in tests["interval"].iloc[0] else "paired"
    header += [f"{design} difference", "p, uncorrected"]
    for row, level in zip(rows, means[by], strict=True):
        if level in tests.index:
            test = tests.loc[level]
            row += [_with_interval(test, "difference"), _p_value(test["p_value"])]
        else:
            row += ["", ""]
    return pd.DataFrame(rows, columns=header)


def where_found(differences: xr.Dataset) -> str:
    """The images that have a significant cluster."""
    images = wb.to_table(differences, per="cluster").query("p_value < 0.05")["image"].unique()
    if not len(images):
        return "No image has a significant cluster."
    more = f" and {len(images) - _MOST_NAMED} more" if len(images) > _MOST_NAMED else ""
    return f"Significant clusters are on {', '.join(images[:_MOST_NAMED])}{more}."


def _with_interval(row: pd.Series, name: str) -> str:
    if np.isnan(row[name]):
        return "–"
    digits = 0 if row["unit"] == "ms" else 2
    interval = (
        "" if np.isnan(row["low"]) else f" [{row['low']:.{digits}f}, {row['high']:.{digits}f}]"
    )
    return f"{row[name]:.{digits}f}{interval}"


def _p_value(p_value: float) -> str:
    if np.isnan(p_value):
        return "–"
    return "< .001" if p_value < 0.001 else f"{p_value:.3f}".removeprefix("0")
