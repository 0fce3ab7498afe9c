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
        same = pd.Index(np.atleast_1d(trial["old"]["t"])).get_indexer(times)
        return {
            "image": trial["image_name"],
            "subject": trial["subj"],
            "x": np.append(trial["old"]["x"], np.nan)[same],
            "y": np.append(trial["old"]["y"], np.nan)[same],
            "onset": times - times[:1],
            "duration": trial["dur"],
            "target_found": trial["target_found"],
        }

    return stack_scanpaths(map(scanpath, loadmat(path, simplify_cells=True)["info_per_subj_final"]))


def _hevc_video(path: Path) -> pd.DataFrame:
    with h5py.File(path) as file:
        database, info = file["video_database"], file["video_database/videos_info"]
        names = [file[name][:].tobytes().decode("utf-16") for name in info["name_list"][0]]
        (width, height), (fps,), (frames,) = (
            info[k][:] for k in ("size", "framerate_fps", "frames")
        )
        columns = ["subject", "number", "onset", "duration", "x", "y"]
        rows = pd.DataFrame(database["fixdata"][:].T, columns=columns)
    videos = {"image": names, "width": width, "height": height, "fps": fps, "frames": frames}
    rows = rows.join(pd.DataFrame(videos, np.arange(len(names)) + 1.0), "number", how="inner")
    return rows.assign(subject=rows["subject"].map("{:02.0f}".format)).drop(columns="number")


def _osie_mouse(*paths: Path) -> pd.DataFrame:
    files = [loadmat(path)["fixations"][0, 0] for path in paths]
    place, subject, order = (
        np.vstack([file[name] for file in files]) for name in ("coord", "subj", "order")
    )
    labels = np.array([f"{number:02d}" for number in range(int(subject.max()) + 1)], object)
    images = np.array([f"{path.stem}.jpg" for path in paths], object).repeat(
        [len(file["subj"]) for file in files]
    )
    columns = {
        "image": images,
        "subject": labels[subject.ravel()],
        "trial": 1.0,
        "order": order.ravel() * 1.0,
    }
    text = {name: pd.Series(columns.pop(name), dtype=object) for name in ("image", "subject")}
    # Pixels count from 1, so this is each pixel's centre.
    return pd.DataFrame(text | columns | {"x": place[:, 1] - 0.5, "y": place[:, 0] - 0.5})


READERS: dict[str, Callable[..., pd.DataFrame]] = {
    "osie": _osie,
    "osie-mouse": _osie_mouse,
    "nus-scene": _nus_scene,
    "figrim": _figrim,
    "interiors-search": _interiors_search,
    "hevc-video": _hevc_video,
}
