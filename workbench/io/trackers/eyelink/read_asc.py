"""An ASC file as a recording."""

from pathlib import Path

import numpy as np
import pandas as pd

from workbench.io.trackers.clocks import spread_repeats
from workbench.io.trackers.eyelink.messages import MessageReader, Trial
from workbench.io.trackers.eyelink.scan import Scan, scan
from workbench.io.trackers.eyes import EYE_COLUMNS, one_eye
from workbench.io.trackers.recording import EVENT_COLUMNS, ReadOptions, Recording


def read_asc(path: Path, options: ReadOptions) -> Recording:
    """Each START begins a trial, as does a later TRIALID, picture or `start_message` within it."""
    scanned = scan(path)
    reader = MessageReader(scanned.time, options.start_message)
    for line, samples_before in scanned.other_lines:
        reader.read(line, samples_before)
    if not reader.trials:
        raise ValueError(f"{path.name} has no START line. Convert the EDF file with edf2asc.")
    if options.eye is not None and not any(options.eye in trial.eyes for trial in reader.trials):
        raise ValueError(f"{path.name} has no samples of the {options.eye} eye. Leave out eye=.")
    return Recording(
        format="EyeLink ASC",
        trials=pd.DataFrame([trial.columns for trial in reader.trials]),
        samples=_samples(scanned, reader.trials, options.eye),
        fixations=pd.DataFrame(reader.fixations, columns=EVENT_COLUMNS),
        screen=reader.screen,
    )


def _samples(scanned: Scan, trials: list[Trial], eye: str | None) -> pd.DataFrame:
    """The samples from the first START on. Which eyes a line holds can differ between trials."""
    edges = [*(trial.first_sample for trial in trials), len(scanned.time)]
    values = np.full((len(scanned.time), len(EYE_COLUMNS)), np.nan)
    for trial, end in zip(trials, edges[1:], strict=True):
        part = slice(trial.first_sample, end)
        eyes = {
            name: recorded[part]
            for name, recorded in zip(trial.eyes, scanned.eyes, strict=False)
            if eye in (None, name)
        }
        if eyes:
            values[part] = one_eye(eyes, None)
    samples = pd.DataFrame(values[edges[0] :], columns=EYE_COLUMNS)
    samples["trial"] = np.repeat(np.arange(len(trials)), np.diff(edges))
    samples["time"] = spread_repeats(scanned.time[edges[0] :])
    return samples
