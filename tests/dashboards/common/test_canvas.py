import holoviews as hv
import numpy as np
import pytest

import workbench as wb
from workbench.dashboards.widgets.canvas import Canvas
from workbench.plots import theme


def drawn(figure):
    """What a Bokeh figure sends to the browser."""
    sources = []
    for renderer in figure.renderers:
        sources.append({name: np.array(data) for name, data in renderer.data_source.data.items()})
    ranges = [(axis.start, axis.end) for axis in (figure.x_range, figure.y_range)]
    return {"sources": sources, "ranges": ranges, "title": figure.title.text}


def chart(count):
    x = np.arange(count, dtype=float)
    layers = [
        theme.lines(hv.Curve((x, x**2)), theme.BLUE),
        theme.lines(hv.Segments((x, x + 1, x + 2, x + 3)), theme.BLUE),
        theme.dots(hv.Points((x, -x, x.astype(str)), vdims="name"), theme.BLUE),
        hv.Labels((x, x + 1, x.astype(str)), vdims="score"),
    ]
    return theme.framed(layers, f"{{{count}}}", (200, 100), xlim=(0, count + 1), ylim=(-count, 9))


def assert_changes_in_place(first, second):
    canvas = Canvas()
    canvas.show(first)
    widgets = canvas.children
    canvas.show(second)
    assert canvas.children == widgets
    np.testing.assert_equal(drawn(canvas.rendered), drawn(hv.render(second, "bokeh")))


@pytest.mark.parametrize("count", [0, 5])
def test_a_chart_changed_in_place_equals_one_drawn_afresh(count):
    assert_changes_in_place(chart(3), chart(count))


def test_a_picture_changed_in_place_equals_one_drawn_afresh(fit):
    densities = wb.densities(fit).compute()
    assert_changes_in_place(
        wb.plots.density(fit, densities, "simulated-01"),
        wb.plots.density(fit, densities, "simulated-02", highlight="sim01"),
    )


def test_an_update_changes_only_its_layers_on_screen_and_in_exports(fit):
    densities = wb.densities(fit).compute()
    canvas = Canvas()
    canvas.show(wb.plots.density(fit, densities))
    before = drawn(canvas.rendered)["sources"]
    new = wb.plots.density(None, densities.values[1])
    canvas.update(new)
    expected = [before[0], *drawn(hv.render(new, "bokeh"))["sources"], *before[3:]]
    np.testing.assert_equal(drawn(canvas.rendered)["sources"], expected)
    np.testing.assert_equal(drawn(hv.render(canvas.figure, "bokeh")), drawn(canvas.rendered))


def test_other_layers_build_a_new_figure(study):
    canvas = Canvas()
    canvas.show(chart(3))
    canvas.show(wb.plots.fixations(study))
    assert len(canvas.rendered.renderers) == 3
    assert canvas.options["xlim"] == (0, 200)
