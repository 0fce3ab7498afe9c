"""Figures over a stimulus, which may be missing."""

from collections.abc import Callable, Mapping

import holoviews as hv
import xarray as xr

from workbench.dashboards.state.screen import PointerAction
from workbench.dashboards.state.steps import Step
from workbench.dashboards.state.view import Failed, View

Draw = Callable[[Step], Step]  # from the step with the stimulus to that of its figure


def drawable(view: View, draw: Draw, source: Step) -> Step:
    """The source, or the same without its stimulus if that is out of reach. A note then says why."""
    try:
        view.value(draw(source))
    except Failed as failure:
        bare = view.step(source.name, xr.Dataset.drop_vars, source, "stimulus", errors="ignore")
        view.value(draw(bare))  # which fails again if the picture was not the cause
        view.note(f"No picture. {failure}")
        return bare
    stimuli = view.value(source).get("stimulus")
    if stimuli is None or not stimuli.values.any():
        view.note("No picture: these data came without pictures.")
    return source


def show_picture(
    view: View,
    key: str,
    draw: Draw,
    source: Step,
    pointer: Mapping[str, PointerAction] | None = None,
) -> None:
    """Show a figure over its stimulus in a panel, or else over grey."""
    with view.panel(key):
        view.figure(key, draw(drawable(view, draw, source)), pointer)


def with_layers(figure: hv.Overlay, layers: hv.Overlay) -> hv.Overlay:
    """The figure with these layers in place of those with their labels, or else on top.

    A canvas then writes only those, which keeps a drag quick.
    """
    new = {layer.label: layer for layer in layers}
    kept = [new.pop(layer.label, layer) for layer in figure]
    return figure.clone([*kept, *new.values()])
