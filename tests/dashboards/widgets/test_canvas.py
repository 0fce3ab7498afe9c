import holoviews as hv
import numpy as np
import pytest
from matplotlib.colors import to_rgb

import workbench as wb
from workbench.dashboards.pages.pictures import with_layers
from workbench.dashboards.widgets.canvas import Canvas
from workbench.plots import theme


def drawn(figure):
    """What a Bokeh figure sends to the browser."""
    sources = []
    for renderer in figure.renderers:
        sources.append({name: np.array(data) for name, data in renderer.data_source.data.items()})
    ranges = [(axis.start, axis.end) for axis in (figure.x_range, figure.y_range)]
    return {"sources": sources, "ranges": ranges}


def chart(count):
    x = np.arange(count, dtype=float)
    layers = [
        theme.lines(hv.Curve((x, x**2)), theme.BLUE),
        theme.lines(hv.Segments((x, x + 1, x + 2, x + 3)), theme.BLUE),
        theme.dots(hv.Points((x, -x, x.astype(str)), vdims="name"), theme.BLUE),
        hv.Labels((x, x + 1, x.astype(str)), vdims="score"),
    ]
    return theme.framed(layers, f"{{{count}}}", (200, 100), xlim=(0, count + 1), ylim=(-count, 9))


def showing(*figures, is_dark=False):
    """A canvas that has shown these in turn, and the Bokeh figures that it built."""
    canvas = Canvas(print)
    built = set()
    for figure in figures:
        canvas.show(figure, (), is_dark)
        built.add(canvas.rendered)
    return canvas, built


def assert_changes_in_place(first, second):
    canvas, built = showing(first, second, first, second)
    assert len(built) == 1
    np.testing.assert_equal(drawn(canvas.rendered), drawn(showing(second)[0].rendered))


@pytest.mark.parametrize("count", [0, 5])
def test_a_chart_changed_in_place_equals_one_drawn_afresh(count):
    assert_changes_in_place(chart(3), chart(count))


def test_a_picture_changed_in_place_equals_one_drawn_afresh(fit):
    densities = wb.densities(fit).compute()
    assert_changes_in_place(
        wb.plots.density(fit, densities, "simulated-01"),
        wb.plots.density(fit, densities, "simulated-02", highlight="sim01"),
    )


def test_layers_that_are_kept_are_not_sent_again(fit):
    densities = wb.densities(fit).compute()
    first = wb.plots.density(fit, densities)
    canvas, _ = showing(first)
    before = [renderer.data_source.data for renderer in canvas.rendered.renderers]
    canvas.show(with_layers(first, wb.plots.density(None, densities.values[1])), (), False)
    after = [renderer.data_source.data for renderer in canvas.rendered.renderers]
    is_kept = [old is new for old, new in zip(before, after, strict=True)]
    assert is_kept == [True, False, False, True, True]


def test_other_layers_build_a_new_figure(study):
    canvas, built = showing(chart(3), wb.plots.fixations(study))
    assert (len(built), len(canvas.rendered.renderers)) == (2, 3)


def test_a_new_view_gets_the_figure_as_it_is_now():
    canvas, built = showing(chart(3), chart(5))
    canvas.refresh()
    canvas.show(canvas.figure, (), False)
    assert canvas.rendered not in built


def test_a_title_is_whole_and_literal():
    title = "{a} long\nsentence\nAnother"
    canvas, _ = showing(theme.framed([hv.Curve([1, 2])], title, (99, 99)))
    assert canvas.title == "{a} long sentence\nAnother"


def test_dark_ink_turns_pale_on_a_dark_page():
    figure = theme.framed([theme.lines(hv.Curve([1, 2]), theme.INK)], "", (99, 99))
    rendered = showing(figure, is_dark=True)[0].rendered
    for colour in (rendered.renderers[0].glyph.line_color, rendered.xaxis.major_label_text_color):
        assert min(to_rgb(colour)) > 0.8
