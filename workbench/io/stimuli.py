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
_SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that exchange width and height


def read_stimuli(folder: str | PathLike[str], *, px_per_degree: float | None = None) -> xr.Dataset:
    """Make a study of the pictures in a folder, without fixations.

    Parameters
    ----------
    folder
        It and its subfolders are searched. Only the pictures' sizes are read now.
    px_per_degree
        Picture pixels per degree of visual angle, if known.

    Returns
    -------
    The study, in which each image is labelled by its path inside the folder.

    Examples
    --------
    >>> from PIL import Image
    >>> Image.new("RGB", (800, 600)).save("night.png")
    >>> wb.to_table(wb.read_stimuli(".", px_per_degree=24))
           image  width  height  px_per_degree
    0  night.png    800     600           24.0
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
    visible = [name for name in names if not _is_hidden(name)]
    if not visible:
        raise ValueError(f"The folder {folder} holds no {', '.join(suffixes)} files.")
    return {name: root / name for name in schema.natural_order(visible)}


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") for part in name.split("/"))


def match_files(
    labels: Sequence[str], folder: str | PathLike[str], suffixes: Sequence[str]
) -> dict[str, Path]:
    """Each label's file in a folder."""
    files = list_files(folder, suffixes)
    names = match_names(labels, files, folder, suffixes)
    return {label: files[name] for label, name in names.items()}


def match_names(
    labels: Sequence[str], names: Iterable[str], folder: object, suffixes: Sequence[str]
) -> dict[str, str]:
    """Find each label's name, if need be ignoring letter case, then the suffix, then folders."""
    index = defaultdict(list)  # the names, by a level of looseness and their spelling at it
    for name in names:
        for level, spelling in enumerate(_spellings(name, suffixes)):
            index[level, spelling].append(name)

    def closest(label: str) -> list[str]:
        for level, spelling in enumerate(_spellings(label, suffixes)):
            if (level, spelling) in index:
                return index[level, spelling]
        return []

    found = {label: closest(label) for label in labels}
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


def _spellings(name: str, suffixes: Sequence[str]) -> list[str]:
    """A name as it is, and then with ever less that has to agree."""
    path = PurePosixPath(normalize("NFC", name).replace("\\", "/").casefold())
    has_suffix = path.suffix in (*suffixes, *PICTURE_SUFFIXES)
    bare = path.with_suffix("") if has_suffix else path
    return [name, str(path), str(bare), path.name, bare.name]


@contextmanager
def open_picture(path: Path) -> Iterator[Image.Image]:
    """Open a picture, turning what goes wrong while it is read into an error that names it."""
    try:
        with Image.open(path) as picture:
            yield picture
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError(f"Cannot read the picture {path} ({error}). Replace it.") from error


def _describe(files: dict[str, Path]) -> pd.DataFrame:
    rows = [(*_upright_size(path), str(path)) for path in files.values()]
    return pd.DataFrame(rows, index=list(files), columns=["width", "height", "stimulus"])


def _upright_size(path: Path) -> tuple[int, int]:
    with open_picture(path) as picture:
        width, height = picture.size
        if picture.format == "TIFF":  # it reports its size already turned
            return width, height
        is_sideways = picture.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
    return (height, width) if is_sideways else (width, height)


def read_rgb(path: Path) -> Image.Image:
    """A picture as a screen shows it: upright, 8-bit RGB, with white behind what is transparent."""
    with open_picture(path) as file:
        picture = ImageOps.exif_transpose(file)
    if picture.mode.startswith("I"):
        grey = np.rint(np.asarray(picture) / 257)  # from 16 bits: 65,535 = 257 * 255
        picture = Image.fromarray(grey.clip(0, 255).astype(np.uint8))
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture.convert("RGB")
