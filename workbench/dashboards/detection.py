"""The detection dashboard: traces with their fixations, thresholds, and what they do to IOC."""

from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.canvas import Canvas
from workbench.dashboards.frame import CONTROL, Dashboard, collect_warnings, html_table, row
from workbench.events.spans import DEFAULTS, find_spans, in_fixation, kappa
from workbench.events.traces import require_gaze, traces
from workbench.plots import theme
from workbench.plots.detection import trace_figure

_THRESHOLDS = {
    "adaptive": "Peak (× noise)",
    "ivt": "Speed (deg/s)",
    "idt": "Spread (deg)",
    "window": "Radius (deg)",
}


def detection(gaze: xr.Dataset) -> Dashboard:
    """Try detectors and thresholds on gaze. Drag the trace to pan, however long the recording is."""
    return DetectionDashboard(require_gaze(gaze))


class DetectionDashboard(Dashboard):
    """One trial at a time. Only the part in view is sent to the browser."""

    def __init__(self, gaze: xr.Dataset) -> None:
        super().__init__("detection")
        self._gaze = gaze
        self._history: dict[str, tuple] = {}
        self._chosen: xr.Dataset | None = None
        names = enumerate(zip(gaze["subject"].values, gaze["image"].values, strict=True))
        self.trial = widgets.Dropdown(
            description="Trial", options=[(f"{n}: {s} {i}", n) for n, (s, i) in names], **CONTROL
        )
        self.method = widgets.Dropdown(description="Method", options=list(DEFAULTS), **CONTROL)
        self.threshold = widgets.FloatLogSlider(min=-1, max=2.5, step=0.01, **CONTROL)
        self.min_duration = widgets.IntSlider(
            min=10, max=300, step=5, description="Shortest (ms)", **CONTROL
        )
        self.start = widgets.FloatSlider(
            description="From (s)", step=0.1, readout_format=".1f", **CONTROL
        )
        self.span = widgets.FloatLogSlider(
            5, min=-0.5, max=3.7, step=0.01, description="Show (s)", **CONTROL
        )
        self.window_button = self.button(
            "Choose windows", self._choose, "Rate every window for each participant"
        )
        self.ioc_button = self.button(
            "Effect on IOC", self._measure, "Detect in every trial, and fit densities"
        )
        self.results, self.trace, self.surface = widgets.HTML(), Canvas(), Canvas()
        self.trace.on_pan = lambda start, end: self.guard(lambda: self._pan(start, end))()
        self.watch([self.trial], self._choose_trial)
        self.watch([self.method], self._choose_method)
        self.watch([self.threshold, self.min_duration], self._detect)
        self.watch([self.start, self.span], self._draw)
        controls = self.trial, self.method, self.threshold, self.min_duration, self.start, self.span
        panel = widgets.VBox(
            [*controls, row(self.window_button, self.ioc_button), self.results],
            layout={"flex": "0 0 auto"},
        )
        self.arrange(widgets.HBox([panel, widgets.VBox([self.trace, self.surface])]))
        for prepare in (self._set_defaults, self._choose_trial):
            self.guard(prepare)()

    def _options(self) -> dict[str, Any]:
        return {
            "method": self.method.value,
            "threshold": float(f"{self.threshold.value:.3g}"),
            "min_duration": self.min_duration.value,
        }

    def _set_defaults(self) -> None:
        self.threshold.description = _THRESHOLDS[self.method.value]
        self.threshold.value, self.min_duration.value = DEFAULTS[self.method.value]

    def _choose_method(self) -> None:
        self._set_defaults()
        self._detect()

    def _choose_trial(self) -> None:
        self._one = self._gaze.isel(trial=[self.trial.value])
        (self._trace,), _ = traces(self._one)
        self._theirs = find_spans(self._one, [self._trace], "tracker")[0]
        length = float(np.ptp(self._trace.time)) / 1000 if len(self._trace.time) else 1
        self.start.value, self.start.max, self.span.value = 0, length, min(self.span.value, length)
        self._detect()
        self._draw_surface()

    def _detect(self) -> None:
        self._ours = find_spans(self._one, [self._trace], **self._options())[0]
        text = f"{len(self._ours):,} fixations in this trial."
        if len(self._theirs):
            agreement = kappa(
                *(in_fixation(self._trace, own) for own in (self._ours, self._theirs))
            )
            text += f" The file lists {len(self._theirs):,}; kappa {agreement:.2f}."
        self.say(text)
        self._draw()

    def _pan(self, start: float, end: float) -> None:
        self.start.value, self.span.value = start, end - start
        self._draw()

    def _draw(self) -> None:
        view = self.start.value, self.start.value + self.span.value
        self.trace.show(
            trace_figure(self._one, self._trace, (self._ours, self._theirs), view, (480, 170))
        )

    def _draw_surface(self) -> None:
        if self._chosen is not None:
            self.surface.show(
                wb.plots.criterion(self._chosen, self._one["subject"].item(), size=(400, 150))
            )

    def _choose(self) -> None:
        def show(result: tuple[xr.Dataset, str]) -> None:
            self._chosen = result[0]
            own = result[0].sel(group=self._one["subject"].item())
            self.method.value, self.threshold.description = "window", _THRESHOLDS["window"]
            self.threshold.value, self.min_duration.value = (
                own["best_radius"].item(),
                own["best_interval"].item(),
            )
            self._detect()
            self._draw_surface()

        self.in_background(lambda: collect_warnings(lambda: wb.choose_window(self._gaze)), show)

    def _measure(self) -> None:
        options = self._options()

        def work() -> tuple:
            study, _ = collect_warnings(lambda: wb.detect_fixations(self._gaze, **options))
            if "image" not in study.dims:
                raise ValueError(
                    "IOC needs trials that name their pictures. See read_gaze(images=)."
                )
            return int(study["x"].count()), float(wb.fit(study)["log_likelihood"].mean())

        def show(result: tuple) -> None:
            self._history["{method} {threshold:g}, {min_duration} ms".format(**options)] = result
            rows = [(name, *values) for name, values in self._history.items()][-6:]
            self.results.value = html_table(["Detector", "Fixations", "IOC (bit)"], rows)

        self.in_background(work, show)

    def figure(self) -> Any:
        return theme.side_by_side([c.figure for c in (self.trace, self.surface) if c.figure], 1)

    def table(self) -> pd.DataFrame:
        return wb.to_table(
            collect_warnings(lambda: wb.detect_fixations(self._gaze, **self._options()))[0]
        )

    def code(self) -> list[str]:
        view = round(self.start.value, 2), round(self.start.value + self.span.value, 2)
        return [
            "# `gaze` is the notebook's",
            f"options = {self._options()}",
            "fixations = wb.detect_fixations(gaze, **options)",
            f"wb.plots.trace(gaze, {self.trial.value}, seconds={view}, **options)",
        ]
