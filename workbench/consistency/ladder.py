"""From a plain KDE to the full mixture, one ingredient a step."""

from collections.abc import Iterable
from itertools import pairwise, product
from typing import Any

import pandas as pd
import xarray as xr

from workbench import schema
from workbench.consistency.variants import IN_BITS, ioc_variants, unstack_scores


def ladder_steps(model: xr.DataArray | None = None) -> dict[str, dict[str, Any]]:
    """The options of `fit` at each step of the ladder."""
    plain = {"kernel": "fixed", "parameters": "global"}
    best = {"parameters": "hierarchical"}
    steps: dict[str, dict[str, Any]] = {
        "1° KDE": plain | {"components": (), "hold": {"bandwidth": "1 deg"}},
        "fitted bandwidth": plain | {"components": ()},
        "uniform and centre bias": plain,
        "per-image parameters": plain | {"parameters": "per_image"},
        "adaptive kernels": {"parameters": "per_image"},
    }
    if model is not None:
        steps["saliency model"] = {"parameters": "per_image", "model": model, "tilt": False}
        return steps | {
            "hierarchical": best | {"model": model, "tilt": False},
            "tilted kernels": best | {"model": model, "tilt": True},
        }
    return steps | {"hierarchical": best}


def ladder(
    study: xr.Dataset, *, model: xr.DataArray | None = None, metrics: Iterable[str] = IN_BITS
) -> xr.Dataset:
    """From a 1-degree KDE to the full mixture, one ingredient a step.

    Returns scores over (validation, step, image). ``"loso"`` is how the paper scores each step, and
    ``"nested"`` is what survives on subjects that had no say in the parameters.
    """
    steps = ladder_steps(model)
    axes = {"validation": ["loso", "nested"], "step": list(steps)}
    variants = {f"{s}, {v}": steps[s] | {"validation": v} for v, s in product(*axes.values())}
    return unstack_scores(ioc_variants(study, variants, metrics=metrics), axes)


def most_improved(
    ladder: xr.Dataset, count: int = 3, *, validation: str = "nested"
) -> pd.DataFrame:
    """The images that gain most at each step of a `ladder`, with their bits before and after."""
    ladder = schema.require(ladder, ("step", "log_likelihood"), "the result of ladder(study)")
    bits = (
        ladder["log_likelihood"].sel(validation=validation).transpose("image", "step").to_pandas()
    )
    parts = {
        step: pd.DataFrame(
            {"before": bits[last], "after": bits[step], "gain": bits[step] - bits[last]}
        ).nlargest(count, "gain")
        for last, step in pairwise(bits.columns)
    }
    return pd.concat(parts, names=["step"]).reset_index()
