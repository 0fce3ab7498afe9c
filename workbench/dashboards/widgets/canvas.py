"""A HoloViews figure as a widget that changes in place."""

from collections.abc import Callable
from typing import Any

import holoviews as hv
import ipywidgets as widgets
import numpy as np
from bokeh.events import Pan, PanEnd, PanStart, RangesUpdate, Tap
from jupyter_bokeh import BokehModel

PointerAction = Callable[[float, float], object]
_CHANGED_IN_PLACE = {"xlim", "ylim", "title"}


class _FigureWidget(BokehModel):
    def close(self) -> None:
        if self.comm is not None:  # BokehModel fails when garbage collection closes it again
            super().close()


class Canvas(widgets.Box):
    """Shows one overlay. New data is written into the drawn glyphs, so nothing flickers.

    Give every layer constant colours and the overlay explicit limits. If layers or options change,
    the figure is built anew. `on_tap` gets the coordinates of a click, `on_drag` those of a drag,
    `on_press` and `on_release` those at its two ends, and `on_pan` the new range of x.
    `Dashboard.new_canvas` sets them.
    """

    children: Any

    def __init__(self) -> None:
        super().__init__(layout={"flex": "0 0 auto", "overflow": "visible"})
        self.on_tap: PointerAction | None = None
        self.on_drag: PointerAction | None = None
        self.on_press: PointerAction | None = None
        self.on_release: PointerAction | None = None
        self.on_pan: PointerAction | None = None
        self.figure: Any = None  # the HoloViews overlay
        self.rendered: Any = None  # the Bokeh figure, with a renderer for each layer
        self._structure = ""
        self._replaced: Any = ()

    @property
    def options(self) -> dict[str, Any]:
        """The options of the figure on show, such as ``title``, ``xlim`` and ``ylim``."""
        return _options(self.figure)

    def show(self, overlay: hv.Overlay) -> None:
        """Display the overlay."""
        structure = _structure(overlay)
        if structure == self._structure:
            for layer, renderer in zip(overlay, self.rendered.renderers, strict=True):
                _write(layer, renderer.data_source)
            self._set_title_and_limits(_options(overlay))
        else:
            self._build(overlay)
        self.figure = overlay
        self._structure = structure

    def redraw(self, overlay: hv.Overlay) -> None:
        """Display an overlay with layers that cannot be changed in place, such as bands."""
        self._structure = ""
        self.show(overlay)

    def update(self, new_layers: hv.Overlay) -> None:
        """Replace the data of the layers with these labels, and leave the others alone."""
        layers = list(self.figure)
        labels = [layer.label for layer in layers]
        for layer in new_layers:
            position = labels.index(layer.label)
            layers[position] = layer
            _write(layer, self.rendered.renderers[position].data_source)
        self.figure = self.figure.clone(layers)

    def _set_title_and_limits(self, options: dict[str, Any]) -> None:
        self.rendered.title.text = options[
            "title"
        ].format()  # as HoloViews does, to undouble braces
        left, right = options["xlim"]
        bottom, top = options["ylim"]
        if options.get("invert_yaxis"):
            bottom, top = top, bottom
        _set_range(self.rendered.x_range, float(left), float(right))
        _set_range(self.rendered.y_range, float(bottom), float(top))

    def _build(self, overlay: hv.Overlay) -> None:
        self.rendered = hv.render(overlay, backend="bokeh")
        actions = {
            Tap: self.on_tap,
            PanStart: self.on_press,
            Pan: self.on_drag,
            PanEnd: self.on_release,
        }
        for event, action in actions.items():
            if action:
                self.rendered.on_event(event, _at_pointer(action))
        if on_pan := self.on_pan:
            self.rendered.on_event(RangesUpdate, lambda event: on_pan(event.x0, event.x1))
        # The figure that is being replaced still sends messages, so close the one before it.
        for widget in self._replaced:
            widget.close()
        self._replaced = self.children
        self.children = [_FigureWidget(self.rendered, combine_events=True)]


def _at_pointer(action: PointerAction) -> Callable[[Any], object]:
    return lambda event: action(event.x, event.y)


def _options(figure: Any) -> dict[str, Any]:
    return figure.opts.get(backend="bokeh").kwargs


def _structure(overlay: hv.Overlay) -> str:
    """All that cannot be changed in place. It is text, because drawing adds to the options."""
    options = _options(overlay)
    fixed = {name: options[name] for name in options if name not in _CHANGED_IN_PLACE}
    layers = [(type(layer), layer.label, layer.dimensions(), _options(layer)) for layer in overlay]
    return repr([fixed, layers])


def _set_range(axis_range: Any, start: float, end: float) -> None:
    axis_range.update(start=start, end=end, reset_start=start, reset_end=end)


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
