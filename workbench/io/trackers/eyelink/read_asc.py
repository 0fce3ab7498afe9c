"""An ASC file as a recording."""

from pathlib import Path

import numpy as np
import pandas as pd

from workbench.io.trackers import accuracy
from workbench.io.trackers.clocks import block_bounds, spread_repeats
from workbench.io.trackers.eyelink.events import fixations_of, movements_of
from workbench.io.trackers.eyelink.lines import Block, Lines
from workbench.io.trackers.eyelink.scan import Scan, scan
from workbench.io.trackers.eyes import EYE_COLUMNS, one_eye
from workbench.io.trackers.recording import Frame, ReadOptions, Recording
from workbench.io.trackers.showings import by_messages


def read_asc(path: Path, options: ReadOptions) -> Recording:
    """Each START begins a block, which the messages cut into trials."""
    scanned = scan(path)
    lines = Lines()
    for line, samples_before in scanned.other_lines:
        lines.read(line, samples_before)
    if not lines.blocks:
        raise ValueError(f"{path.name} has no START line. Convert the EDF file with edf2asc.")
    if options.eye is not None and not any(options.eye in block.eyes for block in lines.blocks):
        raise ValueError(f"{path.name} has no samples of the {options.eye} eye. Leave out eye=.")
    if options.eye is not None:
        options.notes.attrs["eye"] = options.eye  # both eyes' events are kept
    if lines.is_simulated:
        options.notes.attrs["simulated"] = 1

    samples = _samples(scanned, lines.blocks, options)
    fixations = fixations_of(lines)
    errors = accuracy.from_messages(lines.messages, [one.eyes for one in lines.blocks], options)
    recording = Recording(
        format="EyeLink ASC",
        trials=_describe(lines.blocks, samples, fixations).join(errors),
        samples=samples,
        fixations=fixations,
        movements=movements_of(lines),
        frame=Frame("pixels", screen=lines.screen),
        messages=tuple(lines.messages),
    )
    return by_messages(recording, options, is_table=False)


def _describe(blocks: list[Block], samples: pd.DataFrame, fixations: pd.DataFrame) -> pd.DataFrame:
    """A block starts at its START, and ends with its last sample, or else at its END."""
    start, end = block_bounds(samples["time"].to_numpy(), samples["trial"].to_numpy(), len(blocks))
    start = np.fmin(start, [block.start for block in blocks])
    if np.isnan(start).any():
        raise ValueError("A START line has no time. Convert the EDF file again.")
    last_event = np.full(len(blocks), np.nan)
    fixation_ends = fixations["onset"].to_numpy() + fixations["duration"].to_numpy()
    np.fmax.at(last_event, fixations["trial"].to_numpy(), fixation_ends)
    for otherwise in ([block.end for block in blocks], last_event, start):
        end = np.where(np.isnan(end), otherwise, end)
    degrees = [block.px_per_degree for block in blocks]
    return pd.DataFrame({"trial_start": start, "trial_end": end, "px_per_degree": degrees})


def _samples(scanned: Scan, blocks: list[Block], options: ReadOptions) -> pd.DataFrame:
    """The samples from the first START on. Which eyes a line holds can differ between blocks."""
    edges = [*(block.first_sample for block in blocks), len(scanned.time)]
    values = np.full((len(scanned.time), len(EYE_COLUMNS)), np.nan, order="F")
    for block, end in zip(blocks, edges[1:], strict=True):
        part = slice(block.first_sample, end)
        eyes = {
            name: recorded[part]
            for name, recorded in zip(block.eyes, scanned.eyes, strict=False)
            if options.eye in (None, name)
        }
        if eyes:
            values[part] = one_eye(eyes, options)
    samples = dict(zip(EYE_COLUMNS, values[edges[0] :].T, strict=True))
    samples["trial"] = np.repeat(np.arange(len(blocks)), np.diff(edges))
    samples["time"] = spread_repeats(scanned.time[edges[0] :].copy())  # which frees the rest
    return pd.DataFrame(samples, copy=False)
