"""The detection dashboard: traces with their events, thresholds, and what they do to IOC."""

from typing import Any, NamedTuple

import ipywidgets as widgets
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.widgets.canvas import Canvas
from workbench.dashboards.widgets.dashboard import Dashboard, collect_warnings
from workbench.dashboards.widgets.markup import CONTROL, html_table, row
from workbench.plots import theme

_THRESHOLDS = {
    "adaptive": "Odds of moving",
    "ivt": "Speed ({unit}/s)",
    "idt": "Spread ({unit})",
    "window": "Radius ({unit})",
}
_MEASUREMENTS_SHOWN = 6


def detection(gaze: xr.Dataset) -> Dashboard:
    """Try detectors and thresholds on gaze. Drag the trace to pan, however long the recording is.

    Parameters
    ----------
    gaze
        From `read_gaze` or `simulate_gaze`.

    Returns
    -------
    The dashboard, which a notebook shows as a cell's last value.

    Examples
    --------
    >>> board = wb.dashboards.detection(wb.simulate_gaze())
    >>> board.method.value = "ivt"
    >>> board.code()[1]
    "options = {'method': 'ivt', 'threshold': 30.0, 'min_duration': 60}"
    """
    return DetectionDashboard(gaze)


class _Measurement(NamedTuple):
    """What one detector makes of all trials."""

    fixations: int
    ioc: float


class DetectionDashboard(Dashboard):
    """One trial at a time. Only the part in view is sent to the browser."""

    def __init__(self, gaze: xr.Dataset) -> None:
        # This refuses what is not gaze, and settles an assumed scale while all trials are at hand.
        listed = wb.label_samples(gaze, method="tracker")
        super().__init__("detection")
        self._gaze = gaze
        self._scaled = listed.assign_coords(px_per_degree=listed["used_px_per_degree"])
        self._measurements: dict[str, _Measurement] = {}
        self._windows: xr.Dataset | None = None

        self._make_controls()
        self.results = widgets.HTML()
        self.trace = self.new_canvas(on_pan=self._pan)
        self.main_sequence = [Canvas(), Canvas()]
        self.surface = Canvas()
        self.watch([self.trial], self._choose_trial)
        self.watch([self.method], self._choose_method)
        self.watch([self.threshold, self.min_duration], self._detect)
        self.watch([self.start, self.span], self._draw)
        controls = self.trial, self.method, self.threshold, self.min_duration, self.start, self.span
        panel = widgets.VBox(
            [*controls, row(self.window_button, self.ioc_button), self.surface, self.results],
            layout={"flex": "0 0 auto"},
        )
        figures = widgets.VBox([self.trace, widgets.HBox(self.main_sequence)])
        self.arrange(widgets.HBox([panel, figures]))
        self.guard(self._open)()

    def _make_controls(self) -> None:
        trials = zip(self._scaled["subject"].values, self._scaled["image"].values, strict=True)
        choices = [(f"{n}: {subject} {image}", n) for n, (subject, image) in enumerate(trials)]
        self.trial = widgets.Dropdown(description="Trial", options=choices, **CONTROL)
        self.method = widgets.Dropdown(description="Method", options=list(_THRESHOLDS), **CONTROL)
        # A log slider's min and max are powers of ten.
        self.threshold = widgets.FloatLogSlider(min=-1, max=2.5, step=0.01, **CONTROL)
        if theme.degrees(self._gaze) != "deg":
            self.threshold.style.description_width = "initial"  # for the longer unit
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
            "Choose windows", self._choose_windows, "Rate every window for each participant"
        )
        self.ioc_button = self.button(
            "Effect on IOC", self._measure_ioc, "Detect in every trial, and fit densities"
        )

    def _options(self) -> dict[str, Any]:
        return {
            "method": self.method.value,
            "threshold": float(f"{self.threshold.value:.3g}"),
            "min_duration": self.min_duration.value,
        }

    def _view(self) -> tuple[float, float]:
        return self.start.value, self.start.value + self.span.value

    def _open(self) -> None:
        self._load_trial()
        self._choose_method()

    def _choose_trial(self) -> None:
        self._load_trial()
        self._detect()
        self._draw_surface()

    def _load_trial(self) -> None:
        self._one_trial = self._scaled.isel(trial=[self.trial.value])
        time = self._one_trial["time"]
        seconds = float(time.max() - time.min()) / 1000 if time.count() else 1
        self.start.value = 0
        self.start.max = seconds
        self.span.value = min(self.span.value, seconds)

    def _choose_method(self) -> None:
        """Detect with the method's defaults, and move the sliders to those."""
        labelled = wb.label_samples(self._one_trial, method=self.method.value)
        self._set_sliders(labelled.attrs["threshold"], labelled.attrs["min_duration"])
        self._show(labelled)

    def _set_sliders(self, threshold: float, min_duration: float) -> None:
        label = _THRESHOLDS[self.method.value]
        self.threshold.description = label.format(unit=theme.degrees(self._gaze))
        self.threshold.value = threshold
        self.min_duration.value = min_duration

    def _detect(self) -> None:
        self._show(wb.label_samples(self._one_trial, **self._options()))

    def _show(self, labelled: xr.Dataset) -> None:
        self._labelled = labelled
        fixations, saccades, blinks = (
            labelled[f"detected_{kind}"].values.max() + 1
            for kind in ("fixation", "saccade", "blink")
        )
        listed = labelled["listed_fixation"].values.max() + 1
        text = f"{fixations:,} fixations in this trial. Saccades: {saccades:,}. Blinks: {blinks:,}."
        if listed:
            kappa = labelled["tracker_kappa"].item()
            text += f" The file lists {listed:,} fixations; kappa {kappa:.2f}."
        self.say(text)
        self._draw()
        self._draw_main_sequence()

    def _pan(self, start: float, end: float) -> None:
        self.start.value = start
        self.span.value = end - start
        self._draw()

    def _draw(self) -> None:
        self.trace.show(wb.plots.trace(self._labelled, seconds=self._view(), size=(480, 170)))

    def _draw_main_sequence(self) -> None:
        events = wb.detect_events(self._one_trial, **self._options())
        # The trial's scale was settled beforehand, so the events do not know if it was assumed.
        if "degrees" in self._scaled.attrs:
            events.attrs["degrees"] = self._scaled.attrs["degrees"]
        panels = wb.plots.main_sequence(events, size=(230, 130))
        for canvas, panel in zip(self.main_sequence, panels, strict=True):
            canvas.show(panel)

    def _draw_surface(self) -> None:
        if self._windows is not None:
            subject = self._one_trial["subject"].item()
            self.surface.show(wb.plots.criterion(self._windows, subject, size=(220, 130)))

    def _choose_windows(self) -> None:
        def work() -> xr.Dataset:
            # The figure's title says so if the best window is on the edge.
            windows, _ = collect_warnings(lambda: wb.choose_window(self._gaze))
            return windows

        def show(windows: xr.Dataset) -> None:
            self._windows = windows
            own = windows.sel(group=self._one_trial["subject"].item())
            self.method.value = "window"
            self._set_sliders(own["best_radius"].item(), own["best_interval"].item())
            self._detect()
            self._draw_surface()

        self.in_background(work, show)

    def _detect_everywhere(self, options: dict[str, Any]) -> xr.Dataset:
        fixations, _ = collect_warnings(lambda: wb.detect_fixations(self._gaze, **options))
        return fixations

    def _measure_ioc(self) -> None:
        options = self._options()

        def work() -> _Measurement:
            study = self._detect_everywhere(options)
            if "image" not in study.dims:
                raise ValueError(
                    "IOC needs trials that name their pictures. See read_gaze(images=)."
                )
            ioc = float(wb.fit(study)["log_likelihood"].mean())
            return _Measurement(int(study["x"].count()), ioc)

        def show(measurement: _Measurement) -> None:
            detector = "{method} {threshold:g}, {min_duration} ms".format(**options)
            self._measurements[detector] = measurement
            rows = [(name, *values) for name, values in self._measurements.items()]
            header = ["Detector", "Fixations", "IOC (bit)"]
            self.results.value = html_table(header, rows[-_MEASUREMENTS_SHOWN:])

        self.in_background(work, show)

    def figure(self) -> Any:
        canvases = self.trace, *self.main_sequence, self.surface
        shown = [canvas.figure for canvas in canvases if canvas.figure]
        return theme.side_by_side(shown, 1)

    def table(self) -> pd.DataFrame:
        return wb.to_table(self._detect_everywhere(self._options()))

    def code(self) -> list[str]:
        view = tuple(round(seconds, 2) for seconds in self._view())
        return [
            "# `gaze` is the notebook's",
            f"options = {self._options()}",
            "fixations = wb.detect_fixations(gaze, **options)",
            "events = wb.detect_events(gaze, **options)",
            f"wb.plots.trace(gaze, {self.trial.value}, seconds={view}, **options)",
        ]
