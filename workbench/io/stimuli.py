"""Folders of pictures."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path, PurePosixPath
from unicodedata import normalize

import numpy as np
import pandas as pd
import xarray as xr
from PIL import ExifTags, Image, ImageOps

from workbench import schema
from workbench.io.study import describe_images

PICTURE_SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".png",
    ".bmp",
    ".tif",
    ".tiff",
    ".webp",
    ".gif",
    ".ppm",
    ".pgm",
)


def read_stimuli(folder: str | PathLike[str], *, px_per_degree: float | None = None) -> xr.Dataset:
    """Make a study of the pictures in a folder and its subfolders, without fixations.

    Each image is labelled by its path inside the folder. Only the sizes are read now.
    """
    files = list_files(folder, PICTURE_SUFFIXES)
    images = _describe(files).assign(px_per_degree=px_per_degree)
    return schema.finish(describe_images(images), dataset=Path(folder).resolve().name)


def match_stimuli(labels: Sequence[str], folder: str | PathLike[str]) -> pd.DataFrame:
    """The size and location of each labelled image's picture."""
    return _describe(match_files(labels, folder, PICTURE_SUFFIXES))


def list_files(folder: str | PathLike[str], suffixes: Sequence[str]) -> dict[str, Path]:
    """The visible files with these suffixes, by their path inside the folder."""
    root = Path(folder).expanduser().resolve()
    if not root.is_dir():
        raise ValueError(f"There is no folder {folder}. Check the path.")
    names = [
        path.relative_to(root).as_posix()
        for path in root.rglob("*")
        if path.suffix.lower() in suffixes
    ]
    visible = [name for name in names if "/." not in f"/{name}"]
    if not visible:
        raise ValueError(f"The folder {folder} holds no {', '.join(suffixes)} files.")
    return {name: root / name for name in schema.natural_order(visible)}


def match_files(
    labels: Sequence[str], folder: str | PathLike[str], suffixes: Sequence[str]
) -> dict[str, Path]:
    """Each label's file in a folder."""
    files = list_files(folder, suffixes)
    return {
        label: files[name] for label, name in match_names(labels, files, folder, suffixes).items()
    }


def match_names(
    labels: Sequence[str], names: Iterable[str], folder: object, suffixes: Sequence[str]
) -> dict[str, str]:
    """Find each label's name, if need be ignoring letter case, then the suffix, then folders."""

    def spellings(name: str) -> list[str]:
        path = PurePosixPath(normalize("NFC", name).replace("\\", "/").casefold())
        has_suffix = path.suffix in (*suffixes, *PICTURE_SUFFIXES)
        bare = path.with_suffix("") if has_suffix else path
        return [name, str(path), str(bare), path.name, bare.name]

    index = defaultdict(list)
    for name in names:
        for key in enumerate(spellings(name)):
            index[key].append(name)
    found = {
        label: next((index[key] for key in enumerate(spellings(label)) if key in index), [])
        for label in labels
    }
    if missing := [label for label, paths in found.items() if not paths]:
        raise ValueError(
            f"{folder} has no file for {len(missing)} of the {len(labels)} images, such as "
            f"{', '.join(map(repr, missing[:3]))}. Add the files, or leave those images out."
        )
    for label, paths in found.items():
        if len(paths) > 1:
            raise ValueError(
                f"The image {label!r} could be {paths[0]} or {paths[1]}. Use its full name."
            )
    return {label: paths[0] for label, paths in found.items()}


@contextmanager
def open_picture(path: Path) -> Iterator[Image.Image]:
    """Open a picture, turning what goes wrong while it is read into an error that names it."""
    try:
        with Image.open(path) as picture:
            yield picture
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError(f"Cannot read the picture {path} ({error}). Replace it.") from error


def _describe(files: dict[str, Path]) -> pd.DataFrame:
    def describe(path: Path) -> tuple[int, int, str]:
        with open_picture(path) as picture:
            # TIFF reports its size already turned.
            turned = (
                picture.format != "TIFF" and picture.getexif().get(ExifTags.Base.Orientation, 1) > 4
            )
            width, height = picture.size[:: -1 if turned else 1]
        return width, height, str(path)

    described = list(map(describe, files.values()))
    return pd.DataFrame(described, list(files), ["width", "height", "stimulus"])


def read_rgb(path: Path) -> Image.Image:
    """A picture as a screen shows it: upright, 8-bit RGB, with white behind what is transparent."""
    with open_picture(path) as file:
        picture = ImageOps.exif_transpose(file)
    if picture.mode.startswith("I"):
        picture = Image.fromarray(np.rint(np.asarray(picture) / 257).clip(0, 255).astype(np.uint8))
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture.convert("RGB")
