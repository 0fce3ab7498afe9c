"""Consistency within windows of time."""

from collections.abc import Iterable, Sequence
from typing import Any

import xarray as xr

from workbench import schema
from workbench.consistency.ioc import METRICS, ioc
from workbench.consistency.observer_curve import only_fixations
from workbench.consistency.variants import stack_scores
from workbench.density.fit import fit
from workbench.runtime import progress


def ioc_over_time(
    study: xr.Dataset,
    by: str = "order",
    bins: Sequence[float] = (1, 2, 3, 4, 5, 6, 7, 8),
    *,
    metrics: Iterable[str] = METRICS,
    **options: Any,
) -> xr.Dataset:
    """How well observers agree within each window, from a separate fit to that window's fixations.

    Parameters
    ----------
    study
        From `read_fixations` or `load_dataset`.
    by, bins
        ``"order"`` (the fixation number) or ``"onset"`` (ms), and the windows' edges. A window is
        labelled by its start. A study without onsets takes the sum of the earlier durations.
    metrics
        As in `ioc`.
    **options
        For `fit`.

    Notes
    -----
    A window with fewer fixations scores lower for that reason alone, so use windows of like size.
    """
    study = schema.require_study(study)
    windows, labels = schema.categories(schema.values_of(study, by), bins)
    real = study["x"].notnull().values
    results = progress.in_steps(
        lambda window: ioc(
            fit(only_fixations(study, windows == window), **options), metrics=metrics
        ),
        {f"{by} {start:g}": window for window, start in enumerate(labels)},
    )
    scores = stack_scores(results, labels.rename(by), study)
    # A late window may lack a few observers, which does not make it another group.
    present = [set(study["subject"].values[(windows == n) & real]) for n in range(len(labels))]
    if all(len(people & present[0]) > len(people) / 2 for people in present if people):
        return scores.drop_vars("observer_set")
    return scores
