import holoviews as hv
import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.dashboards.widgets.test_canvas import assert_changes_in_place
from tests.plots.paper import on_paper


@pytest.fixture(scope="module")
def few():
    """On image b, Ann has two trials and Bo has one."""
    rows = [
        ("a", "Ann", 1, 5, 5, 10),
        ("b", "Ann", 2, 10, 10, 100),
        ("b", "Ann", 2, 70, 10, 400),
        ("b", "Ann", 3, 30, 70, 200),
        ("b", "Ann", 3, 30, 30, 200),
        ("b", "Ann", 3, 31, 30, np.nan),
        ("b", "Bo", 1, 50, 51, 5000),
    ]
    table = pd.DataFrame(rows, columns=["image", "subject", "trial", "x", "y", "duration"])
    return wb.read_fixations(table, size=(100, 80))


def test_each_trial_has_its_own_path_ring_and_numbers(few):
    _, paths, _, starts, points, numbers = wb.plots.scanpaths(few, "b", subjects="Ann")
    drawn = [path.tolist() for path in paths.data]
    assert drawn == [[[10, 10], [70, 10]], [[30, 70], [30, 30], [31, 30]]]
    assert sorted(starts["x"]) == [10, 30]
    assert points.label == "Ann"
    places = zip(numbers["x"], numbers["y"], strict=True)
    by_place = dict(zip(places, numbers["number"], strict=True))
    assert by_place == {(10, 10): "1", (70, 10): "2", (30, 70): "1", (30, 30): "2,3"}


def test_arrowheads_point_along_the_saccades_that_have_room(few):
    _, _, heads, *_ = wb.plots.scanpaths(few, "b", subjects="Ann")
    for path, direction in zip(heads.data, [(1, 0), (0, -1)], strict=True):
        left, tip, right = path[~np.isnan(path[:, 0])]
        forwards = tip - (left + right) / 2
        np.testing.assert_allclose(forwards / np.hypot(*forwards), direction, atol=1e-6)


def test_areas_are_proportional_to_durations_on_screen_and_on_paper(few):
    figure = wb.plots.scanpaths(few, "b", subjects="Ann")
    on_screen = hv.render(figure, "bokeh").renderers[4].data_source.data["size"] ** 2
    printed = on_paper(figure, 85).axes[0].collections[-1].get_sizes()
    for areas in (on_screen, printed):
        np.testing.assert_allclose(areas / areas[-1], [4, 2.5, 2, 2, 1], rtol=1e-6)
    assert figure.opts["title"] == "b, subject Ann\nDot area: 100 to 400 ms"
    assert wb.plots.scanpaths(few, "b").opts["title"] == "b\nDot area: 100 to ≥2,000 ms"


def test_each_mark_can_be_left_out(few):
    plain = wb.plots.scanpaths(few, "b", numbers=False, arrows=False, durations=False)
    assert [type(layer).__name__ for layer in plain][1:] == ["Path"] * 2 + ["Points"] * 4
    for figure in (plain, wb.plots.scanpaths(few.drop_vars("duration"), "b")):
        assert np.ptp(figure.Points.Ann["size"]) == 0
        assert figure.opts["title"] == "b"


def test_one_scanpath_is_numbered_however_long_and_many_are_not():
    study = wb.simulate_study(1, 3, 50, size=(160, 120))
    assert wb.plots.scanpaths(study, subjects="sim01").Labels.I["number"][0].startswith("1")
    assert not wb.plots.scanpaths(study).traverse(specs=[hv.Labels])


def test_the_legend_names_only_the_subjects(few):
    (legend,) = hv.render(wb.plots.scanpaths(few, "b"), "bokeh").legend
    assert [item.label.value for item in legend.items] == ["Ann", "Bo"]


def test_a_dashboard_can_change_a_scanpath_in_place(study):
    first, second = (
        wb.plots.scanpaths(study, name, numbers=True) for name in study.image.values[:2]
    )
    assert_changes_in_place(first, second)


def test_a_subject_must_have_seen_the_image(few):
    with pytest.raises(ValueError, match="one of 'Ann', not 'Bo'"):
        wb.plots.scanpaths(few, "a", subjects=["Bo"])
