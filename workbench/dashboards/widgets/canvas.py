"""A HoloViews figure as a widget that fills its box and changes in place."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import holoviews as hv
import ipywidgets as widgets
import numpy as np
from bokeh.events import Pan, PanEnd, PanStart, RangesUpdate, Tap
from bokeh.models import ColorBar, DataRange1d, Legend
from jupyter_bokeh import BokehModel

from workbench.plots import theme

_CHANGED_IN_PLACE = {"xlim", "ylim", "title"}
_EVENTS = {"tap": Tap, "press": PanStart, "drag": Pan, "release": PanEnd}
_ON_DARK = {theme.INK: "#dfe3e8", theme.BLUE: "#3f9fe0"}
_LAST_MESSAGE_SECONDS = 20
_COLOUR_BAR = 66  # screen pixels
_MARGIN = 5  # above and below a picture, for the labels at the ends of its colour bar
_LEGEND_LETTERS = 36  # that fit above a narrow chart
_KEY_LETTERS = 5  # as wide as the sample before each label


class _FigureWidget(BokehModel):
    def close(self) -> None:
        if self.comm is not None:  # BokehModel fails when garbage collection closes it again
            super().close()


class Canvas(widgets.Box):
    """Shows one overlay. New data is written into the drawn glyphs, so nothing flickers.

    If layers or options change, the figure is built anew. The title is left to the caller, since
    Bokeh cannot wrap one. `point(event, x, y)` hears of the pointer.
    """

    def __init__(self, point: Callable[[str, float, float], object]) -> None:
        self._box = widgets.Box()  # as large as the canvas, or as a picture in it can be
        super().__init__([self._box])
        self.add_class("gaze-canvas")
        self.figure: Any = None  # the HoloViews overlay
        self.rendered: Any = None  # the Bokeh figure, with a renderer for each layer
        self._point = point
        self._frame = ""  # all of the overlay's own that cannot be changed in place
        self._layers: list[str] = []  # and likewise of each layer
        self._is_changed = False  # since it was built
        self._replaced: deque[tuple[float, _FigureWidget]] = deque()

    @property
    def title(self) -> str:
        """The figure's title, without the line breaks that were for a frame of fixed width."""
        title = _options(self.figure).get("title", "").format()  # which undoubles braces
        return theme.unbroken(title)

    def show(self, overlay: hv.Overlay, events: tuple[str, ...], is_dark: bool) -> None:
        """Display the overlay, and listen for these events."""
        options = _options(overlay)
        fixed = {name: options[name] for name in options if name not in _CHANGED_IN_PLACE}
        frame = repr([fixed, events, is_dark])
        if overlay is self.figure and frame == self._frame:
            return
        drawn = dict(enumerate(self.figure or ()))
        changed = {n: layer for n, layer in enumerate(overlay) if layer is not drawn.get(n)}
        layers = [
            _structure(layer) if n in changed else self._layers[n]
            for n, layer in enumerate(overlay)
        ]
        is_alike = (frame, layers) == (self._frame, self._layers)
        if is_alike and all(map(_can_write, changed.values())):
            for n, layer in changed.items():
                _write(layer, self.rendered.renderers[n].data_source)
            self._is_changed = True
        else:
            self._build(overlay, events, is_dark)
        self._set_limits(overlay)
        self.figure = overlay
        self._frame = frame
        self._layers = layers

    def refresh(self) -> None:
        """Have the next `show` build anew if need be: a new view starts as the figure was built."""
        if self._is_changed:
            self._frame = ""

    def _set_limits(self, overlay: hv.Overlay) -> None:
        options = _options(overlay)
        if "xlim" not in options or "ylim" not in options:
            return
        left, right = map(float, options["xlim"])
        bottom, top = map(float, options["ylim"])
        if _is_picture(overlay):  # whose ranges follow it; a larger box would only add margins
            bar = _COLOUR_BAR if self.rendered.right else 0
            ends = 2 * _MARGIN
            self._box.layout.max_height = f"calc((100cqw - {bar}px) * {top / right:.4f} + {ends}px)"
            self._box.layout.max_width = f"calc((100cqh - {ends}px) * {right / top:.4f} + {bar}px)"
            return
        if options.get("invert_yaxis"):
            bottom, top = top, bottom
        self._box.layout.max_height = self._box.layout.max_width = None
        _set_range(self.rendered.x_range, left, right)
        _set_range(self.rendered.y_range, bottom, top)

    def _build(self, overlay: hv.Overlay, events: tuple[str, ...], is_dark: bool) -> None:
        figure = self.rendered = hv.render(overlay, backend="bokeh")
        figure.update(frame_width=None, frame_height=None, width=None, height=None, title=None)
        figure.update(sizing_mode="stretch_both", toolbar_inner=True, min_border=2)
        _colour(figure, _ON_DARK[theme.INK] if is_dark else theme.INK)
        if _is_picture(overlay):
            _keep_shape(figure)
        elif is_dark:
            _lighten(figure)
        _put_short_legends_above(figure)
        for name in events:
            if name == "pan":
                figure.on_event(RangesUpdate, lambda moved: self._point("pan", moved.x0, moved.x1))
            else:
                figure.on_event(_EVENTS[name], partial(_at_pointer, self._point, name))
        if "drag" in events:
            figure.toolbar.active_inspect = None  # tooltips would get in the way
            figure.toolbar_location = None
        self._replace_widget(_FigureWidget(figure, combine_events=True))
        self._is_changed = False

    def _replace_widget(self, widget: _FigureWidget) -> None:
        """A busy browser still sends messages for a replaced figure, so that is closed later."""
        now = time.monotonic()
        while self._replaced and self._replaced[0][0] < now - _LAST_MESSAGE_SECONDS:
            self._replaced.popleft()[1].close()
        self._replaced.extend((now, old) for old in self._box.children)
        self._box.children = [widget]


def _at_pointer(point: Callable[[str, float, float], object], name: str, event: Any) -> None:
    point(name, event.x, event.y)


def _options(figure: Any) -> dict[str, Any]:
    return figure.opts.get(backend="bokeh").kwargs


def _structure(layer: hv.Element) -> str:
    """All of a layer that cannot be changed in place."""
    options = _options(layer) | {"colorbar_opts": None}  # to which drawing adds the other options
    return repr((type(layer), layer.label, layer.dimensions(), options))


def _is_picture(overlay: hv.Overlay) -> bool:
    return next(iter(overlay)).label == "stimulus"


def _keep_shape(figure: Any) -> None:
    """Show the whole picture, as large as the box allows, with square pixels and no axes."""
    picture = figure.renderers[:1]
    figure.x_range = DataRange1d(renderers=picture, range_padding=0)
    figure.y_range = DataRange1d(renderers=picture, range_padding=0, flipped=True)
    figure.update(match_aspect=True, outline_line_color=None)
    figure.update(min_border_left=0, min_border_right=0)
    figure.update(min_border_top=_MARGIN, min_border_bottom=_MARGIN)
    figure.axis.visible = False


def _put_short_legends_above(figure: Any) -> None:
    """Width is what a laptop lacks."""
    for legend in [part for part in figure.right if isinstance(part, Legend)]:
        if sum(len(item.label.value) + _KEY_LETTERS for item in legend.items) <= _LEGEND_LETTERS:
            figure.right.remove(legend)
            legend.update(orientation="horizontal", location="right", spacing=8)
            figure.add_layout(legend, "above")


def _colour(figure: Any, ink: str) -> None:
    """Let the page show through, and letter the figure in this colour."""
    figure.update(background_fill_color=None, border_fill_color=None)
    figure.update(outline_line_color=theme.GREY, outline_line_alpha=0.4)
    for axis in figure.axis:
        axis.update(axis_label_text_color=ink, major_label_text_color=ink)
        axis.update(axis_line_color=ink, major_tick_line_color=ink, minor_tick_line_color=None)
    for legend in figure.legend:
        legend.update(label_text_color=ink, background_fill_alpha=0, border_line_alpha=0)
        legend.update(margin=2, padding=2, spacing=0)
    for bar in figure.select(ColorBar):
        bar.update(title_text_color=ink, major_label_text_color=ink, background_fill_alpha=0)


def _lighten(figure: Any) -> None:
    for renderer, part in product(figure.renderers, ("line_color", "fill_color", "text_color")):
        colour = getattr(renderer.glyph, part, None)
        if isinstance(colour, str) and colour in _ON_DARK:
            setattr(renderer.glyph, part, _ON_DARK[colour])


def _set_range(axis_range: Any, start: float, end: float) -> None:
    axis_range.update(start=start, end=end, reset_start=start, reset_end=end)


def _can_write(layer: hv.Element) -> bool:
    """Whether `_columns` knows what Bokeh needs for this layer."""
    is_styled_by_data = any(isinstance(value, hv.dim) for value in _options(layer).values())
    kinds = hv.Image, hv.RGB, hv.Path, hv.Curve, hv.Points, hv.Segments, hv.Labels
    return type(layer) in kinds and not is_styled_by_data


def _write(layer: hv.Element, source: Any) -> None:
    """Fill the columns that HoloViews gave a Bokeh data source from another layer of that kind."""
    columns = _columns(layer)
    source.data = {name: columns[name] for name in source.data}


def _columns(layer: hv.Element) -> dict[str, Any]:
    """A layer's data, in the form that Bokeh's glyph for it takes."""
    if isinstance(layer, hv.Image):
        left, bottom, right, top = layer.bounds.lbrt()
        place = {"x": [left], "y": [bottom], "dw": [right - left], "dh": [top - bottom]}
        return {"image": [_pixels(layer)], **place}
    if isinstance(layer, hv.Path):
        paths = layer.data  # the (point, 2) arrays that it was made from; `split` is slow
        return {"xs": [path[:, 0] for path in paths], "ys": [path[:, 1] for path in paths]}
    return layer.columns()


def _pixels(image: hv.Image) -> np.ndarray:
    """An image's values, or for a colour image each pixel's RGBA bytes as one integer."""
    channels = [image.dimension_values(channel, flat=False) for channel in image.vdims]
    if not isinstance(image, hv.RGB):
        return channels[0]
    opaque = np.full_like(channels[0], 255)
    rgba = np.ascontiguousarray(np.dstack([*channels, opaque]))
    return rgba.view(np.uint32)[..., 0]
