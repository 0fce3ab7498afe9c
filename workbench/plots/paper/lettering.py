"""Measure text in points, and make it fit."""

import textwrap
from itertools import pairwise

import numpy as np
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text

from workbench.plots.theme import unbroken

POINTS_PER_INCH = 72  # a sheet has as many pixels, so that all is measured in points
POINTS_PER_PIXEL = 0.75  # of a browser
_LABEL_GAP = 2  # points between neighbouring tick labels


def ruler() -> RendererAgg:
    """A renderer that only measures."""
    return RendererAgg(1, 1, POINTS_PER_INCH)


def wrap(label: Text, words: str, room: float, renderer: RendererAgg) -> None:
    """Give a label these words, in lines no longer than `room`. Only a very long word is broken."""

    def excess() -> float:
        box = label.get_window_extent(renderer)
        return (box.height if label.get_rotation() == 90 else box.width) / max(room, 1)

    label.set_text(words)
    if not words.strip() or excess() <= 1:
        return
    paragraphs = unbroken(words).split("\n")
    for letters in range(int(1.3 * max(map(len, words.split("\n"))) / excess()) + 1, 11, -1):
        label.set_text("\n".join(textwrap.fill(part, letters) for part in paragraphs))
        if excess() <= 1:
            return
    label.set_text("\n".join(textwrap.fill(part, 11) for part in paragraphs))


def tick_labels(axis: Axis) -> dict[float, Text]:
    """The labels that an axis shows, by their places."""
    low, high = sorted(axis.get_view_interval())
    labels = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=False)
    return {
        place: label
        for place, label in labels
        if axis.get_visible() and label.get_text() and low <= place <= high
    }


def crowding(labels: list[Text], along: str, renderer: RendererAgg) -> float:
    """How many times longer their axis, "x" or "y", must be to keep these labels apart."""
    spans = [getattr(label.get_window_extent(renderer), f"interval{along}") for label in labels]
    ratios = [
        ((np.ptp(one) + np.ptp(next_one)) / 2 + _LABEL_GAP) / abs(one.mean() - next_one.mean())
        for one, next_one in pairwise(sorted(spans, key=np.mean))
        if one.mean() != next_one.mean()
    ]
    return max(ratios, default=0)


def thin_out(axis: Axis, along: str, renderer: RendererAgg) -> None:
    """Show every tick's label, or else every second, or third, so that none overlap."""
    for tick in axis.get_major_ticks():
        tick.label1.set_alpha(None)
        tick.label2.set_alpha(None)
    labels = list(tick_labels(axis).values())
    step = int(np.ceil(crowding(labels, along, renderer))) or 1
    for number, label in enumerate(labels):
        if number % step:
            label.set_alpha(0)
