"""Seeded random actions on every page, made through its widgets while slow work is under way."""

import random
import threading
import time

import holoviews as hv
import ipywidgets as widgets
import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.dashboards.tools import assert_same_figures, run
from workbench.dashboards.state import controls, exports
from workbench.dashboards.state.steps import Step
from workbench.runtime import progress

# What would download, read large datasets, or leave the page.
NEVER = {"data", "datasets", "fixations", "follower", "videos"}
BUTTONS = {"Fit", "Effect on IOC", "←", "→", "Undo", "Remove"}


@pytest.fixture(scope="module")
def small():
    study = wb.simulate_study(4, 6, 8, size=(120, 90), seed=4).compute()
    return study.assign(group=study.subject.copy(data=np.where(study.subject > "sim03", "a", "b")))


def data_for(page, study):
    """A dashboard's arguments, by the names that its code gives them."""
    if page in ("loso", "ioc"):
        return {"study": study}
    if page == "video":
        return {"fit": wb.fit(wb.split_frames(study.isel(image=[0, 1]), fps=2))}
    if page == "models":
        return {"study": study, "maps": {"truth": wb.true_densities(study)}}
    if page == "posner":
        maps = wb.posner.cell_scores(wb.predict(study, ["zhai_shah", "spectral_residual"]))
        design = wb.posner.design(study, 4, repeats=27)
        trials = wb.posner.simulate(design, maps[0], rt_range=None)
        return {"study": study, "trials": trials, "maps": maps}
    if page == "detection":
        return {"gaze": wb.simulate_gaze(study.isel(image=[0, 1]), rate=250)}
    if page == "experiment":
        return {"study": study, "areas": {"left": (0, 0, 60, 90), "top": (0, 0, 120, 40)}}
    if page == "semantic":
        return {"objects": wb.semantic.simulate(study.isel(image=[0, 1])), "study": study}
    return {"samples": wb.following.simulate(3)}


def open_board(page, data):
    return getattr(wb.dashboards, page)(*data.values())


@pytest.fixture
def lingering(monkeypatch):
    """Makes every slow step take a moment. While the event is clear, none ends by itself."""
    may_end = threading.Event()
    run_step = Step.run

    def linger(step):
        earliest = time.monotonic() + 0.04
        while step.doing and (time.monotonic() < earliest or not may_end.is_set()):
            progress.report("Lingering", 0.5)
            time.sleep(0.002)
        run_step(step)

    monkeypatch.setattr(Step, "run", linger)
    yield may_end
    may_end.set()


def fields_of(board):
    shown = board.state.screen
    return [board.fields[shown.page, key, type(one)] for key, one in shown.controls.items()]


def inputs_of(widget):
    children = getattr(widget, "children", ())
    return [widget, *(part for child in children for part in inputs_of(child))]


def act(board, chance):
    """Do one thing that a user could do now."""
    with board.state.lock:
        if board.state.running and chance.random() < 0.3:
            board.header.stop.click()
            return
        shown = board.state.screen
        pointers = [(key, event) for key, panel in shown.panels.items() for event in panel.pointer]
        if pointers and chance.random() < 0.3:
            key, event = chance.choice(pointers)
            frame = shown.panels[key].content.opts.get(backend="bokeh").kwargs
            across = frame["xlim"]
            down = across if event == "pan" else frame["ylim"]
            board.state.point(key, event, chance.uniform(*across), chance.uniform(*down))
            return
        fields = [field for field in fields_of(board) if field.control.key not in NEVER]
        usable = [one for field in fields for one in inputs_of(field) if is_usable(one)]
        use(chance.choice(usable), chance)


def is_usable(widget):
    if isinstance(widget, widgets.Button):
        return widget.description in BUTTONS
    kinds = widgets.Dropdown, widgets.Checkbox, widgets.IntSlider, widgets.IntRangeSlider
    return isinstance(widget, kinds)


def use(widget, chance):
    if isinstance(widget, widgets.Button):
        widget.click()
    elif isinstance(widget, widgets.Dropdown):
        widget.index = chance.randrange(len(widget.options))
    elif isinstance(widget, widgets.Checkbox):
        widget.value = not widget.value
    elif isinstance(widget, widgets.IntSlider):
        widget.value = chance.randint(0, widget.max)
    else:
        widget.value = (
            chance.randint(0, widget.max // 6),
            chance.randint(widget.max // 3, widget.max),
        )


def assert_widgets_agree(board):
    """Every input shows its control's value, and every canvas its panel's figure."""
    shown = board.state.screen
    for field in fields_of(board):
        control = field.control
        assert control is shown.controls[control.key]
        parts = inputs_of(field)
        if isinstance(control, controls.Choice):
            (choice,) = (part for part in parts if isinstance(part, widgets.Dropdown))
            assert choice.label == control.options[control.value].words
        elif isinstance(control, controls.Ticks):
            ticks = [part.value for part in parts if isinstance(part, widgets.Checkbox)]
            assert ticks == [value in control.value for value in control.options]
        elif isinstance(control, controls.Slider | controls.Range | controls.Tick):
            kinds = widgets.FloatText, widgets.IntRangeSlider, widgets.Checkbox
            assert [part.value for part in parts if isinstance(part, kinds)] == [control.value]
    for key, box in board.panels[shown.page].boxes.items():
        panel = shown.panels.get(key)
        if panel and panel.figure:
            assert box.canvas.figure is panel.content
        else:
            assert {"gaze-absent", "gaze-waiting", "gaze-without-figure"} & set(box._dom_classes)


def assert_exports_agree(board, data):
    """The exported figure is the one on the screen, and the code gives it and the table again."""
    shown = board.state.screen
    figures = {key: panel for key, panel in shown.panels.items() if panel.figure}
    for key, panel in figures.items():
        assert_same_figures(exports.result_of(panel.figure), panel.content)
        drawn = board.panels[shown.page].boxes[key].canvas.rendered
        afresh = hv.render(panel.content, "bokeh")
        for ours, theirs in zip(drawn.renderers, afresh.renderers, strict=True):
            assert_same_columns(ours.data_source.data, theirs.data_source.data)
    ran = run(exports.code(shown), data)
    if figures:
        assert_same_figures(ran["figure"], exports.figure(shown))
    if shown.table and exports.is_ready(shown.table):
        pd.testing.assert_frame_equal(ran["table"], exports.table(shown))


def assert_same_columns(ours, theirs):
    assert ours.keys() == theirs.keys()
    for name in ours:
        np.testing.assert_equal(list(ours[name]), list(theirs[name]))


def assert_history_does_not_matter(board, page, data):
    """A new dashboard with the same labels has the same numbers."""
    results = board.state.screen.results
    if page == "experiment":
        data = data | {"areas": exports.result_of(results["areas"]) if results else None}
    fresh = open_board(page, data)
    for key, value in board.settings.items():
        if key == "bandwidth" and "fit" in results:
            fresh.press("Fit")
            fresh.state.wait()
        if key != "areas":
            fresh.set(**{key: value})
    pd.testing.assert_frame_equal(fresh.table(), board.table())


PAGES = "loso ioc video models posner detection experiment semantic following".split()


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_labels_results_and_exports_always_agree(page, seed, small, lingering):
    chance = random.Random(f"{page} {seed}")
    data = data_for(page, small)
    board = open_board(page, data)
    for _ in range(4):  # while any slow work is sure to be under way
        act(board, chance)
    lingering.set()
    for number in range(1, 21):
        act(board, chance)
        if chance.random() < 0.3:
            board.header.restart.click()
            board.state.wait()
        with board.state.lock:
            assert_widgets_agree(board)
            assert "Error:" not in board.state.screen.problem
            if number == 10:
                assert_exports_agree(board, data)
    board.header.restart.click()
    board.state.wait()
    with board.state.lock:
        assert_exports_agree(board, data)
    if board.state.screen.table and exports.is_ready(board.state.screen.table):
        assert_history_does_not_matter(board, page, data)
