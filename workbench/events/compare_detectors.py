"""Rate detectors without ground truth."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from workbench import schema
from workbench.events.criteria import _criteria, _evidence, _sums
from workbench.events.detectors import Window
from workbench.events.spans import METHODS, find_spans, in_fixation, kappa
from workbench.events.traces import require_gaze, traces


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
