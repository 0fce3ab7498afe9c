"""The layouts of the catalogue's published files. Each reader returns one row a fixation."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy.io import loadmat


def stack_scanpaths(scanpaths: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """One row a fixation, from one dictionary a trial. Scalars repeat along the trial's arrays."""
    scanpaths = list(scanpaths)
    lengths = [np.size(scanpath["x"]) for scanpath in scanpaths]

    def column(name: str) -> np.ndarray:
        values = [scanpath[name] for scanpath in scanpaths]
        if isinstance(values[0], str):
            return np.repeat(np.array(values, dtype=object), lengths)
        if all(np.ndim(value) == 0 for value in values):
            return np.repeat(np.array(values, dtype=float), lengths)
        return np.concatenate([np.ravel(value) for value in values], dtype=float)

    return pd.DataFrame({name: column(name) for name in scanpaths[0]})


def _osie(path: Path) -> pd.DataFrame:
    """Also EyeCrowd's layout. An observer is known only by their place in each image's list."""
    return stack_scanpaths(
        {
            "image": image["img"],
            "subject": f"{number:02d}",
            "x": viewing["fix_x"],
            "y": viewing["fix_y"],
            "duration": viewing["fix_duration"],
        }
        for image in loadmat(path, simplify_cells=True)["fixations"]
        for number, viewing in enumerate(image["subjects"], start=1)
    )


def _nus_scene(fixations: Path, info: Path) -> pd.DataFrame:
    """A cell an image and observer, whose columns are y, x, onset (s) and duration (s)."""
    sizes = loadmat(info, simplify_cells=True)["imgInfo"]["size"]
    return stack_scanpaths(
        {
            "image": f"{image + 1:03d}.jpg",
            "subject": f"{subject + 1:02d}",
            "x": cell[:, 1],
            "y": cell[:, 0],
            "onset": 1000 * cell[:, 2],
            "duration": 1000 * cell[:, 3],
            "width": sizes[image, 1],
            "height": sizes[image, 0],
        }
        for (image, subject), cell in np.ndenumerate(loadmat(fixations)["fixations"])
        if cell.size
    )


def _figrim(path: Path) -> pd.DataFrame:
    """Up to three viewings an observer: one to encode the image, and two to recognise it."""
    return stack_scanpaths(
        {
            "image": image["filename"],
            "subject": f"{number:02d}",
            "trial": trial,
            "x": np.reshape(user["fixations"][viewing], (-1, 2))[:, 0],
            "y": np.reshape(user["fixations"][viewing], (-1, 2))[:, 1],
            "viewing": viewing,
        }
        for image in loadmat(path, simplify_cells=True)["allImages"]
        for number, user in enumerate(image["userdata"], start=1)
        for trial, viewing in enumerate(("enc", "rec", "rec2"), start=1)
        if isinstance(user["fixations"], dict) and viewing in user["fixations"]
    )


def _interiors_search(path: Path) -> pd.DataFrame:
    def scanpath(trial: dict[str, Any]) -> dict[str, Any]:
        # Where the target was missed, the file's x and y lie a screen margin away from the start
        # point and from the other observers' fixations. Its "old" positions do not.
        times = np.atleast_1d(trial["t"]).astype(float)
        # A time that they lack gets the index -1, and so the NaN that is appended.
        in_old = pd.Index(np.atleast_1d(trial["old"]["t"])).get_indexer(times)
        return {
            "image": trial["image_name"],
            "subject": trial["subj"],
            "x": np.append(trial["old"]["x"], np.nan)[in_old],
            "y": np.append(trial["old"]["y"], np.nan)[in_old],
            "onset": times - times[:1],
            "duration": trial["dur"],
            "target_found": trial["target_found"],
        }

    return stack_scanpaths(map(scanpath, loadmat(path, simplify_cells=True)["info_per_subj_final"]))


def _hevc_video(path: Path) -> pd.DataFrame:
    """One table for all clips, which it numbers from 1. Its images are whole clips."""
    with h5py.File(path) as file:
        info = file["video_database/videos_info"]
        names = [file[link][:].tobytes().decode("utf-16") for link in info["name_list"][0]]
        clips = pd.DataFrame(
            {
                "image": names,
                "width": info["size"][0],
                "height": info["size"][1],
                "fps": info["framerate_fps"][0],
                "frames": info["frames"][0],
            },
            index=np.arange(len(names)) + 1.0,
        )
        columns = ["subject", "clip", "onset", "duration", "x", "y"]
        rows = pd.DataFrame(file["video_database/fixdata"][:].T, columns=columns)
    rows = rows.join(clips, on="clip", how="inner").drop(columns="clip")
    return rows.assign(subject=rows["subject"].map("{:02.0f}".format))


def _osie_mouse(*paths: Path) -> pd.DataFrame:
    """A file an image, with millions of cursor samples in all. So each label is made only once."""
    files = [loadmat(path)["fixations"][0, 0] for path in paths]
    row, column = np.vstack([file["coord"] for file in files]).T
    subject = np.vstack([file["subj"] for file in files]).ravel()
    order = np.vstack([file["order"] for file in files]).ravel()
    lengths = [len(file["subj"]) for file in files]
    images = np.array([f"{path.stem}.jpg" for path in paths], object)
    subjects = np.array([f"{number:02d}" for number in range(int(subject.max()) + 1)], object)
    return pd.DataFrame(
        {
            "image": pd.Series(images.repeat(lengths), dtype=object),
            "subject": pd.Series(subjects[subject], dtype=object),
            "trial": 1.0,
            "order": order.astype(float),
            "x": column - 0.5,  # pixels count from 1, so this is each pixel's centre
            "y": row - 0.5,
        }
    )


READERS: dict[str, Callable[..., pd.DataFrame]] = {
    "osie": _osie,
    "osie-mouse": _osie_mouse,
    "nus-scene": _nus_scene,
    "figrim": _figrim,
    "interiors-search": _interiors_search,
    "hevc-video": _hevc_video,
}
