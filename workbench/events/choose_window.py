"""Let the data choose a window, or a detector (after Thrash and Barisic)."""

import warnings
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.events import detectors
from workbench.events.criteria import _criteria, _evidence, _sums
from workbench.events.detectors import Window
from workbench.events.traces import require_gaze, traces
from workbench.runtime import scheduling

DISTANCES = {"euclidean": 2, "manhattan": 1, "gaussian": 0}
RADII = tuple(np.round(0.125 * 2 ** (np.arange(12) / 2), 3))
INTERVALS = (10, 20, 30, 45, 60, 80, 100, 150, 200)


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
