"""Is one ranking better than others?"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from workbench import schema, stats
from workbench.semantic.rankings import (
    _LOWEST,
    METRICS,
    _per_image,
    _rankings,
    _sampled,
    _with_people_sampled,
)


def compare(reference: Any, predicted: Any, baselines: Mapping[str, Any]) -> xr.Dataset:
    """Whether `predicted` agrees with the reference better than each baseline does.

    Returns the ``difference`` over (baseline, metric), its two-sided 95% interval, and the
    one-tailed ``p_value`` of a paired t test over the images (and people, as in `agreement`). Hits
    and ranks tie often, so p is never below what a sign test could give. With fewer than five
    images that rules out p < .05, and the coordinate ``reason`` says so.
    """
    if not baselines:
        raise ValueError("Give at least one baseline, as {name: importances}.")
    rankings = _rankings(reference, [predicted, *baselines.values()])

    def gains(reference: np.ndarray) -> np.ndarray:
        ours, *theirs = (_per_image(reference, one) for one in rankings.predicted)
        return np.stack([ours - other for other in theirs], axis=-2)

    observed = gains(rankings.reference)
    estimate = stats.estimate_mean(observed)
    estimate = _with_people_sampled(
        estimate, rankings, lambda draws: stats.mean(gains(draws).swapaxes(0, 1))
    )
    low, high = stats.bounded_interval(estimate, _LOWEST - 1, 1 - _LOWEST)
    smallest_p = 0.5**estimate.units
    p_value = np.maximum(stats.p_value(estimate, two_sided=False), smallest_p)
    reason = np.where(smallest_p < 0.05, "", "too few images for p to fall below .05")

    dims = ("baseline", "metric")
    statistics = {"difference": estimate.value, "low": low, "high": high, "p_value": p_value}
    coords = {
        "baseline": list(baselines),
        "metric": list(METRICS),
        "interval": f"95% interval of the paired difference, over {_sampled(rankings)}",
        "reason": (dims, reason.astype(object)),
    }
    result = xr.Dataset({name: (dims, values) for name, values in statistics.items()}, coords)
    origin = schema.provenance(reference) if isinstance(reference, xr.Dataset) else {}
    return schema.finish(result, **origin, sampled=_sampled(rankings))
