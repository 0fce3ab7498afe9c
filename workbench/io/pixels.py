"""A stimulus's pixels, from wherever the study says that it is."""

from pathlib import Path

import numpy as np
import xarray as xr
from PIL import Image

from workbench import schema
from workbench.io.datasets import catalogue
from workbench.io.datasets.pysaliency import ARRAY_MARK, read_array
from workbench.io.stimuli import read_rgb
from workbench.io.video import FRAME_MARK, read_frame
from workbench.simulation import heads, scenes


def stimulus(study: xr.Dataset, image: str) -> xr.DataArray:
    """Get one image's picture, at the size at which it was shown.

    Parameters
    ----------
    study
        A study with pictures, or a result of one. A dataset's picture is downloaded now if need be.
    image
        The image's label.

    Returns
    -------
    8-bit RGB values over (y, x, channel).

    Examples
    --------
    >>> study = wb.simulate_study(images=2, size=(200, 150))
    >>> picture = wb.stimulus(study, "simulated-02")
    >>> dict(picture.sizes), picture.dtype.name
    ({'y': 150, 'x': 200, 'channel': 3}, 'uint8')
    """
    one = select_image(study, image)
    width, height = schema.image_sizes(one)[0]
    pixels = read_pixels(str(one["stimulus"].values[0]), width, height)
    coords = schema.pixel_coords(width, height) | {"channel": ["red", "green", "blue"]}
    return xr.DataArray(pixels, coords, ("y", "x", "channel"), name=image)


def select_image(study: xr.Dataset, image: str | None) -> xr.Dataset:
    """The study of one image (by default the first), with the image dimension kept."""
    study = schema.require(study, ("width", "height"), "a study or a result")
    labels = study.indexes["image"]
    if image is not None and image not in labels:
        raise ValueError(f"There is no image {image!r}. Labels look like {labels[0]!r}.")
    first = 0 if image is None else labels.get_loc(image)
    return study.isel(image=slice(first, first + 1))


def read_pixels(location: str, width: int, height: int) -> np.ndarray:
    """The picture at a study's `stimulus` location, at the size at which it was shown."""
    if not location:
        raise ValueError("This study has no pictures. Read it with stimuli=folder.")
    picture = read_picture(location, width, height)
    return np.asarray(picture.resize((width, height), Image.Resampling.LANCZOS))


def read_picture(location: str, width: int = heads.SIDE, height: int = heads.SIDE) -> Image.Image:
    """The picture at a location, at its own size. A simulated scene is drawn at the size given."""
    if location.startswith(heads.SCHEME):
        return heads.draw(location)
    if location.startswith(scenes.SCHEME):
        still, _, _ = location.partition(FRAME_MARK)  # every frame of a simulated clip is alike
        return scenes.draw(scenes.scene_at(still), width, height)
    if FRAME_MARK in location:
        file, _, frame = location.rpartition(FRAME_MARK)
        return read_frame(catalogue.resolve(file), int(frame))
    if ARRAY_MARK in location:
        file, _, name = location.rpartition(ARRAY_MARK)
        return Image.fromarray(read_array(Path(file), name).astype(np.uint8)).convert("RGB")
    return read_rgb(catalogue.resolve(location))
