"""Set panels in equal, aligned frames on a sheet of a given size. Lengths are points.

Matplotlib's own layout engines leave frames of a fixed shape unequal, and never wrap a title.
"""

import string
import warnings
from statistics import fmean
from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
from matplotlib.figure import Figure

from workbench.plots import theme
from workbench.plots.paper import lettering
from workbench.plots.paper.options import for_paper, set_by_user
from workbench.plots.paper.panel import Panel

POINTS_PER_MM = lettering.POINTS_PER_INCH / 25.4
SETTINGS: Any = {
    "font.size": theme.PAPER_FONTS["labels"],
    "axes.titlesize": theme.PAPER_FONTS["title"],
    "xtick.labelsize": theme.PAPER_FONTS["ticks"],
    "ytick.labelsize": theme.PAPER_FONTS["ticks"],
    "legend.fontsize": theme.PAPER_FONTS["legend"],
    "legend.columnspacing": 1,
    "legend.handlelength": 1.5,
    "legend.handletextpad": 0.5,
    "text.hinting": "none",  # so that text is as long at any resolution
    "text.parse_math": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # TrueType, since journals refuse Type 3
    "savefig.bbox": "standard",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}
_EDGE = 2
_GUTTER = 8
# A row has fewer panels rather than frames narrower than these.
_SMALL_CHART = 17 * POINTS_PER_MM
_SMALL_PICTURE = 25 * POINTS_PER_MM
_LEAST_SIDE = 8 * POINTS_PER_MM
_USUAL_COLUMN = 150 * POINTS_PER_MM
_FREE_ROUNDS = 3  # after which margins may only grow, so that they settle
_MOST_ROUNDS = 12
_TOLERANCE = 0.5


class _Margins(NamedTuple):
    """What surrounds the frames: in each column, and in each row."""

    left: np.ndarray
    right: np.ndarray
    top: np.ndarray
    bottom: np.ndarray

    def across(self) -> float:
        """All of a sheet's width that is not frames."""
        return (self.left + self.right + _GUTTER).sum() - _GUTTER + 2 * _EDGE

    def down(self) -> float:
        """All of a sheet's height that is neither frames nor its heading."""
        return (self.top + self.bottom + _GUTTER).sum() - _GUTTER + 2 * _EDGE


def draw(figure: Any, width: float | None, height: float | None) -> Figure:
    """Draw a figure or a layout. Call it, and save the result, under `SETTINGS`."""
    is_layout = isinstance(figure, hv.Layout)
    figures = list(figure) if is_layout else [figure]
    kinds = hv.Element, hv.Overlay, hv.NdOverlay, hv.Empty
    if not figures or not all(isinstance(one, kinds) for one in figures):
        raise ValueError(
            "export takes a figure from wb.plots, or several joined with +. For a dashboard, pass "
            "its figure(); for other HoloViews objects, use hv.save."
        )
    options = {}
    if is_layout:
        options = figure.opts.get(backend="matplotlib").kwargs
        options |= set_by_user(figure, "bokeh") | set_by_user(figure, "matplotlib")
    asked = figure.shape[1] if is_layout else 1

    # A row that is too crowded is split evenly, so that what belongs together stays so.
    for columns in [count for count in range(asked, 0, -1) if asked % count == 0]:
        sheet = _Sheet(figures, options, asked, columns, width, height)
        if width is None or not sheet.is_crowded():
            break
    return sheet.finish()


class _Sheet:
    """Panels in so many columns, fitted but not yet placed."""

    def __init__(
        self,
        figures: list[Any],
        options: dict[str, Any],
        asked: int,
        columns: int,
        width: float | None,
        height: float | None,
    ) -> None:
        self._figure = Figure(dpi=lettering.POINTS_PER_INCH, facecolor="white")
        self._ruler = lettering.ruler()
        self._width = width
        self._height = height
        self._columns = columns
        self._rows = -(-len(figures) // columns)
        self._panels: dict[tuple[int, int], Panel] = {}
        for number, figure in enumerate(figures):
            if isinstance(figure, hv.Empty):
                continue
            row, column = divmod(number, columns)
            if column == 0 and number % asked:
                figure = _with_own_axis(figure, figures[number - number % asked])
            letter = _letter(options, len(self._panels)) if len(figures) > 1 else ""
            column_width = _USUAL_COLUMN if width is None else width / columns
            self._panels[row, column] = Panel(figure, self._figure, letter, column_width)
        self._title = _title(options)
        self._heading = self._figure.text(0, 0, "", va="top", weight="bold")
        self._heading.set_fontsize(theme.PAPER_FONTS["title"] + 1)
        self._settle()

    def is_crowded(self) -> bool:
        """Whether the frames are too narrow to read."""
        panels = self._panels.values()
        least = _SMALL_PICTURE if any(one.is_picture for one in panels) else _SMALL_CHART
        return self._frame_width < least or any(one.has_crowded_names() for one in panels)

    def finish(self) -> Figure:
        """Give the sheet its size, and put each panel in its place."""
        self._check_room()
        if any(panel.has_crowded_names() for panel in self._panels.values()):
            warnings.warn("Names inside a frame overlap. Give a larger size.", stacklevel=4)
        margins = self._margins
        # Pictures may leave part of a cell empty. What all of them leave goes to the sheet's edges.
        frame_width = max(panel.width for panel in self._panels.values())
        heights = np.zeros(self._rows)
        for (row, _), panel in self._panels.items():
            heights[row] = max(heights[row], panel.height)
        used_width = self._frame_width * self._columns + margins.across()
        used_height = heights.sum() + margins.down() + self._heading_height()
        height = self._height or used_height
        indent = min(self._frame_width - frame_width, self._unused_on_the_right) / 2

        before = self._figure.bbox.frozen()
        self._figure.set_size_inches(np.array([used_width, height]) / lettering.POINTS_PER_INCH)
        top = height - (height - used_height) / 2 - _EDGE
        self._heading.set_position((_EDGE / used_width, top / height))
        top -= self._heading_height()
        for (row, column), panel in self._panels.items():
            to_the_left = (margins.left + self._frame_width + margins.right + _GUTTER)[:column]
            above = (margins.top + heights + margins.bottom + _GUTTER)[:row]
            left = _EDGE + indent + to_the_left.sum() + margins.left[column]
            panel.move(left, top - above.sum() - margins.top[row], before)
        return self._figure

    def _settle(self) -> None:
        """Frames depend on the margins, and the margins on how text wraps around those frames."""
        sides = self._columns, self._columns, self._rows, self._rows
        self._margins = _Margins(*map(np.zeros, sides))
        for round_number in range(_MOST_ROUNDS):
            least_height = self._least_height()
            needed = self._fit_panels()
            growth = np.concatenate(needed) - np.concatenate(self._margins)
            is_free = round_number < _FREE_ROUNDS
            change = abs(growth).max() if is_free else growth.max()
            if change < _TOLERANCE and self._least_height() < least_height + _TOLERANCE:
                return
            self._margins = (
                needed
                if is_free
                else _Margins(*map(np.maximum, needed, self._margins, strict=True))
            )

    def _fit_panels(self) -> _Margins:
        """Fit every panel within the present margins, and give the margins that they then need."""
        self._choose_frame()
        needed = _Margins(*map(np.zeros_like, self._margins))
        self._unused_on_the_right = np.inf
        for (row, column), panel in self._panels.items():
            spare = self._margins.right[column]
            box = panel.fit(self._frame_width, self._frame_height, spare)
            needed.left[column] = max(needed.left[column], -box.x0)
            needed.right[column] = max(needed.right[column], box.x1 - self._frame_width)
            needed.top[row] = max(needed.top[row], box.y1)
            needed.bottom[row] = max(needed.bottom[row], -box.y0 - panel.height)
            unused = self._frame_width + spare - box.x1
            self._unused_on_the_right = min(self._unused_on_the_right, unused)
        return needed

    def _choose_frame(self) -> None:
        across = self._margins.across()
        if self._width is None:
            self._frame_width = max(panel.natural_width for panel in self._panels.values())
        else:
            self._frame_width = max((self._width - across) / self._columns, 1)
        room = self._frame_width * self._columns + across - 2 * _EDGE
        lettering.wrap(self._heading, self._title, room, self._ruler)
        if self._height is None:
            self._frame_height = max(self._usual_height(), self._least_height())
        else:
            down = self._margins.down() + self._heading_height()
            self._frame_height = max((self._height - down) / self._rows, 1)

    def _usual_height(self) -> float:
        """That of the pictures if there are any, so that charts match them. Or else the charts'."""
        panels = self._panels.values()
        width = self._frame_width
        if shapes := [panel.shape for panel in panels if panel.shape is not None]:
            # Pictures of different shapes are equally wide in a column, and equally high in a row.
            height = width * (max(shapes) if self._columns == 1 else min(shapes))
            return height if len(shapes) == len(panels) else max(height, _SMALL_CHART)
        natural = fmean(panel.natural_height for panel in panels)
        scaled = width * natural / fmean(panel.natural_width for panel in panels)
        tallest = max(natural, width)  # a long list of rows gains nothing from more
        return max(min(scaled, tallest), _SMALL_CHART)

    def _least_height(self) -> float:
        return max(panel.least_height for panel in self._panels.values())

    def _heading_height(self) -> float:
        return self._heading.get_window_extent(self._ruler).height + _GUTTER if self._title else 0

    def _check_room(self) -> None:
        if self._width is not None and self._frame_width < _LEAST_SIDE:
            raise ValueError("The labels leave no room for the figure. Give a larger width_mm.")
        least = max(self._least_height(), _LEAST_SIDE)
        if self._height is not None and self._frame_height < least - _TOLERANCE:
            raise ValueError(
                "The labels do not fit into that height. Give a larger height_mm, or leave it out."
            )


def _title(options: dict[str, Any]) -> str:
    """A layout's title, which HoloViews takes as a template."""
    title = options.get("title", "") if options.get("show_title", True) else ""
    return title.format(label="", group="", type="", dimensions="").strip()


def _letter(options: dict[str, Any], number: int) -> str:
    """A panel's letter, in the layout's ``sublabel_format``."""
    laps, position = divmod(number, len(string.ascii_lowercase))
    letter = string.ascii_lowercase[position] * (laps + 1)
    template = options.get("sublabel_format") or ""
    return template.format(Alpha=letter.upper(), alpha=letter, numeric=number + 1)


def _with_own_axis(figure: Any, first: Any) -> Any:
    """A panel that now starts a row. If it relied on the y axis of the `first`, it gets that."""
    if figure.opts.get(backend="matplotlib").kwargs.get("yaxis") != "bare":
        return figure
    options = for_paper(first).opts.get(backend="matplotlib").kwargs
    axis = {name: options[name] for name in ("yticks", "ylabel") if name in options}
    return figure.opts(backend="matplotlib", clone=True, yaxis=options.get("yaxis", "left"), **axis)
