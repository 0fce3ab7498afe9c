"""A HoloViews figure as a widget that changes in place."""

from collections.abc import Callable
from typing import Any

import holoviews as hv
import ipywidgets as widgets
from bokeh.events import Pan, RangesUpdate, Tap
from jupyter_bokeh import BokehModel

_MOVING = {"xlim", "ylim", "title"}


class _Model(BokehModel):
    def close(self) -> None:
        if self.comm is not None:  # BokehModel fails when garbage collection closes it again
            super().close()


class Canvas(widgets.Box):
    """Shows one overlay. New data is written into the drawn glyphs, so nothing flickers.

    Give every layer constant colours and the overlay explicit limits. If layers or options change,
    the figure is built anew. `on_tap` gets the coordinates of a click, `on_drag` those of a drag,
    and `on_pan` the new range of x.
    """

    children: Any

    def __init__(self, on_tap: Callable[[float, float], object] | None = None) -> None:
        super().__init__(layout={"flex": "0 0 auto", "overflow": "visible"})
        self.on_tap = on_tap
        self.on_drag: Callable[[float, float], object] | None = None
        self.on_pan: Callable[[float, float], object] | None = None
        self.figure: Any = None
        self._plot: Any = None
        self._retired: Any = ()
        self._structure: object = None

    def show(self, overlay: hv.Overlay) -> None:
        """Display the overlay."""
        options = overlay.opts.get(backend="bokeh").kwargs
        fixed = {name: value for name, value in options.items() if name not in _MOVING}
        layers = [(type(e), e.label, e.opts.get(backend="bokeh").kwargs) for e in overlay]
        structure = repr([fixed, layers])  # as text, because drawing adds to the options
        if structure != self._structure:
            self._build(overlay)
        else:
            self.update(dict(enumerate(overlay)))
            self._move(options)
        self.figure, self._structure = overlay, structure

    def update(self, layers: dict[int, hv.Element]) -> None:
        """Replace the data of the layers at these positions."""
        plots, elements = list(self._plot.subplots.values()), list(self.figure)
        for position, element in layers.items():
            plot, elements[position] = plots[position], element
            plot.static_source = False
            data, _, _ = plot.get_data(element, plot.current_ranges, plot.style[plot.cyclic_index])
            plot.handles["source"].data = plot._postprocess_data(data)
        self.figure = self.figure.clone(elements)

    def _move(self, options: dict[str, Any]) -> None:
        figure = self._plot.state
        figure.title.text = options["title"].format()
        for name, axis in (("xlim", figure.x_range), ("ylim", figure.y_range)):
            flipped = name == "ylim" and options.get("invert_yaxis")
            start, end = map(float, options[name][:: -1 if flipped else 1])
            axis.update(start=start, end=end, reset_start=start, reset_end=end)

    def _build(self, overlay: hv.Overlay) -> None:
        self._plot = hv.renderer("bokeh").get_plot(overlay)
        if on_tap := self.on_tap:
            self._plot.state.on_event(Tap, lambda event: on_tap(event.x, event.y))
        if on_drag := self.on_drag:
            self._plot.state.on_event(Pan, lambda event: on_drag(event.x, event.y))
        if on_pan := self.on_pan:
            self._plot.state.on_event(RangesUpdate, lambda event: on_pan(event.x0, event.x1))
        # The figure that is being replaced still sends messages, so close the one before it.
        for model in self._retired:
            model.close()
        self._retired, self.children = (
            self.children,
            [_Model(self._plot.state, combine_events=True)],
        )
