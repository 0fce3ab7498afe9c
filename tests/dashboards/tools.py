"""Use a dashboard without a browser, through its widgets, and see what they show."""

import html
import io
import re
import threading
import warnings
from contextlib import contextmanager
from unittest.mock import patch

import holoviews as hv
import numpy as np

from workbench.runtime import progress


def screen(board):
    """The screen once the work is done. It must have no problem."""
    board.state.wait()
    shown = board.state.screen
    assert not shown.problem
    assert not any(panel.problem for panel in shown.panels.values()), problems(board)
    return shown


def problems(board):
    """All the errors on the screen, once the work is done."""
    board.state.wait()
    shown = board.state.screen
    return " ".join([shown.problem, *(panel.problem for panel in shown.panels.values())]).strip()


def words(board):
    """The text of the widgets that are on show, once the work is done."""
    board.state.wait()

    def gather(widget):
        if "gaze-absent" in widget._dom_classes:
            return []
        own = [widget.value] if type(widget).__name__ == "HTML" else []
        return own + [text for child in getattr(widget, "children", ()) for text in gather(child)]

    with board.state.lock:
        return html.unescape(" ".join(re.sub("<[^>]*>", " ", " ".join(gather(board))).split()))


def content(board, panel):
    return screen(board).panels[panel].content


def canvas(board, panel):
    return board.panels[screen(board).page].boxes[panel].canvas


def point(board, panel, event, x, y):
    board.state.wait()
    board.state.point(panel, event, x, y)


def press(board, button):
    """Press a button once the work is done. Gives the file that it downloads, if any."""
    board.state.wait()
    file = board.state.press(button)
    return io.BytesIO(file.content) if hasattr(file, "content") else None


def download(board, suffix):
    """Click PNG, SVG or CSV, and give what is sent to the browser."""
    board.state.wait()
    with patch.object(board.bridge.layout, "send") as send:
        board.header.exports[suffix].click()
    assert send.called, board.state.screen.problem
    *pieces, last = send.call_args_list
    assert last.args[0]["name"].endswith(suffix)
    return io.BytesIO(b"".join(piece.args[1][0] for piece in pieces))


def run_code(board, **variables):
    """Run the exported code, and give its variables."""
    return run(board.code(), variables)


def run(code, variables):
    variables = dict(variables)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # which a dashboard takes as notes
        exec(code, variables)
    return variables


def layers_of(figure):
    """Each layer's values. The sketch of an area is no part of a figure."""
    layers = figure.traverse(specs=[hv.Element])
    layers = [layer for layer in layers if layer.label not in ("sketch", "corners")]
    return [[layer.dimension_values(name) for name in layer.dimensions()] for layer in layers]


def assert_same_figures(one, other):
    for ours, theirs in zip(layers_of(one), layers_of(other), strict=True):
        for values, expected in zip(ours, theirs, strict=True):
            if values.dtype.kind == "f":
                np.testing.assert_allclose(values, expected, rtol=1e-5, atol=1e-9)
            else:
                np.testing.assert_array_equal(values.astype(str), expected.astype(str))


@contextmanager
def held(module, name):
    """Inside, a public function does nothing but report progress. Gives an event for its start."""
    function = getattr(module, name)
    has_begun = threading.Event()
    may_go_on = threading.Event()

    def slow(*args, **kwargs):
        if "hold" not in kwargs:  # a fit under the sliders is quick
            has_begun.set()
            while not may_go_on.wait(0.005):
                progress.report("Holding", 0.5)
        return function(*args, **kwargs)

    with patch.object(module, name, slow):
        try:
            yield has_begun
        finally:
            may_go_on.set()
