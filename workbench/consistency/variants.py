"""The analyses of "Raising the Ceiling": what each ingredient of the estimator adds."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import pandas as pd
import xarray as xr

from workbench import schema
from workbench.consistency.ioc import METRICS, ioc
from workbench.density import options
from workbench.density.cached_fit import cached_fit
from workbench.runtime import progress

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
IN_BITS = ("log_likelihood", "information_gain")


def fit_variant(study: xr.Dataset, variant: str | Mapping[str, Any] = "default") -> xr.Dataset:
    """The fit behind a variant. The upper estimate uses the parameters that LOSO chooses."""
    if isinstance(variant, str):
        schema.check_choice("variant", variant, VARIANTS)
        variant = VARIANTS[variant]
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
    metrics: Iterable[str] = IN_BITS,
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

    results = progress.in_steps(score, variants)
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
    metrics: Iterable[str] = IN_BITS,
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
    return unstack_scores(ioc_variants(study, variants, metrics=metrics), axes)


def unstack_scores(scores: xr.Dataset, axes: dict[str, list[str]]) -> xr.Dataset:
    shape, dims = (*map(len, axes.values()), -1), (*axes, "image")
    variables = {name: (dims, values.values.reshape(shape)) for name, values in scores.items()}
    labels = {name: pd.Index(values, dtype=object) for name, values in axes.items()}
    return schema.finish(
        xr.Dataset(variables, schema.image_coords(scores) | labels), **scores.attrs
    )
