"""Do two rankings agree?"""

from typing import Any

import numpy as np
import xarray as xr

from workbench import schema, stats
from workbench.semantic.rankings import (
    _LOWEST,
    METRICS,
    _per_image,
    _Rankings,
    _rankings,
    _sampled,
    _with_people_sampled,
)


def _partial_tau(taus: np.ndarray) -> np.ndarray:
    """From the taus of reference and prediction, reference and control, and the last two."""
    direct, reference, predicted = np.moveaxis(taus, -1, 0)
    spread = np.sqrt((1 - reference**2) * (1 - predicted**2))
    return stats.divide(direct - reference * predicted, spread)


def _estimate_partial_tau(rankings: _Rankings) -> stats.Estimate:
    shared = _per_image(*rankings.predicted)[:, 1]

    def taus(reference: np.ndarray) -> np.ndarray:
        with_reference = [_per_image(reference, one)[..., 1] for one in rankings.predicted]
        return np.stack(np.broadcast_arrays(*with_reference, shared), axis=-1)

    def statistic(reference: np.ndarray) -> np.ndarray:
        return _partial_tau(stats.mean(np.moveaxis(taus(reference), -2, 0)))

    values = taus(rankings.reference)
    known = ~np.isnan(values)
    without_each = stats.divide(
        np.nansum(values, axis=0) - np.nan_to_num(values), known.sum(axis=0) - known
    )
    estimate = stats.jackknife(statistic(rankings.reference), _partial_tau(without_each))
    return _with_people_sampled(estimate, rankings, statistic)


def agreement(reference: Any, predicted: Any, *, control: Any = None) -> xr.Dataset:
    """How well predicted importances rank each scene's objects.

    Parameters
    ----------
    reference, predicted
        Tables with the columns image, object and importance, or results with ``importance``. If the
        reference has a ``person`` column, or ``person_importance``, people count as sampled too.
    control
        A third ranking, such as `mask_area`. It adds Kendall's ``partial_tau``, which is the
        agreement that is left when that is held constant.

    Returns
    -------
    ``top_object_accuracy`` (the first object wins ties) and the mean ``kendall_tau`` (tau-b) over
    the shared images, with 95% intervals ``*_low`` and ``*_high``; ``chance_accuracy``; and
    ``n_images``. The coordinate ``interval`` says what was sampled, and ``reason`` why there is none.
    """
    rankings = _rankings(reference, [predicted] if control is None else [predicted, control])

    def scores(reference: np.ndarray) -> np.ndarray:
        return _per_image(reference, rankings.predicted[0])

    estimate = stats.estimate_mean(scores(rankings.reference))
    estimate = _with_people_sampled(
        estimate, rankings, lambda draws: stats.mean(scores(draws).swapaxes(0, 1))
    )
    low, high = stats.bounded_interval(estimate, _LOWEST, 1)
    figures = dict(zip(METRICS, np.column_stack([estimate.value, low, high]), strict=True))
    if control is not None:
        controlled = _estimate_partial_tau(rankings)
        figures["partial_tau"] = np.array(
            [controlled.value, *stats.bounded_interval(controlled, -1, 1)]
        )

    objects = np.isfinite(rankings.reference).sum(axis=1)
    variables = {"chance_accuracy": (1 / objects).mean(), "n_images": len(objects)}
    for name, (value, lower, upper) in figures.items():
        variables |= {name: value, f"{name}_low": lower, f"{name}_high": upper}
    complete = all(np.isfinite(figure).all() for figure in figures.values())
    coords = {
        "interval": f"95% interval of the mean, over {_sampled(rankings)}",
        "reason": "" if complete else "too few images with distinct ranks for an interval",
    }
    origin = schema.provenance(reference) if isinstance(reference, xr.Dataset) else {}
    return schema.finish(xr.Dataset(variables, coords), **origin, sampled=_sampled(rankings))
