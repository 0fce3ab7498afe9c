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
from benchmarks.report import publish, race, seconds
from tests.events import lund
from workbench.events.traces import traces_of

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    data = Path(os.environ["WORKBENCH_DATA"])
    gaze = wb.read_gaze(lund.files(data))
    positions = [np.column_stack(trace[1:]) for trace in traces_of(gaze)]
    # REMoDNaV 1.1.2 fails on NaN under SciPy 1.17 without this.
    remodnav.clf.savgol_filter = partial(remodnav.clf.savgol_filter, mode="nearest")

    def their_ivt():
        for p in positions:
            velocities = np.gradient(p, axis=0) * 500
            pymovements.events.ivt(
                velocities, timesteps=np.arange(len(p)) * 2, velocity_threshold=30
            )

    def their_idt():
        for p in positions:
            pymovements.events.idt(p, timesteps=np.arange(len(p)) * 2)

    def their_adaptive():
        for p in positions:
            classifier = remodnav.EyegazeClassifier(
                px2deg=1, sampling_rate=500, pursuit_velthresh=1e6
            )
            classifier(classifier.preproc(np.rec.fromarrays(p.T, names="x,y")))

    peers = {
        "ivt": ("pymovements", their_ivt),
        "idt": ("pymovements", their_idt),
        "adaptive": ("REMoDNaV", their_adaptive),
    }
    rows = [
        race(
            f"`{method}` on 14 Lund recordings",
            peer,
            seconds(work, 2),
            seconds(partial(wb.detect_fixations, gaze, method=method), 9),
        )
        for method, (peer, work) in peers.items()
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name in ("mono2000", "binoRemote500"):
            path = Path(folder, f"{name}.asc")
            path.write_bytes(
                gzip.decompress((data / f"vendor/eyelink-eyelinker/{name}.asc.gz").read_bytes())
            )
            ours = seconds(partial(wb.read_gaze, path))
            for peer, read in {
                "pymovements": partial(pymovements.gaze.from_asc, events=True),
                "MNE": mne.io.read_raw_eyelink,
            }.items():
                try:
                    rows.append(
                        race(f"Read {path.name}", peer, seconds(partial(read, path), 2), ours)
                    )
                except Exception as error:
                    rows.append(
                        {
                            "Task": f"Read {path.name}",
                            "Peer": peer,
                            "Theirs": f"fails ({type(error).__name__})",
                        }
                    )
    publish("peers-gaze", rows)
