import re

import holoviews as hv
import numpy as np
import pytest
from PIL import Image

import workbench as wb
from tests.plots.paper import assert_is_legible, frames, on_paper
from tests.plots.test_quality import made_up
from workbench.plots import theme


def chart(title="A title", size=(300, 200), names=("a",), **options):
    curves = [theme.lines(hv.Curve([1, 3, 2], label=name), theme.BLUE) for name in names]
    return theme.framed(curves, title, size, **{"xlabel": "time", "xlim": (0, 2)} | options)


def test_a_pdf_has_its_size_and_no_type_3_fonts(tmp_path):
    path = tmp_path / "new folder" / "figure.PDF"
    wb.plots.export(chart(), path, width_mm=85, height_mm=60)
    box = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", path.read_bytes())
    assert [float(side) / 72 * 25.4 for side in box.groups()] == pytest.approx([85, 60])
    assert b"/Type3" not in path.read_bytes()


@pytest.mark.parametrize("width", [85, 180])
def test_an_svg_has_its_width_and_the_same_fonts_at_any(tmp_path, width):
    wb.plots.export(chart(), tmp_path / "a.svg", width_mm=width)
    text = (tmp_path / "a.svg").read_text("utf-8")
    assert float(re.search(r'width="([\d.]+)pt', text)[1]) / 72 * 25.4 == pytest.approx(width)
    assert set(re.findall(r"font(?:-size)?: ([\d.]+)px", text)) == {"7", "8", "9"}


def test_a_tiff_has_its_dpi_and_the_pixels_of_the_png(tmp_path):
    for name in ("a.tif", "a.png"):
        wb.plots.export(chart(), tmp_path / name, width_mm=85, dpi=300)
    with Image.open(tmp_path / "a.tif") as tiff, Image.open(tmp_path / "a.png") as png:
        assert (tiff.format, tiff.mode, tiff.width) == ("TIFF", "RGB", 1004)
        assert (tiff.info["dpi"], tiff.info["compression"]) == ((300, 300), "tiff_lzw")
        np.testing.assert_array_equal(tiff, png)


def test_a_notebooks_options_reach_the_paper_and_the_figure_stays_as_it_was():
    figure = chart(legend="right")
    figure.opts(title="Mine", xlabel="s", xlim=(1, 5), logy=True, show_legend=False)
    figure.opts("Curve", color="red", line_width=10, line_dash="dotted")

    def options():
        parts = figure, *figure
        return repr([one.opts.get(backend=b) for one in parts for b in ("bokeh", "matplotlib")])

    before = options()
    (axes,) = on_paper(figure).axes
    assert (axes.get_title(), axes.get_xlabel(), axes.get_xlim()) == ("Mine", "s", (1, 5))
    assert (axes.get_yscale(), axes.get_legend()) == ("log", None)
    (line,) = axes.lines
    assert (line.get_color(), line.get_linewidth(), line.get_linestyle()) == ("red", 7, ":")
    assert options() == before
    assert hv.Store.current_backend == "bokeh"


def test_an_unfilled_shape_keeps_its_outline():
    outline = hv.Polygons([hv.Box(1, 2, 1)]).opts(fill_alpha=0, line_color="red")
    (drawn,) = on_paper(chart() * outline).axes[0].collections
    assert drawn.get_edgecolor().tolist() == [[1, 0, 0, 1]]
    assert not drawn.get_facecolor()[:, 3].any()


def test_an_option_for_matplotlib_wins_on_paper():
    figure = chart().opts(title="Screen").opts(title="Paper", xlabel="s", backend="matplotlib")
    (axes,) = on_paper(figure).axes
    assert (axes.get_title(), axes.get_xlabel()) == ("Paper", "s")


def test_a_layout_keeps_its_title_and_those_of_its_panels():
    layout = (chart().opts(title="Left") + hv.Curve([1, 2]).opts(title="Right")).opts(title="Both")
    paper = on_paper(layout, 120)
    assert [text.get_text() for text in paper.texts] == ["Both"]
    assert [axes.get_title() for axes in paper.axes] == ["Left", "Right"]
    assert [axes.texts[0].get_text() for axes in paper.axes] == ["A", "B"]


def test_frames_are_equal_and_aligned_and_pictures_keep_their_shape(fit):
    picture = wb.plots.density(fit, wb.densities(fit))
    cropped = wb.plots.fixations(fit).opts(xlim=(0, 75))
    rows = chart(yticks=[(1, "a row with quite a long name")], size=(100, 300))
    paper = on_paper((picture + chart(legend="right") + rows + cropped).cols(2), 180)
    a, b, c, d = (axes.bbox for axes in frames(paper))
    np.testing.assert_allclose([b.size, c.size], [a.size, a.size])
    np.testing.assert_allclose([a.y0, a.x0, b.x0, c.y0], [b.y0, c.x0, d.x0, d.y0])
    assert [a.width / a.height, d.width / d.height] == pytest.approx([200 / 150, 75 / 150])
    assert_is_legible(paper)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_long_lettering_fits_at_any_width(seed):
    random = np.random.default_rng(seed)

    def words(most):
        vocabulary = ["of", "fixation", "Condition", "(simulated)", "a_long_file_name_0001.jpeg"]
        return " ".join(random.choice(vocabulary, random.integers(1, most)))

    places = ["right", "top", "bottom", "left", "top_left", "bottom_right"]
    panels = [
        chart(
            words(12),
            names=[f"{n} {words(4)}" for n in range(random.integers(1, 5))],
            legend=places[seed - number],
            xlabel=words(8),
            ylabel=words(4),
            yticks=[(row, words(4)) for row in (1, 2, 3)],
        )
        for number in range(1 + seed % 2)
    ]
    assert_is_legible(on_paper(hv.Layout(panels).opts(title=words(20)), random.uniform(80, 180)))


def test_names_that_overlap_in_a_small_frame_are_warned_of():
    names = hv.Labels([(1, 2, "one name"), (1.2, 2, "another name")], vdims="name")
    figure = theme.framed([names], "", (900, 300), xlim=(0, 2))
    on_paper(figure)
    with pytest.warns(UserWarning, match="larger size"):
        on_paper(figure, 50)


@pytest.mark.slow
def test_a_crowded_row_is_split_and_each_new_row_names_its_participants():
    paper = on_paper(wb.plots.quality(made_up(3), max_drift=1), 85)
    assert len({axes.bbox.y0 for axes in paper.axes}) == 2
    names = [axes.get_yticklabels()[0].get_text() for axes in paper.axes]
    assert names == ["p0", "", "p0", ""]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": "a.html"}, "png"),
        ({"width_mm": 3.5}, "width_mm must be a number from 20"),
        ({"height_mm": "6cm"}, "height_mm must be"),
        ({"dpi": 0}, "dpi must be"),
        ({"width_mm": 2000, "dpi": 1200}, "lower dpi"),
        ({"height_mm": 20}, "larger height_mm"),
        ({"figure": "a.png"}, "takes a figure"),
    ],
)
def test_mistakes_are_refused_and_write_nothing(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=message):
        wb.plots.export(**{"figure": chart(), "path": "a.png"} | options)
    assert list(tmp_path.iterdir()) == []


def test_the_density_lies_on_its_fixations_in_an_export(tmp_path):
    study = wb.simulate_study(1, 4, size=(200, 150)).compute()
    study = study.assign(x=study.x / 10 + 20, y=study.y / 10 + 20).drop_vars("stimulus")
    figure = wb.plots.density(
        study.drop_vars("x"), wb.densities(wb.fit(study)), axes=False, title=""
    )
    wb.plots.export(figure, tmp_path / "a.png", dpi=60)
    pixels = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"), int)
    picture = pixels[:, : int(0.7 * pixels.shape[1])]
    rows, columns = np.nonzero(np.ptp(picture, axis=2) > 30)
    assert rows.mean() < 0.35 * len(picture)
    assert columns.mean() < 0.3 * picture.shape[1]


@pytest.mark.slow
def test_figures_draw_on_screen_and_fit_one_column_or_two(study, fit, aligned):
    odd = fit.assign_coords(image=["{a} $$ <b>", *fit.image.values[1:]])
    scores = wb.ioc_variants(study)
    gaze = wb.simulate_gaze(rate=120)
    figures = [
        wb.plots.fixations(odd, highlight="sim01"),
        wb.plots.scanpaths(study),
        wb.plots.density_styles(fit, wb.densities(fit, "local")),
        wb.plots.intervals(wb.summarize(fit)),
        wb.plots.intervals(wb.compare(scores, "baseline")),
        wb.plots.per_image_gain(scores, "baseline", "default"),
        wb.plots.weights(fit),
        wb.plots.observers(wb.observer_curve(study)),
        wb.plots.trace(gaze),
        wb.plots.criterion(wb.choose_window(gaze)),
        wb.plots.main_sequence(wb.detect_events(gaze)),
        wb.plots.quality(aligned),
    ]
    for figure in figures:
        hv.render(figure, "bokeh")
        for width in (85, 180):
            paper = on_paper(figure, width)
            assert_is_legible(paper)
            assert "(simulated" in paper.axes[0].get_title()


@pytest.mark.parametrize("suffix", ["png", "tiff", "svg", "pdf"])
def test_a_description_is_kept_in_the_file(study, tmp_path, suffix):
    path = tmp_path / f"figure.{suffix}"
    wb.plots.export(wb.plots.fixations(study), path, dpi=30, description="kernel: fixed")
    assert b"kernel: fixed" in path.read_bytes()
