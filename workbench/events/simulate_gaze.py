"""Simulated raw gaze, whose true fixations are known."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

from workbench import schema
from workbench.io.export import to_table
from workbench.io.read_gaze import as_gaze
from workbench.io.trackers.recording import EVENT_COLUMNS, Recording

_NOISE_MEMORY = 6  # ms


def simulate_gaze(
    study: xr.Dataset | None = None,
    *,
    rate: float = 500,
    noise: float = 0.05,
    drift: float = 0.2,
    blinks: float = 0.03,
    seed: int = 0,
) -> xr.Dataset:
    """Simulate a tracker's samples for a study's fixations, or for 100 directed fixations.

    Saccades follow the main sequence and end in an oscillation. The true fixations stand in for the
    tracker's (``tracker_*``).

    Parameters
    ----------
    study
        Its fixations, with their durations, are replayed. By default one observer looks at targets
        at least 2 degrees apart.
    rate
        Samples a second.
    noise, drift
        The SD in degrees of the tracker's autocorrelated noise, and of the eye's random walk over a
        second.
    blinks
        The share of saccades that come with a blink.
    seed
        The same seed gives the same samples.
    """
    if not 10 <= rate <= 5000 or min(noise, drift, blinks) < 0:
        raise ValueError("rate must be from 10 to 5000 Hz, and noise, drift and blinks at least 0.")
    random = np.random.default_rng(seed)
    if study is None:
        places = np.cumsum(random.integers(1, 35, 100)) % 35  # never the same target twice running
        rows = pd.DataFrame(
            {
                "x": 272 + 80 * (places % 7),
                "y": 224 + 80 * (places // 7),
                "duration": 120 + random.gamma(3, 60, 100),
            }
        )
        rows = rows.assign(
            image="",
            subject="sim01",
            trial=1,
            width=1024.0,
            height=768.0,
            px_per_degree=32.0,
            stimulus="",
        )
    else:
        study = schema.require_study(study)
        rows = to_table(
            study.assign_coords(px_per_degree=("image", schema.px_per_degree(study))),
            per="fixation",
        )
        rows = rows.fillna({"duration": 250}).assign(
            stimulus=rows["image"].map(study["stimulus"].to_series())
        )
    groups = rows.groupby(["image", "subject", "trial"], sort=False)
    samples, fixations = zip(
        *(
            _trial(own, n, 1000 / rate, noise, drift, blinks, random)
            for n, (_, own) in enumerate(groups)
        ),
        strict=True,
    )
    trials = groups.head(1)[
        ["subject", "image", "width", "height", "px_per_degree", "stimulus"]
    ].reset_index(drop=True)
    recording = Recording(
        "simulation",
        trials.astype({"width": float, "height": float}),
        pd.concat(samples),
        pd.concat(fixations),
    )
    return as_gaze([recording], dataset="simulation", simulated=1)


def _trial(
    rows: pd.DataFrame,
    number: int,
    step: float,
    noise: float,
    drift: float,
    blinks: float,
    random: np.random.Generator,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    scale, duration = rows["px_per_degree"].iloc[0], rows["duration"].to_numpy()
    targets = rows[["x", "y"]].to_numpy() / scale
    jumps = np.diff(targets, axis=0, prepend=targets[:1])
    blinking = random.random(len(rows)) < blinks
    flight = 21 + 2.2 * np.hypot(*jumps.T) + 150 * blinking
    lead = np.append(0, flight[1:] + 20)  # the oscillation takes a further 20 ms
    ends = np.cumsum(lead + duration)
    time = np.arange(0, ends[-1], step)
    which = np.searchsorted(ends, time, "right")
    since = time - (ends - duration - lead)[which]
    phase, after = np.clip(since / flight[which], 0, 1), np.maximum(since - flight[which], 0)
    progress = phase**3 * (10 - 15 * phase + 6 * phase**2) + 0.06 * np.sin(
        after * np.pi / 10
    ) * np.exp(-after / 8)
    position = targets[which] + jumps[which] * (progress - 1)[:, None]

    walk = np.cumsum(random.normal(0, drift * np.sqrt(step / 1000), position.shape), axis=0)
    # Each saccade aims afresh, so it undoes the drift of the fixation before it.
    starts = np.searchsorted(which, np.arange(len(rows))).clip(0, len(time) - 1)
    position += (
        walk
        - walk[starts[which]]
        + (walk[starts[which]] - walk[starts[np.maximum(which - 1, 0)]]) * (1 - phase)[:, None]
    )
    memory = np.exp(-step / _NOISE_MEMORY)
    position += lfilter(
        [noise * np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=position.shape), axis=0
    )
    position[blinking[which] & (which > 0) & (phase > 0.1) & (phase < 0.9)] = np.nan
    samples = pd.DataFrame(position * scale, columns=["x", "y"]).assign(
        pupil=np.nan, trial=number, time=time
    )
    return samples, rows.assign(trial=number, onset=ends - duration, eye="")[EVENT_COLUMNS]
