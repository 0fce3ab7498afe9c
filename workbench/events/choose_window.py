"""Let the data choose a window, or a detector (after Thrash and Barisic)."""

import math
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.events import detectors
from workbench.events.detect_fixations import (
    METHODS,
    Trace,
    find_spans,
    in_fixation,
    kappa,
    require_gaze,
    traces,
)
from workbench.events.detectors import Window
from workbench.runtime import scheduling
from workbench.runtime.compiling import compiled

DISTANCES = {"euclidean": 2, "manhattan": 1, "gaussian": 0}
RADII = tuple(np.round(0.125 * 2 ** (np.arange(12) / 2), 3))
INTERVALS = (10, 20, 30, 45, 60, 80, 100, 150, 200)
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


def choose_window(
    gaze: xr.Dataset,
    *,
    by: str | None = "subject",
    criterion: str = "sound",
    distance: str = "euclidean",
    radii: Sequence[float] = RADII,
    intervals: Sequence[float] = INTERVALS,
    weights: tuple[float, float] = (1 / 3, 1 / 3),
    softness: float = 1.0,
) -> xr.Dataset:
    """Find the spatiotemporal window that best describes each participant's or task's gaze.

    Parameters
    ----------
    gaze
        From `read_gaze`.
    by
        The coordinate of the trials whose values each get a window, or None for one window.
    criterion
        ``"sound"`` makes every window explain the same samples, and each fixation pay for its start
        and end. ``"published"`` is the paper's BIC, which favours degenerate windows.
    distance, weights, softness
        The paper's 1a with m = 2 (``"euclidean"``) or 1 (``"manhattan"``), or its 1b
        (``"gaussian"``); its w1 and w2; and its s.
    radii, intervals
        The candidates, in degrees and ms.

    Returns
    -------
    ``criterion``, ``published_bic`` (lower is better in both), ``error`` and ``n_fixations`` over
    (group, radius, interval), and each group's ``best_radius``, ``best_interval`` and whether that
    lies ``on_edge`` of the grid. Pass it to `detect_fixations` as ``window=``.
    """
    schema.check_choice("criterion", criterion, ("sound", "published"))
    schema.check_choice("distance", distance, DISTANCES)
    gaze = require_gaze(gaze)
    schema.check_choice(
        "by", by, (None, *(name for name in gaze.coords if gaze[name].dims == ("trial",)))
    )
    if min(*weights, softness, *radii, *intervals) <= 0 or sum(weights) >= 1:
        raise ValueError(
            "Radii, intervals, softness and weights must be positive, and the weights add up to "
            "below 1."
        )
    sizes = np.unique(np.array(radii, float)), np.unique(np.array(intervals, float))
    shape = DISTANCES[distance], float(weights[0]), float(weights[1]), float(softness)
    windows = [Window(radius, interval, *shape) for radius, interval in product(*sizes)]
    found, _ = traces(gaze)
    group, labels = pd.factorize(gaze[by].values if by else np.full(len(found), "all", object))
    evidence, observations = zip(*map(_evidence, found), strict=True)

    def sums_for(window: Window) -> np.ndarray:
        parts = [
            _sums(*t, e, detectors.windowed(*t, window), window)
            for t, e in zip(found, evidence, strict=True)
        ]
        return np.eye(len(labels))[group].T @ parts

    sums = np.stack(
        scheduling.run_all([partial(sums_for, w) for w in windows], "Trying windows", here=True),
        axis=1,
    )
    values = _criteria(sums, np.bincount(group, observations)[:, None], 5)
    chosen = np.nan_to_num(
        values["criterion" if criterion == "sound" else "published_bic"], nan=np.inf
    )
    # Windows that find the same fixations tie, and the larger ones lie further from splitting them.
    best = (
        chosen.shape[1]
        - 1
        - (chosen <= chosen.min(axis=1, keepdims=True) + 1e-9)[:, ::-1].argmax(axis=1)
    )
    places = np.unravel_index(best, list(map(len, sizes)))
    on_edge = np.any(
        [(len(s) > 1) & ((p == 0) | (p == len(s) - 1)) for p, s in zip(places, sizes, strict=True)],
        axis=0,
    )
    if on_edge.any():
        warnings.warn(
            f"The best window of {', '.join(map(str, labels[on_edge][:5]))} is on the edge of "
            "the grid. Widen radii or intervals.",
            stacklevel=2,
        )
    variables: dict[str, Any] = {
        name: (("group", "radius", "interval"), v.reshape(len(labels), len(sizes[0]), -1))
        for name, v in values.items()
    }
    variables |= {
        "best_radius": ("group", sizes[0][places[0]]),
        "best_interval": ("group", sizes[1][places[1]]),
        "on_edge": ("group", on_edge),
    }
    result = xr.Dataset(variables, {"group": labels, "radius": sizes[0], "interval": sizes[1]})
    settings: dict[str, Any] = {
        "by": by or "",
        "chosen_by": criterion,
        "power": shape[0],
        "weights": list(shape[1:3]),
        "softness": shape[3],
    }
    return schema.finish(result, **settings, **schema.provenance(gaze), **schema.degrees_note(gaze))


def compare_detectors(
    gaze: xr.Dataset, detectors: Mapping[str, Mapping[str, Any]] | None = None
) -> xr.Dataset:
    """Rate detectors without ground truth, by the criteria of `choose_window`.

    `detectors` maps names to options of `detect_fixations`; by default each method at its defaults.
    If the file lists fixations, ``kappa`` is each detector's agreement with them, sample by sample.
    """
    gaze = require_gaze(gaze)
    has_own = bool(gaze["tracker_onset"].count())
    detectors = detectors or {
        name: {"method": name} for name in METHODS if has_own or name != "tracker"
    }
    found, _ = traces(gaze)
    evidence, observations = zip(*map(_evidence, found), strict=True)
    theirs = np.concatenate(list(map(in_fixation, found, find_spans(gaze, found, "tracker"))))
    sums, kappas = [], []
    for options in detectors.values():
        spans = find_spans(gaze, found, **options)
        sums.append(
            np.sum(
                [
                    _sums(*t, e, own, Window(1.0, 1.0))
                    for t, e, own in zip(found, evidence, spans, strict=True)
                ],
                axis=0,
            )
        )
        kappas.append(
            kappa(np.concatenate(list(map(in_fixation, found, spans))), theirs)
            if has_own
            else np.nan
        )
    values = _criteria(np.array(sums), sum(observations), 2) | {"kappa": np.array(kappas)}
    result = xr.Dataset(
        {name: ("detector", v) for name, v in values.items()}, {"detector": list(detectors)}
    )
    return schema.finish(result, **schema.provenance(gaze))
