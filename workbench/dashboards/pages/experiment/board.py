"""The experiment dashboard's controls and views."""

import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import holoviews as hv
import ipywidgets as widgets
import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.pages.experiment import analysis
from workbench.dashboards.pages.experiment.area_editor import HINT, AreaEditor
from workbench.dashboards.pages.experiment.numbers import level_text, numbers, where_found
from workbench.dashboards.pages.image_picker import ImagePicker
from workbench.dashboards.pages.inputs import checked_study
from workbench.dashboards.pages.study_picker import NOTEBOOK, Origin, StudyPicker
from workbench.dashboards.widgets.canvas import Canvas
from workbench.dashboards.widgets.dashboard import Dashboard, show_picture
from workbench.dashboards.widgets.markup import beside, html_table, note
from workbench.plots import theme

_LAB = Origin("a simulated lab", "study = wb.simulate_lab('lab')")
_NARROW = {"style": {"description_width": "72px"}, "layout": {"width": "275px"}}
_MEASURES = {
    "dwell time (ms)": "dwell_time",
    "share of looks": "dwell_share",
    "fixations": "fixation_count",
    "visits": "visits",
    "time to first fixation (ms)": "time_to_first_fixation",
    "first fixation's duration (ms)": "first_fixation_duration",
    "share of trials with a look": "looked",
}
_PICTURES = {
    "fixations": "",
    "difference map": "each image",
    "difference map, images pooled": "pooled",
}
_ABOUT_CSV = "The CSV has a row for each trial and area."
_PICTURE_WIDTH = 340
_CURVES_SIZE = (290, 170)


def experiment(
    study: xr.Dataset | None = None, areas: Any = None, *, follow: Mapping[str, str] | None = None
) -> Dashboard:
    """Draw areas of interest, and see how groups or conditions differ in them, in time and in place.

    Parameters
    ----------
    study
        A study whose trials have the variables to compare. Without one, it starts on a simulated
        lab's experiment.
    areas, follow
        Areas to start with, as in `areas_of_interest`.

    Returns
    -------
    A widget, as from `loso`. Its ``areas`` are the current table of areas, and its ``results`` hold
    the ``trials``, ``means``, ``tests``, ``curves``, ``periods`` and ``map`` on show.

    Examples
    --------
    >>> study = wb.simulate_study(2, 6, size=(200, 150))
    >>> board = wb.dashboards.experiment(study, {"left": (0, 0, 100, 150)})
    >>> board.worker.join()
    >>> len(board.table())
    12
    """
    if study is not None:
        return ExperimentDashboard(checked_study(study), areas, follow, NOTEBOOK)
    folder = tempfile.TemporaryDirectory()
    study = wb.simulate_lab(folder.name)
    areas = Path(folder.name, "areas.csv") if areas is None else areas
    board = ExperimentDashboard(study, areas, follow, _LAB)
    board.lab_folder = folder  # which holds the pictures, for as long as the dashboard lives
    return board


class ExperimentDashboard(Dashboard):
    """The picture with its areas or its map, beside one area's time course and measures."""

    lab_folder: tempfile.TemporaryDirectory | None = None

    def __init__(
        self, study: xr.Dataset, areas: Any, follow: Mapping[str, str] | None, origin: Origin
    ) -> None:
        super().__init__("experiment")
        self._first_study = study
        self._first_areas = None if areas is None else wb.read_areas(areas)
        self._first_follow = follow
        self.study: xr.Dataset | None = None
        self.results: analysis.Results | None = None
        self._earlier: analysis.Results | None = None  # whose map may serve again
        self._conditions: dict[str, list[Any]] = {}
        self._longest = 0  # trial's length in ms, or 0 if the times are unknown

        self.picker = StudyPicker(self, study, self._open, origin)
        self.image = ImagePicker(self, self._draw_picture)
        self.editor = AreaEditor(self, self._analyse, self._draw_sketch, _NARROW)
        self.by = widgets.Dropdown(description="Compare", **_NARROW)
        self.baseline = widgets.Dropdown(description="Against", **_NARROW)
        self.period = widgets.IntRangeSlider(
            description="Period, ms",
            step=50,
            continuous_update=False,
            readout_format="d",
            **_NARROW,
        )
        self.margin = widgets.BoundedFloatText(description="Margin", max=5, step=0.25, **_NARROW)
        self._margin_unit = widgets.Label()
        self.shown = widgets.Dropdown(description="Picture", options=_PICTURES, **_NARROW)
        self.area = widgets.Dropdown(description="Area", layout={"width": "190px"})
        self.measure = widgets.Dropdown(options=_MEASURES, layout={"width": "190px"})
        self.remove_button = self.button(
            "Remove", lambda: self.editor.remove(self.area.value), "Delete it from every picture"
        )
        self.picture = self.new_canvas(
            on_tap=self.editor.tap,
            on_press=self.editor.press,
            on_drag=self.editor.drag,
            on_release=self.editor.release,
        )
        self.curves = Canvas()
        self.numbers = widgets.HTML()

        self.watch([self.by], self._choose_variable)
        self.watch([self.baseline, self.period, self.margin, self.shown], self._analyse)
        self.watch([self.area], self._draw_area)
        self.watch([self.measure], self._draw_numbers)
        self._lay_out()
        self.guard(self.picker.choose)()

    def _lay_out(self) -> None:
        self.picker.choice.style.description_width = _NARROW["style"]["description_width"]
        self.picker.choice.layout.width = _NARROW["layout"]["width"]
        self.image.list.style.description_width = "45px"
        self.area.style.description_width = "35px"
        self.margin.layout.width = "160px"
        margin = widgets.HBox([self.margin, self._margin_unit])
        comparing = [self.by, self.baseline, self.period, margin, self.shown]
        on_picture = widgets.VBox([self.image, self.picture], layout={"flex": "0 0 auto"})
        on_area = widgets.VBox(
            [widgets.HBox([self.area, self.remove_button]), self.curves],
            layout={"flex": "0 0 auto"},
        )
        views = [
            widgets.HBox([on_picture, on_area], layout={"flex_flow": "row wrap"}),
            widgets.HBox([self.measure, self.numbers]),
        ]
        self.arrange(self.picker, beside([self.picker.choice, *comparing, self.editor], views))

    @property
    def areas(self) -> pd.DataFrame | None:
        """The areas as they were last drawn or loaded, or None without any."""
        return self.editor.areas

    def _open(self, study: xr.Dataset) -> None:
        self._conditions = analysis.conditions_of(study)
        self.study = study
        is_first = study is self._first_study
        self._follow = self._first_follow if is_first else None
        self.editor.start_with(self._first_areas if is_first else None)
        self.image.offer(study["image"].values.tolist())
        self._margin_unit.value = theme.degrees(study)

        ends = (study["onset"] + study["duration"]).values[study["x"].notnull().values]
        self._longest = 0 if np.isnan(ends).any() else int(np.ceil(ends.max() / 50) * 50)
        self.period.disabled = not self._longest
        self.period.max = max(self._longest, 50)
        self.period.value = (0, self.period.max)
        self.by.options = [*((name, name) for name in self._conditions), ("nothing", "")]
        self.by.index = 0
        self._choose_variable()

    def _choose_variable(self) -> None:
        levels = self._conditions.get(self.by.value, [])
        self.baseline.options = [(level_text(level), level) for level in levels]
        self.baseline.index = len(levels) - 1 if levels else None
        self.baseline.disabled = self.shown.disabled = not levels
        if not levels:
            self.shown.value = ""
        self._analyse()

    def _analyse(self) -> None:
        """Take down the results, which no longer hold, and start on new ones."""
        assert self.study is not None
        is_whole = self.period.value == (0, self.period.max)
        settings = analysis.Settings(
            study=self.study,
            study_code=self.picker.code,
            areas=self.areas,
            follow=self._follow,
            margin=self.margin.value,
            period=None if is_whole else self.period.value,
            by=self.by.value or None,
            baseline=self.baseline.value,
            has_times=bool(self._longest),
            map_of=self.shown.value or None,
        )
        self._earlier = self.results or self._earlier
        self.results = None
        self._show_or_hide_results()
        self.in_background(partial(analysis.analyse, settings, self._earlier), self._show)
        self._draw_picture()

    def _show_or_hide_results(self) -> None:
        for view in (self.curves, self.numbers):
            view.layout.visibility = "visible" if self.results else "hidden"

    def _show(self, results: analysis.Results) -> None:
        self.results = results
        names = [] if results.trials is None else results.trials["area"].values.tolist()
        newest = None if self.areas is None else self.areas["area"].iloc[-1]
        is_new = bool(self.area.options) and newest not in self.area.options
        wanted = newest if is_new else self.area.value
        self.area.options = names
        self.area.value = wanted if wanted in names else next(iter(names), None)
        if results.map is not None:
            self._draw_picture()
        self._draw_area()
        self._show_or_hide_results()
        if "No picture" not in self.status.value:
            is_by_image = results.map is not None and self.shown.value != "pooled"
            self.say(f"{HINT} {where_found(results) if is_by_image else _ABOUT_CSV}")

    def _draw_picture(self) -> None:
        assert self.study is not None
        image = self.image.value
        one = self.study.sel(image=[image])
        difference = self.results.map if self.results else None
        is_pooled = difference is not None and self.shown.value == "pooled"
        self.image.layout.visibility = "hidden" if is_pooled else "visible"
        self.editor.move_to("" if is_pooled else image, (one["width"].item(), one["height"].item()))
        source = self.study if difference is None else difference
        show_picture(self, self.picture, partial(self._with_sketch, image=image), source)
        # Tooltips would get in the way of drawing.
        self.picture.rendered.toolbar.active_inspect = None

    def _with_sketch(self, source: xr.Dataset, image: str) -> hv.Overlay:
        name, options = self._picture_call(image)
        figure = getattr(wb.plots, name)(source, **options, width=_PICTURE_WIDTH)
        theme.styled(figure, xaxis=None, yaxis=None)
        return figure.clone([*figure, *self._sketch()])

    def _picture_call(self, image: str) -> tuple[str, dict[str, Any]]:
        """The function of `plots` that draws the picture, and its arguments."""
        if self.results is None or self.results.map is None:
            return "fixations", {"image": image, "areas": self.areas}
        if self.shown.value == "pooled":
            return "differences", {"areas": self.areas}
        return "differences", {"image": image, "areas": self.areas}

    def _sketch(self) -> hv.Overlay:
        points = np.reshape(self.editor.sketch or [(np.nan, np.nan)], (-1, 2)).astype(float)
        path = theme.lines(hv.Path([points], label="sketch"), theme.YELLOW, 1.5, dashed=True)
        corners = theme.dots(hv.Points(points, label="corners"), theme.YELLOW, 6, edge=theme.INK)
        return path * corners

    def _draw_sketch(self) -> None:
        self.picture.update(self._sketch())

    def _draw_area(self) -> None:
        has_curves = self.results is not None and self.results.curves is not None
        self.curves.layout.display = None if has_curves else "none"
        if has_curves:
            self.curves.redraw(self._curves())
        self._draw_numbers()

    def _curves(self) -> hv.Overlay:
        results = self._finished()
        assert results.curves is not None
        area = {"area": [self.area.value]}
        periods = None if results.periods is None else results.periods.sel(area)
        return wb.plots.over_time(results.curves.sel(area), periods=periods, size=_CURVES_SIZE)

    def _draw_numbers(self) -> None:
        if self.results is None or self.results.means is None:
            self.numbers.value = note("Draw or load an area to see its measures.")
            return
        self.numbers.value = html_table(*numbers(self.results, self.area.value, self.measure.value))

    def _finished(self) -> analysis.Results:
        if self.results is None:
            raise ValueError("There are no results for these settings yet.")
        return self.results

    def figure(self) -> Any:
        figures = [self.picture.figure]
        if self._finished().curves is not None:
            figures.append(self.curves.figure)
        return theme.side_by_side(figures, 2)

    def table(self) -> pd.DataFrame:
        """A row for each trial and area."""
        trials = self._finished().trials
        if trials is None:
            raise ValueError(f"The table needs an area. {HINT}")
        return wb.to_table(trials)

    def code(self) -> list[str]:
        results = self._finished()
        name, options = self._picture_call(self.image.value)
        arguments = ["study" if name == "fixations" else "differences"]
        if "image" in options:
            arguments.append(repr(options["image"]))
        if options.get("areas") is not None:
            arguments.append("areas=areas")
        figure = f"wb.plots.{name}({', '.join(arguments)})"
        if results.curves is not None:
            area = f".sel(area=[{self.area.value!r}])"
            periods = "" if results.periods is None else f", periods=periods{area}"
            figure += f" + wb.plots.over_time(curves{area}{periods})"
        return [*analysis.as_code(results), figure]
