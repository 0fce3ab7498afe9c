"""The JSON files of COCO-Search18 and COCO-Freeview."""

from pathlib import Path

import numpy as np
import pandas as pd

from workbench.io.files import read_json

SIZE = (1680, 1050)  # the screen, to which their pictures are padded


def read_rows(path: Path, encoding: str) -> pd.DataFrame:
    """One row a fixation. Each of the file's records is a trial."""
    records = read_json(path, encoding)
    try:
        trials = pd.DataFrame(records)
        lengths = trials["X"].map(len).to_numpy()
        lists = {name: trials.pop(name) for name in ("X", "Y", "T") if name in trials}
        single = trials.drop(columns=["bbox", "length"], errors="ignore")
        single = single.map(lambda value: str(value) if isinstance(value, list | dict) else value)
        rows = single.assign(image=single.pop("name"), trial=trials.index + 1).loc[
            trials.index.repeat(lengths)
        ]
        for name, role in (("X", "x"), ("Y", "y"), ("T", "duration")):
            if name in lists or role != "duration":
                # Some trials list fewer durations than positions.
                cells = zip(lists[name], lengths, strict=True)
                rows[role] = np.concatenate(
                    [np.array([*v, *[np.nan] * n][:n], float) for v, n in cells]
                )
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(
            f"{path.name} is not a list of trials with name, subject, X and Y, as COCO-Search18's "
            f"files are ({type(error).__name__}: {error}). Check the file."
        ) from error
    return rows.drop(columns="name", errors="ignore").reset_index(drop=True)
