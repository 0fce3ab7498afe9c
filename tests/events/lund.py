"""The 14 Lund image recordings that both coders labelled, and ways to degrade them."""

import numpy as np

import workbench as wb
from workbench.events.spans import find_spans, in_fixation
from workbench.events.traces import Trace, traces_of

CONDITIONS = {  # noise in degrees, share of samples lost in bursts, lowest sampling step in ms
    "as recorded": (0, 0, 0),
    "0.1° of noise": (0.1, 0, 0),
    "10% lost": (0, 0.1, 0),
    "120 Hz": (0, 0, 8),
    "60 Hz": (0, 0, 16),
    "30 Hz": (0, 0, 32),
    "infant-like: 0.3°, 20% lost, 120 Hz": (0.3, 0.2, 8),
}


def files(data, coder="MN"):
    folder = data / "lund2013/annotated_data"
    paths = sorted((folder / "data used in the article/img").glob(f"*_{coder}.mat"))
    mended = folder / "fix_by_Zemblys2018/UH29_img_Europe_labelled_FIX_MN.mat"
    return [mended if path.name == "UH29_img_Europe_labelled_MN.mat" else path for path in paths]


def recordings(data):
    """Each recording's trace, and whether each of the two coders saw a fixation at each sample."""
    gazes = [wb.read_gaze(files(data, coder)) for coder in ("MN", "RA")]
    found = traces_of(gazes[0])
    labels = [
        list(map(in_fixation, found, find_spans(gaze, found, "tracker"), strict=True))
        for gaze in gazes
    ]
    return list(zip(found, map(np.stack, zip(*labels, strict=True)), strict=True))


def degrade(trace, labels, noise, loss, step):
    random = np.random.default_rng(0)
    every = max(1, round(step / np.median(np.diff(trace.time))))
    time, x, y = (values[::every].copy() for values in trace)
    x, y = random.normal([x, y], noise)
    for start in random.uniform(time[0], time[-1], int(loss * np.ptp(time) / 30)):
        lost = (time > start) & (time < start + 30)
        x[lost] = y[lost] = np.nan
    return Trace(time, x, y), labels[:, ::every]
