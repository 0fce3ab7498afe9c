"""How well fixations describe a trace, without ground truth."""

import math
from typing import Any

import numpy as np

from workbench.events import detectors
from workbench.events.detectors import Window
from workbench.events.traces import Trace
from workbench.runtime.compiling import compiled

_LAG = 16  # ms over which a displacement is measured
# Any window takes in the ends of saccades. At full price they would make splitting worthwhile.
_EDGES = 0.06
_TAILS, _MOVING = (
    20,
    10,
)  # a resting eye's degrees of freedom; a moving eye's scale, in resting ones


def _evidence(trace: Trace) -> tuple[np.ndarray, float]:
    """Each sample's log-likelihood ratio of rest to movement, and the number of independent ones.

    It rests on displacements, whose scale is measured. So drift and correlated noise are part of
    rest.
    """
    step = detectors.typical(np.diff(trace.time))
    reach = int(_LAG / 2 / step + 0.5) if step > 0 else 0
    speed = detectors.speeds(
        trace.time, *(detectors.bridge(trace.time, v) for v in trace[1:]), reach
    )
    floor = (
        1e-3 * np.nan_to_num(np.fmax.reduce(speed, initial=0)) or 1
    )  # integer pixels can stand still
    squared = (speed / np.fmax(detectors.typical(speed), floor)) ** 2 * 2 * np.log(2)
    rest = -(_TAILS / 2 + 1) * np.log1p(squared / _TAILS)
    moving = -1.5 * np.log1p(squared / _MOVING**2) - 2 * np.log(_MOVING)
    return np.nan_to_num(rest - moving) / max(reach, 1), np.isfinite(speed).sum() / max(reach, 1)


@compiled
def _sums(
    time: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    evidence: np.ndarray,
    spans: np.ndarray,
    window: Window,
) -> np.ndarray:
    """The number of fixations, the evidence in their best stretches, and their squared errors."""
    gained = squares = 0.0
    for first, last in spans:
        best = running = error = known = 0.0
        across, down = np.nanmean(x[first : last + 1]), np.nanmean(y[first : last + 1])
        for i in range(first, last + 1):
            running = max(running + evidence[i], 0.0)
            best = max(best, running)
            if not math.isnan(x[i]):
                seconds = (time[i] - (time[first] + time[last]) / 2) / 1000
                error, known = (
                    error + detectors.distance(x[i] - across, y[i] - down, seconds, window),
                    known + 1,
                )
        edges = evidence[first : last + 1].sum() - best
        gained, squares = gained + best + _EDGES * edges, squares + (error / max(known, 1)) ** 2
    return np.array([len(spans), gained, squares])


def _criteria(sums: np.ndarray, observations: Any, parameters: int) -> dict[str, np.ndarray]:
    count, gained, squares = np.moveaxis(sums, -1, 0)
    some = np.where((count > 0) & (squares > 0), count, np.nan)
    return {
        "criterion": -2 * gained + 2 * count * np.log(np.maximum(observations, 2)),
        "published_bic": some * np.log(squares / some) + parameters * np.log(some),
        "error": np.sqrt(squares / some),
        "n_fixations": count.astype(int),
    }
