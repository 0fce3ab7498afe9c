"""Consistency under several estimators, as in "Raising the Ceiling"."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
import xarray as xr

from workbench import schema
from workbench.consistency.ioc import METRICS, ioc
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
IN_BITS = ("log_likelihood", "information_gain")
_USUAL = ("baseline", "paper, tuned", "paper, nested", "default")


def fit_variant(study: xr.Dataset, variant: str | Mapping[str, Any] = "default") -> xr.Dataset:
    """The fit behind a variant, reused if this process has made it before.

    Parameters
    ----------
    study
        From `read_fixations` or `load_dataset`.
    variant
        A name from `VARIANTS`, or options of `fit`. The upper estimate, which has no validation,
        uses the parameters that ``"loso"`` chooses.

    Returns
    -------
    What `fit` returns, in memory.

    Examples
    --------
    >>> wb.fit_variant(wb.simulate_study(3), "baseline").attrs["kernel"]
    'fixed'
    """
    if isinstance(variant, str):
        schema.check_choice("variant", variant, VARIANTS)
        variant = VARIANTS[variant]
    options = dict(variant)
    if options.get("validation") == "upper":
        options["validation"] = "loso"
    return cached_fit(schema.require_study(study), **options)


def ioc_variants(
    study: xr.Dataset,
    variants: Mapping[str, Mapping[str, Any]] | Sequence[str] = _USUAL,
    *,
    metrics: Iterable[str] = IN_BITS,
) -> xr.Dataset:
    """Inter-observer consistency under several estimators.

    Parameters
    ----------
    study
        From `read_fixations` or `load_dataset`.
    variants
        Names from `VARIANTS`, or a mapping from your own names to options of `fit`. Here
        ``validation`` may also be ``"upper"``: no validation at all.
    metrics
        As in `ioc`.

    Returns
    -------
    Scores over (variant, image), for `summarize` and `compare`.

    Notes
    -----
    A fit that was finished earlier in this process is reused, unless data or settings differ.

    Examples
    --------
    >>> variants = {"fixed": {"kernel": "fixed"}, "adaptive": {}}
    >>> scores = wb.ioc_variants(wb.load_dataset("demo"), variants)
    >>> bool(wb.compare(scores, "fixed").difference.min() > 0)
    True
    """
    if not isinstance(variants, Mapping):
        names = schema.check_names("A variant", variants, VARIANTS)
        variants = {name: VARIANTS[name] for name in names}
    study = schema.require_study(study)
    metrics = schema.check_names("A metric", metrics, METRICS)

    def score(variant: Mapping[str, Any]) -> xr.Dataset:
        held_out = variant.get("validation") != "upper"
        return ioc(fit_variant(study, variant), metrics=metrics, held_out=held_out)

    results = progress.in_steps(score, variants)
    return stack_scores(results, pd.Index(list(variants), name="variant", dtype=object), study)


def stack_scores(results: list[xr.Dataset], labels: pd.Index, study: xr.Dataset) -> xr.Dataset:
    """Join per-image scores along a new dimension."""
    joined = xr.concat(results, labels, data_vars="all", coords="different", compat="equals")
    return schema.finish(joined.drop_attrs(deep=False), **schema.provenance(study))


def unstack_scores(scores: xr.Dataset, axes: dict[str, list[str]]) -> xr.Dataset:
    """Turn variants that run through every combination of the axes' labels into those dimensions."""
    dims = (*axes, "image")
    shape = (*(len(labels) for labels in axes.values()), scores.sizes["image"])
    variables = {name: (dims, score.values.reshape(shape)) for name, score in scores.items()}
    coords = {name: pd.Index(labels, dtype=object) for name, labels in axes.items()}
    result = xr.Dataset(variables, schema.image_coords(scores)).assign_coords(coords)
    return schema.finish(result, **scores.attrs)
