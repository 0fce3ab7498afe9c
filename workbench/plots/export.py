"""Write a figure to a file, at a journal's size."""

import io
from numbers import Real
from os import PathLike
from pathlib import Path

import holoviews as hv
import matplotlib
from matplotlib.figure import Figure
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from workbench import schema
from workbench.plots.paper import sheet
from workbench.runtime.files import write_whole

_VECTORS = {".pdf": "Subject", ".svg": "Description"}  # with their names for a description
_RASTERS = (".png", ".tif", ".tiff")
_MILLIMETRES = (20, 2000)
_DPI = (10, 2400)
_MOST_PIXELS = 150_000_000  # A4 at 1200 dpi


def export(
    figure: hv.core.Dimensioned,
    path: str | PathLike[str],
    *,
    width_mm: float | None = None,
    height_mm: float | None = None,
    dpi: int = 300,
    description: str = "",
) -> None:
    """Write a figure to a file. Needs no browser.

    Parameters
    ----------
    figure
        From any function of `plots`, or several joined with ``+``. The titles, labels, limits,
        colours and the like that you set with ``.opts`` are kept.
    path
        Ends in .pdf, .svg, .png, .tif or .tiff. Missing folders are made, and an existing file is
        replaced. A TIFF is RGB with lossless LZW compression.
    width_mm
        The file's width, such as 85 for one column of a journal or 180 for two. By default it
        follows the figure's size on the screen.
    height_mm
        The file's height. By default the frames keep their shape.
    dpi
        Pixels per inch of a PNG or TIFF, and of the pictures in the other formats. Journals ask
        for 300.
    description
        Text to keep in the file's metadata, such as the settings behind the figure.

    Notes
    -----
    Titles are 9 pt, labels 8 pt, and ticks and legends 7 pt, at any size. Long ones are wrapped.
    The panels of a layout get equal, aligned frames, within which pictures keep their shape. If
    those would be under 17 mm wide, or 25 mm with pictures, each row is split into several.

    Examples
    --------
    >>> from PIL import Image
    >>> figure = wb.plots.fixations(wb.simulate_study(1)).opts(title="Free viewing")
    >>> wb.plots.export(figure, "fixations.tiff", width_mm=127, dpi=100)
    >>> Image.open("fixations.tiff").width
    500
    """
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    schema.check_choice("The suffix", suffix, (*_VECTORS, *_RASTERS))
    _check_range("dpi", dpi, *_DPI)
    width = _in_points("width_mm", width_mm)
    height = _in_points("height_mm", height_mm)
    with matplotlib.rc_context(sheet.SETTINGS):
        content = _encoded(sheet.draw(figure, width, height), suffix, dpi, description)
    write_whole(path, content)


def _in_points(name: str, millimetres: float | None) -> float | None:
    if millimetres is None:
        return None
    _check_range(name, millimetres, *_MILLIMETRES)
    return millimetres * sheet.POINTS_PER_MM


def _check_range(name: str, value: object, low: float, high: float) -> None:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low} to {high}, not {value!r}.")


def _encoded(drawn: Figure, suffix: str, dpi: int, description: str) -> bytes:
    """The content of a file with that suffix."""
    pixels = (drawn.get_size_inches() * dpi).round()
    if pixels.prod() > _MOST_PIXELS:
        raise ValueError(
            f"The figure would have {pixels.prod():,.0f} pixels, and the limit is "
            f"{_MOST_PIXELS:,}. Give a lower dpi or a smaller size."
        )
    file = io.BytesIO()
    if suffix in _VECTORS:
        metadata = {_VECTORS[suffix]: description} if description else None
        drawn.savefig(file, format=suffix[1:], dpi=dpi, facecolor="white", metadata=metadata)
        return file.getvalue()

    drawn.set_size_inches((pixels + 0.01) / dpi)  # Matplotlib rounds down
    raw = io.BytesIO()
    drawn.savefig(raw, format="rgba", dpi=dpi, facecolor="white")
    size = int(pixels[0]), int(pixels[1])
    image = Image.frombytes("RGBA", size, raw.getvalue()).convert("RGB")  # journals refuse alpha
    if suffix == ".png":
        texts = PngInfo()
        if description:
            texts.add_itxt("Description", description)
        image.save(file, "png", dpi=(dpi, dpi), pnginfo=texts)
    else:
        tags = {"description": description.encode()} if description else {}
        image.save(file, "tiff", dpi=(dpi, dpi), compression="tiff_lzw", **tags)
    return file.getvalue()
