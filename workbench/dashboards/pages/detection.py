"""The detection page: traces with their events, thresholds, and what they do to IOC."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.pages import choices
from workbench.dashboards.state import exports
from workbench.dashboards.state.controls import Button, Choice, File, Option, Slider
from workbench.dashboards.state.state import Page
from workbench.dashboards.state.steps import Step
from workbench.dashboards.state.view import View
from workbench.dashboards.state.workspace import Item
from workbench.plots import theme

_METHODS = {
    "adaptive": Option("adaptive", "Weighs each movement against the noise."),
    "ivt": Option("speed threshold", "I-VT: the eye fixates while it is slow."),
    "idt": Option("spread threshold", "I-DT: the eye fixates while it stays in one place."),
    "window": Option("one window for all", "Joins samples that are near in place and time."),
    "best": Option("each participant's best window", "Every window is rated for each of them."),
}
_THRESHOLDS = {
    "adaptive": ("Odds", "Above these odds, the eye counts as moving."),
    "ivt": ("Speed", "The fastest that a fixation may be, in {unit}/s."),
    "idt": ("Spread", "The widest that a fixation may be, in {unit}."),
    "window": ("Radius", "The window's radius, in {unit}."),
}
_MEASUREMENTS_SHOWN = 5
_SHORTEST_VIEW = 0.3  # seconds


class _Detector(NamedTuple):
    """A method with its settings."""

    name: str
    options: dict[str, Any]  # of `detect_fixations`


def draw(view: View) -> None:
    """One trial at a time. Only the part in view is sent to the browser."""
    gaze = choices.data(view, "gaze")
    scaled = view.job("Reading the gaze", "scaled", with_settled_scale, gaze.step)
    trials = view.value(view.step("trials", _trials_in_words, gaze.step))
    first_picture = int((view.value(gaze.step)["image"].values != "").argmax())
    trial = choices.one_of(view, "trial", "Trial", trials, gaze.name, first_picture)
    one = view.step("one", xr.Dataset.isel, scaled, trial=[trial])
    detector = _detector(view, gaze, one)
    seconds = _seconds_in_view(view, one, (gaze.name, trial))
    study = view.job("Detecting", "study", wb.detect_fixations, gaze.step, **detector.options)
    _buttons(view, gaze, detector, study)

    def pan(start: float, end: float) -> None:
        view.state.wish("start", round(start, 3))
        view.state.wish("span", round(end - start, 3))

    labelled = view.step("labelled", wb.label_samples, one, **detector.options)
    events = view.step("events", events_of, one, **detector.options)
    table = view.step("table", fixations_among, events, trial)
    view.offer(table, study=study, events=events)
    lower = ["speeds", "durations"]
    view.figure(
        "trace", view.step("trace", wb.plots.trace, labelled, seconds=seconds), {"pan": pan}
    )
    view.figure("speeds", view.step("speeds", main_sequence_panel, events, 0))
    if windows := detector.options.get("window"):
        subject = view.value(one)["subject"].item()
        view.figure("criterion", view.step("criterion", wb.plots.criterion, windows, subject))
        lower[1] = "criterion"
    else:
        view.figure("durations", view.step("durations", main_sequence_panel, events, 1))
    view.arrange("trace trace", " ".join(lower), "effects effects", rows="6fr 5fr auto")
    _effects(view, gaze)
    view.note(view.peek(view.step("counts", _counts_in_words, labelled)))


def _trials_in_words(gaze: xr.Dataset) -> dict[int, Option]:
    labels = zip(gaze["subject"].values, gaze["image"].values, strict=True)
    names = [f"{subject} {image or '(no picture)'}" for subject, image in labels]
    return {number: Option(f"{number}: {name}") for number, name in enumerate(names)}


def _detector(view: View, gaze: Item, one: Step) -> _Detector:
    """The chosen method. Its sliders start at its defaults."""
    method = view.add(Choice("method", "Method", _METHODS))
    name = _METHODS[method].words
    if method == "best":
        windows = view.job("Rating windows", "windows", wb.choose_window, gaze.step)
        return _Detector(name, {"window": windows})
    defaults = view.value(view.step("defaults", wb.label_samples, one, method=method)).attrs
    label, meaning = _THRESHOLDS[method]
    threshold = view.add(
        Slider("threshold", label, 0.1, 300, value=defaults["threshold"], scope=method)
    )
    view.remark("unit", meaning.format(unit=theme.degrees(view.value(gaze.step))))
    shortest = view.add(
        Slider(
            "min_duration", "Shortest, ms", 10, 300, 5, value=defaults["min_duration"], scope=method
        )
    )
    options = {"method": method, "threshold": threshold, "min_duration": shortest}
    return _Detector(f"{name} {threshold:g}, {shortest} ms", options)


def _seconds_in_view(view: View, one: Step, scope: tuple[str, int]) -> tuple[float, float]:
    length = max(view.value(view.step("length", _seconds_of, one)), 2 * _SHORTEST_VIEW)
    start = view.add(Slider("start", "From, s", 0, length, 0.1, value=0, scope=scope))
    span = view.add(Slider("span", "Show, s", _SHORTEST_VIEW, length, value=5))
    return start, round(start + span, 3)


def _seconds_of(one: xr.Dataset) -> float:
    time = one["time"].values
    return 0 if np.isnan(time).all() else round(float(np.nanmax(time) - np.nanmin(time)) / 1000, 3)


def _buttons(view: View, gaze: Item, detector: _Detector, study: Step) -> None:
    """What can be done with the fixations of all trials."""

    def measure() -> None:
        effect = view.job("Fitting", "effect", _count_and_ioc, study)
        view.memory.setdefault(gaze.name, {})[detector.name] = effect

    def every_trial() -> File:
        table = wb.to_table(exports.result_of(study)).assign(detector=detector.name)
        return exports.as_csv("fixations-of-every-trial.csv", table)

    def use() -> None:
        _require_images(view.value(gaze.step))
        item = view.workspace.add(Item("study", f"{gaze.name}, {detector.name}", study))
        choices.select(view, item)
        view.state.go(pages[0])

    view.buttons(
        Button("Effect on IOC", measure, "Detect in every trial, and see how well people agree"),
        Button("Every trial (CSV)", every_trial, "Download the fixations of all trials"),
    )
    if pages := choices.pages_for(view, "study"):
        tooltip = "Detect in every trial, and go on to the densities"
        view.buttons(Button("Use these fixations", use, tooltip, is_main=True))


def _require_images(gaze: xr.Dataset) -> None:
    if "width" not in gaze.coords or gaze["width"].isnull().all():
        raise ValueError(
            "The pictures' size is unknown. Open the gaze with its pictures or screen."
        )


def _count_and_ioc(study: xr.Dataset) -> tuple[int, float]:
    _require_images(study)
    return int(study["x"].count()), float(wb.fit(study)["log_likelihood"].mean())


def _effects(view: View, gaze: Item) -> None:
    """The table of the detectors that were last measured on this gaze."""
    measured = list(view.memory.get(gaze.name, {}).items())[-_MEASUREMENTS_SHOWN:]
    rows = [(name, *numbers) for name, step in measured if (numbers := view.peek(step))]
    with view.panel("effects") as panel:
        if rows:
            panel.content = pd.DataFrame(rows, columns=["Detector", "Fixations", "IOC (bit)"])


def _counts_in_words(labelled: xr.Dataset) -> str:
    fixations, saccades, blinks = (
        labelled[f"detected_{kind}"].values.max() + 1 for kind in ("fixation", "saccade", "blink")
    )
    text = f"Fixations in this trial: {fixations:,}. Saccades: {saccades:,}. Blinks: {blinks:,}."
    if listed := labelled["listed_fixation"].values.max() + 1:
        kappa = labelled["tracker_kappa"].item()
        text += f" The file lists {listed:,} fixations; kappa {kappa:.2f}."
    return text


def with_settled_scale(gaze: xr.Dataset) -> xr.Dataset:
    """Assumed pixels per degree depend on all trials, so fix them before one is picked."""
    listed = wb.label_samples(gaze, method="tracker")
    return listed.assign_coords(px_per_degree=listed["used_px_per_degree"])


def events_of(one: xr.Dataset, **options: Any) -> xr.Dataset:
    """A trial's events, which still say so if its scale was assumed."""
    events = wb.detect_events(one, **options)
    if "degrees" in one.attrs:
        events.attrs["degrees"] = one.attrs["degrees"]
    return events


def fixations_among(events: xr.Dataset, trial: int) -> pd.DataFrame:
    """A row for each of one trial's fixations."""
    rows = wb.to_table(events).assign(trial=trial).query("kind == 'fixation'")
    of_saccades = ["end_x", "end_y", "amplitude", "direction", "peak_velocity"]
    return rows.drop(columns=of_saccades).reset_index(drop=True)


def main_sequence_panel(events: xr.Dataset, number: int) -> object:
    """Peak velocity (0) or duration (1) against amplitude."""
    return list(wb.plots.main_sequence(events))[number]


PAGE: Page = Page(
    draw,
    "Which samples are fixations?",
    "Choose a method and move its threshold until the green bars match the flat stretches.",
    "Detection",
)
