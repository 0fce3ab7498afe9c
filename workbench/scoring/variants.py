"""The analyses of "Raising the Ceiling": what each ingredient of the estimator adds."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import parallel, schema
from workbench.density import options
from workbench.density.cache import cached_fit
from workbench.scoring.consistency import METRICS, ioc

VARIANTS: dict[str, dict[str, Any]] = {
    "baseline": {"kernel": "fixed", "parameters": "global"},
    "adaptive, global": {"parameters": "global"},
    "paper, tuned": {"parameters": "per_image", "validation": "loso"},
    "paper, nested": {"parameters": "per_image"},
    "default": {},
    "default, LOFO": {"validation": "lofo"},
    "upper estimate": {"validation": "upper"},
}
_COMPONENT_SETS = {"kde": (), "background": ("uniform", "center_bias")}
_BITS = ("log_likelihood", "information_gain")


def fit_variant(study: xr.Dataset, variant: Mapping[str, Any]) -> xr.Dataset:
    """The fit behind a variant. The upper estimate uses the parameters that LOSO chooses."""
    is_upper = variant.get("validation") == "upper"
    return cached_fit(study, **{**variant, **({"validation": "loso"} if is_upper else {})})


def ioc_variants(
    study: xr.Dataset,
    variants: Mapping[str, Mapping[str, Any]] | Sequence[str] = (
        "baseline",
        "paper, tuned",
        "paper, nested",
        "default",
    ),
    *,
    metrics: Iterable[str] = _BITS,
) -> xr.Dataset:
    """Inter-observer consistency under several estimators, over (variant, image).

    Parameters
    ----------
    study
        From `read_fixations` or `load_dataset`.
    variants
        Names from `VARIANTS`, or a mapping from your own names to options of `fit`. Here
        ``validation`` may also be ``"upper"``: no validation at all.
    metrics
        As in `ioc`.

    Notes
    -----
    A fit that was finished earlier in this process is reused, unless data or settings differ.
    """
    if not isinstance(variants, Mapping):
        variants = {
            name: VARIANTS[name] for name in schema.check_names("A variant", variants, VARIANTS)
        }
    study, metrics = schema.require_study(study), schema.check_names("A metric", metrics, METRICS)

    def score(variant: Mapping[str, Any]) -> xr.Dataset:
        held_out = variant.get("validation") != "upper"
        return ioc(fit_variant(study, variant), metrics=metrics, held_out=held_out)

    results = parallel.in_steps(score, variants)
    return stack_scores(results, pd.Index(list(variants), name="variant", dtype=object), study)


def stack_scores(results: list[xr.Dataset], labels: pd.Index, study: xr.Dataset) -> xr.Dataset:
    """Join per-image scores along a new dimension."""
    joined = xr.concat(results, labels, data_vars="all", coords="different", compat="equals")
    return schema.finish(joined.drop_attrs(deep=False), **schema.provenance(study))


def ioc_grid(
    study: xr.Dataset,
    *,
    kernel: Sequence[str] = options.KERNELS,
    parameters: Sequence[str] = ("global", "per_image", "hierarchical"),
    validation: Sequence[str] = ("nested", "loso", "lofo", "upper"),
    model: xr.DataArray | None = None,
    metrics: Iterable[str] = _BITS,
) -> xr.Dataset:
    """Every combination of options, over (kernel, parameters, components, validation, image).

    ``components`` is ``"kde"`` alone, with the ``"background"`` (uniform and centre bias), and, if
    you pass one, with the ``"model"`` too.
    """
    mixtures: dict[str, Any] = {
        name: {"components": parts} for name, parts in _COMPONENT_SETS.items()
    }
    mixtures |= {} if model is None else {"model": {"model": model}}
    axes = {
        "kernel": schema.check_names("kernel", kernel, options.KERNELS),
        "parameters": schema.check_names("parameters", parameters, options.POOLINGS),
        "components": list(mixtures),
        "validation": schema.check_names("validation", validation, (*options.VALIDATIONS, "upper")),
    }
    variants = {
        ", ".join((k, p, c, v)): {"kernel": k, "parameters": p, "validation": v} | mixtures[c]
        for k, p, c, v in product(*axes.values())
    }
    return _unstack(ioc_variants(study, variants, metrics=metrics), axes)


def _unstack(scores: xr.Dataset, axes: dict[str, list[str]]) -> xr.Dataset:
    shape, dims = (*map(len, axes.values()), -1), (*axes, "image")
    variables = {name: (dims, values.values.reshape(shape)) for name, values in scores.items()}
    labels = {name: pd.Index(values, dtype=object) for name, values in axes.items()}
    return schema.finish(
        xr.Dataset(variables, schema.image_coords(scores) | labels), **scores.attrs
    )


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
    study: xr.Dataset, *, model: xr.DataArray | None = None, metrics: Iterable[str] = _BITS
) -> xr.Dataset:
    """From a 1-degree KDE to the full mixture, one ingredient a step.

    Returns scores over (validation, step, image). ``"loso"`` is how the paper scores each step, and
    ``"nested"`` is what survives on subjects that had no say in the parameters.
    """
    steps = ladder_steps(model)
    axes = {"validation": ["loso", "nested"], "step": list(steps)}
    variants = {f"{s}, {v}": steps[s] | {"validation": v} for v, s in product(*axes.values())}
    return _unstack(ioc_variants(study, variants, metrics=metrics), axes)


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


def extreme_images(fit: xr.Dataset, count: int = 3) -> pd.DataFrame:
    """The images with the lowest and highest value of each parameter. Bandwidths are in degrees."""
    fit = schema.require_fit(fit)
    values = fit["weight"].to_pandas().add_prefix("weight_")
    for name in ("alpha", "pilot_bandwidth", "bandwidth"):
        values.insert(
            0, name, fit[name].values / (1 if name == "alpha" else schema.px_per_degree(fit))
        )
    ends = {
        (name, end): pick(column.dropna(), count)
        for name, column in values.items()
        for end, pick in (("lowest", pd.Series.nsmallest), ("highest", pd.Series.nlargest))
        if np.isfinite(column).any()
    }
    return pd.concat(ends, names=["parameter", "end"]).rename("value").reset_index()
