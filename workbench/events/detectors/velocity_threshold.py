"""The classic velocity threshold, I-VT."""

import numpy as np

from workbench.events.detectors.signals import (
    SHORTEST_STEP,
    bridge,
    calm_runs,
    sampling_step,
    speeds,
)
from workbench.runtime.compiling import compiled

_SPAN = 4.1  # ms on either side; over 4, so that a clock's jitter does not round a sample away


@compiled
def velocity_threshold(
    time: np.ndarray, x: np.ndarray, y: np.ndarray, threshold: float, min_duration: float
) -> np.ndarray:
    """Runs of samples slower than `threshold` deg/s, measured over about 8 ms whatever the rate."""
    reach = int(_SPAN / max(sampling_step(time), SHORTEST_STEP))
    speed = speeds(time, bridge(time, x), bridge(time, y), reach)
    return calm_runs(time, speed < threshold, min_duration)
