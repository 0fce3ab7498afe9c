"""The experiment page's controls and analyses."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

import workbench as wb
from workbench.dashboards.pages import choices
from workbench.dashboards.pages.built_in import LAB
from workbench.dashboards.pages.experiment.area_editor import AreaEditor
from workbench.dashboards.pages.experiment.numbers import level_text, numbers, where_found
from workbench.dashboards.pages.pictures import drawable
from workbench.dashboards.state.controls import Choice, Option, Range, Slider, Tick, plain
from workbench.dashboards.state.state import Page
from workbench.dashboards.state.steps import Step
from workbench.dashboards.state.view import View
from workbench.dashboards.state.workspace import Item
from workbench.plots import theme

_MOST_LEVELS = 12
_NO_CONDITIONS = {"subject", "trial", "image", "trial_label", "trial_duration", "clock_origin"}
_PERIOD_STEP = 50  # ms
_MEASURES = {
    "dwell_time": Option("dwell time (ms)"),
    "dwell_share": Option("share of looks"),
    "fixation_count": Option("fixations"),
    "visits": Option("visits"),
    "time_to_first_fixation": Option("time to first fixation (ms)"),
    "first_fixation_duration": Option("first fixation's duration (ms)"),
    "looked": Option("share of trials with a look"),
}
_PICTURES = {
    "fixations": Option("fixations"),
    "differences": Option("difference map", "Where the compared trials differ, with a test."),
}


class _Comparison(NamedTuple):
    """Which trials are compared, and over which time."""

    by: str | None
    baseline: Any  # a value of `by`
    has_times: bool
    period: dict[str, tuple[int, int]]  # as a keyword argument, or none for the whole trial


def draw(view: View) -> None:
    """The picture with its areas or its map, beside one area's time course and measures."""
    view.arrange("picture", "numbers", rows="1fr auto")
    study = choices.data(view, "study", default=LAB)
    choices.describe_study(view, study)
    areas = choices.companion(view, "areas", "Areas", "none", study.name)
    comparison = _comparison(view, study)
    differences = _differences(view, study, comparison)
    is_pooled = bool(differences and differences.kwargs["pooled"])
    labels = choices.images_in(view, study.step)
    image = "" if is_pooled else choices.image(view, labels, study.name)
    one = choices.one_image(view, study.step, image or labels[0])

    shapes = areas.step if areas and len(view.value(areas.step)) else None
    area = _measures(view, study, shapes, comparison) if shapes else None
    if not shapes:
        view.offer(view.step("table", wb.to_table, one))
        with view.panel("numbers") as panel:
            panel.content = "Draw or open an area to see its measures."
    if "curves" in view.screen.panels:
        rows = "minmax(0,400px) auto"
        view.arrange("picture curves", "numbers numbers", rows=rows, columns="4fr 3fr")

    size = view.value(one)["width"].item(), one.value["height"].item()
    editor = AreaEditor(view, study, areas, area, image, size)
    with view.panel("picture") as panel:
        plot = wb.plots.differences if differences else wb.plots.fixations
        figure = partial(view.step, "picture", plot, image=image or None, areas=shapes)
        step = figure(drawable(view, figure, differences or study.step))
        panel.content = editor.with_sketch(view.value(step))
        panel.figure = step
        panel.pointer = editor.pointer
        if differences:
            view.screen.results["map"] = differences
        if differences and not is_pooled:
            view.note(view.value(view.step("found", where_found, differences)))


def _comparison(view: View, study: Item) -> _Comparison:
    conditions = view.value(view.step("conditions", conditions_of, study.step))
    options = plain(list(conditions)) | {"": Option("nothing")}
    by = view.add(Choice("by", "Compare", options, scope=study.name))
    baseline = None
    if by:
        levels = {level: Option(level_text(level)) for level in conditions[by]}
        last = conditions[by][-1]
        baseline = view.add(
            Choice("baseline", "Against", levels, value=last, scope=(study.name, by))
        )
    period = {}
    if longest := view.value(view.step("longest", _longest_trial, study.step)):
        whole = (0, longest)
        ends = Range("period", "Period, ms", longest, _PERIOD_STEP, value=whole, scope=study.name)
        if view.add(ends) != whole:
            period["period"] = ends.value
    return _Comparison(by or None, baseline, bool(longest), period)


def conditions_of(study: xr.Dataset) -> dict[str, list[Any]]:
    """The trial variables that can be compared, with their values. Those in words come first."""
    trials = wb.areas_of_interest(study, {"corner": (0, 0, 2, 2)}, by="trial")
    trials = trials.isel(area=0, drop=True)
    levels = {}
    for name, coord in trials.coords.items():
        values = sorted(set(coord.to_series().dropna()) - {""}, key=str)
        is_repeated = len(values) < trials.sizes["trial"] / 2
        if name not in _NO_CONDITIONS and name in study.variables and is_repeated:
            levels[str(name)] = values
    few = {name: values for name, values in levels.items() if 2 <= len(values) <= _MOST_LEVELS}
    return dict(sorted(few.items(), key=lambda item: not isinstance(item[1][0], str)))


def _longest_trial(study: xr.Dataset) -> int:
    """In ms, rounded up to the period's step. It is 0 if some times are unknown."""
    ends = (study["onset"] + study["duration"]).values[study["x"].notnull().values]
    return 0 if np.isnan(ends).any() else int(np.ceil(ends.max() / _PERIOD_STEP) * _PERIOD_STEP)


def _differences(view: View, study: Item, comparison: _Comparison) -> Step | None:
    if not comparison.by or view.add(Choice("picture", "Picture", _PICTURES)) == "fixations":
        return None
    pooled = view.add(Tick("pooled", "Pool the images", value=False))
    arguments = {"pooled": pooled, **comparison.period}
    return view.job(
        "Mapping", "differences", wb.difference_map, study.step, comparison.by, **arguments
    )


def _measures(view: View, study: Item, areas: Step, comparison: _Comparison) -> str:
    """Show one area's measures and its time course. Gives that area."""
    follow: Mapping[str, str] = view.state.presets.get("follow", {}).get(study.name) or {}
    label = f"Margin, {theme.degrees(view.value(study.step))}"
    margin = view.add(Slider("margin", label, 0, 5, 0.25, value=0, help="Widens every area"))
    names = [*follow, *view.value(areas)["area"].unique()]
    area = view.add(Choice("area", "Area", plain(names), scope=study.name))
    measure = view.add(Choice("measure", "Measure", _MEASURES))

    by, baseline, has_times, period = comparison
    options = {"margin": margin, **period, **({"follow": dict(follow)} if follow else {})}
    trials = view.job(
        "Measuring", "trials", wb.areas_of_interest, study.step, areas, by="trial", **options
    )
    results = {
        "trials": trials,
        "means": view.job("Averaging", "means", wb.summarize, trials, by=by),
    }
    if by:
        results["tests"] = view.job("Testing", "tests", wb.compare, trials, baseline, by=by)
    with view.panel("numbers") as panel:
        shown = view.step(
            "numbers", numbers, results["means"], results.get("tests"), by, area, measure
        )
        panel.content = view.value(shown)
    view.note("The CSV has a row for each trial and area.")

    if has_times:
        looks = view.job("Binning", "looks", wb.looks_over_time, study.step, areas, **options)
        results["curves"] = view.job("Averaging", "curves", wb.summarize, looks, by=by)
        if by:
            results["periods"] = view.job("Testing", "periods", wb.compare, looks, baseline, by=by)
        own = {
            name: view.step(f"own_{name}", xr.Dataset.sel, results[name], area=[area])
            for name in ("curves", "periods")
            if name in results
        }
        course = view.step("course", wb.plots.over_time, own["curves"], periods=own.get("periods"))
        view.figure("curves", course)
    view.offer(view.step("table", wb.to_table, trials), **results, areas=areas)
    return area


PAGE: Page = Page(
    draw,
    "Do groups or conditions look differently?",
    "Drag on the picture for a box. For a polygon, tap its corners and then the first again.",
    "Experiment",
)
