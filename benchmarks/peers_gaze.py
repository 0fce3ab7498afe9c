"""Detection and ASC reading against their peers. Run: python -m benchmarks.peers_gaze"""

import gzip
import logging
import os
import tempfile
import warnings
from functools import partial
from pathlib import Path

import mne
import numpy as np
import pymovements
import remodnav

import workbench as wb
from benchmarks import big_files
from benchmarks.report import publish, race, seconds
from tests.events import lund
from workbench.events.traces import traces_of

ASC_FILES = (
    "eyelink-eyelinker/mono2000",
    "eyelink-eyelinker/binoRemote500",
    "eyelink-pylink/picture",
    "eyelink-pylink/freeview",
)


def their_ivt(position, rate):
    velocities = np.gradient(position, axis=0) * rate
    steps = np.arange(len(position)) * (1000 // rate)
    pymovements.events.ivt(velocities, timesteps=steps, velocity_threshold=30)


def their_idt(position, rate):
    pymovements.events.idt(position, timesteps=np.arange(len(position)) * (1000 // rate))


def their_adaptive(position, rate):
    classifier = remodnav.EyegazeClassifier(px2deg=1, sampling_rate=rate, pursuit_velthresh=1e6)
    classifier(classifier.preproc(np.rec.fromarrays(position.T, names="x,y")))


DETECTORS = {
    "ivt": ("pymovements", their_ivt),
    "idt": ("pymovements", their_idt),
    "adaptive": ("REMoDNaV", their_adaptive),
}


def detection(method, gaze, rate, what):
    peer, detect = DETECTORS[method]
    positions = [np.column_stack(trace[1:]) for trace in traces_of(gaze)]
    theirs = seconds(lambda: [detect(position, rate) for position in positions])
    ours = seconds(partial(wb.detect_fixations, gaze, method=method), 9)
    return race(f"`{method}` on {what}", peer, theirs, ours)


def reading(path):
    ours = seconds(partial(wb.read_gaze, path))
    task = f"Read {path.name}, {path.stat().st_size / 1e6:.1f} MB"
    for peer, read in {
        "pymovements": partial(pymovements.gaze.from_asc, events=True),
        "MNE": mne.io.read_raw_eyelink,
    }.items():
        try:
            yield race(task, peer, seconds(partial(read, path)), ours)
        except Exception as error:
            yield {"Task": task, "Peer": peer, "Theirs": f"fails ({type(error).__name__})"}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    data = Path(os.environ["WORKBENCH_DATA"])
    # REMoDNaV 1.1.2 fails on NaN under SciPy 1.17 without this.
    remodnav.clf.savgol_filter = partial(remodnav.clf.savgol_filter, mode="nearest")

    gaze = wb.read_gaze(lund.files(data))
    rows = [detection(method, gaze, 500, "14 Lund recordings") for method in DETECTORS]
    hour = wb.read_gaze(
        big_files.samples([6000] * 600, lost=0), screen=big_files.SCREEN, px_per_degree=35
    )
    rows.append(detection("ivt", hour, 1000, "a simulated hour at 1000 Hz"))
    with tempfile.TemporaryDirectory() as folder:
        for name in ASC_FILES:
            path = Path(folder, f"{Path(name).name}.asc")
            path.write_bytes(gzip.decompress((data / f"vendor/{name}.asc.gz").read_bytes()))
            rows += reading(path)
    publish("peers-gaze", rows)
