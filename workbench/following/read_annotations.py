"""People in pictures, and where annotators say that they look."""

import csv
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.io import loadmat

from workbench.following.samples import _samples
from workbench.io.tables import loading


def read_annotations(
    path: str | PathLike[str],
    *,
    images: str | PathLike[str] | None = None,
    size: tuple[int, int] = (1920, 1080),
) -> xr.Dataset:
    """Read GazeFollow's .mat or text annotations, or DL Gaze's JSON.

    `images` is the folder that the file's paths start from; by default the file's own. `size` is
    that of DL Gaze's frames, whose file is in pixels. Returns ``eye`` over (sample, axis) and
    ``gaze`` over (sample, annotator, axis). The text release's rows that look out of the frame are
    left out, and counted.
    """
    path = Path(path).expanduser().resolve()
    if not path.is_file():
        raise ValueError(f"There is no file {path}. Check the path.")
    suffix, outside = path.suffix.lower(), 0
    try:
        if suffix == ".mat":
            content = {name.rpartition("_")[2]: value for name, value in loadmat(path).items()}
            names = [str(np.ravel(cell)[0]) for cell in content["path"].ravel()]
            eyes, gazes = np.vstack(content["eyes"].ravel()), list(content["gaze"].ravel())
        elif suffix == ".json":
            content = loading.read_json(path, "utf-8-sig")
            names, boxes = content["path"], np.array(content["boxes"], float)
            eyes, gazes = (
                (boxes[:, :2] + boxes[:, 2:] / 2) / size,
                list(np.array(content["points"], float)[:, None] / size),
            )
        else:
            text = loading.read_text(path, "utf-8-sig")
            separator = max(",;\t", key=text.count)
            lines = [row for row in csv.reader(text.splitlines(), delimiter=separator) if any(row)]
            rows = pd.DataFrame(
                [[row[0], *map(float, row[6:10])] for row in lines],
                columns=["path", "ex", "ey", "x", "y"],
            )
            # Only the training file has a flag after the head's box: 1 inside, 0 outside, -1
            # invalid.
            inside = np.array([row[14:15] not in (["0"], ["-1"]) for row in lines]) & (
                rows["x"] >= 0
            )
            people, outside = (
                rows[inside].groupby(["path", "ex", "ey"], sort=False).indices,
                int((~inside).sum()),
            )
            points = rows[inside][["x", "y"]].to_numpy()
            names, eyes, gazes = (
                [key[0] for key in people],
                np.array([key[1:] for key in people]),
                [points[n] for n in people.values()],
            )
        samples = _samples(
            names, [str(Path(images or path.parent, name)) for name in names], eyes, gazes
        )
    except Exception as error:  # three parsers, each with errors of its own
        raise ValueError(
            f"{path.name} is not laid out as GazeFollow's or DL Gaze's annotations are ({error}). "
            "Use the file as published, with no header or other rows added."
        ) from error
    if (lost := samples["image"].values[samples["eye"].isnull().any("axis")]).size:
        raise ValueError(
            f"{path.name} gives no head for {lost[0]}. Fill it in or remove the entry."
        )
    if max(samples["eye"].max(), samples["gaze"].max()) > 1.1:
        raise ValueError(
            f"Positions in {path.name} lie beyond the picture. For DL Gaze, pass its size=."
        )
    return samples.assign_attrs(dataset=path.name, dropped_out_of_frame=outside)
