"""The gaze-following page: turn a head, and see its field and the heatmap follow."""

import inspect
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.pages import choices
from workbench.dashboards.state import exports
from workbench.dashboards.state.controls import Button, Choice, File, Option, Slider
from workbench.dashboards.state.screen import PointerAction
from workbench.dashboards.state.state import Page
from workbench.dashboards.state.steps import Step
from workbench.dashboards.state.view import View

_MOST_IMAGES = 2000  # a longer drop-down is slow in the browser
_HEAD_REACH = 0.08  # how near the eyes the pointer chooses a head, in the picture's sides
_MIDDLE_GAMMA = 2  # of the exponents of the network's three fields


def draw(view: View) -> None:
    """One head at a time."""
    samples = choices.data(view, "samples")
    follower = choices.companion(view, "follower", "Model", "none")
    view.arrange("field heatmap" if follower else "field")
    data = view.value(samples.step)
    image = choices.image(view, pd.unique(data["image"].values)[:_MOST_IMAGES], samples.name)
    heads = np.flatnonzero(data["image"].values == image).tolist()
    options = {sample: Option(str(number)) for number, sample in enumerate(heads, start=1)}
    sample = view.add(Choice("head", "Head", options, scope=samples.name))
    one = view.step("one", xr.Dataset.isel, samples.step, sample=[sample])

    if follower:
        predicted = view.step("predicted", wb.following.predict, one, follower.step)
        towards = view.value(predicted)["direction"].values[0]
        view.note(f"The model was trained on {follower.step.value.trained_on}.")
    else:
        own = view.value(one)
        towards = (own["gaze"].mean("annotator") - own["eye"]).fillna(0).values[0]
    turn = Slider("angle", "Direction, °", -180, 180, 1, value=_angle_of(towards))
    turn.scope = samples.name, sample, follower and follower.name
    angle = np.radians(view.add(turn))
    direction = np.round([np.cos(angle), np.sin(angle)], 3).tolist()
    gamma = view.add(Slider("gamma", "Sharpness", 0.5, 20, 0.5, value=_MIDDLE_GAMMA))
    view.remark("about_gamma", "The exponent gamma: a higher one narrows the field.")
    truth = "simulated gaze points" if data.attrs.get("simulated") else "annotated gaze points"
    if view.value(one)["gaze"].notnull().any():
        view.note(f"Orange: the {truth}.")

    def figure(name: str, values: Step, **options: object) -> Step:
        return view.step(name, wb.plots.looking, samples.step, sample, values, **options)

    field = view.step("field", field_of, one, direction, gamma)
    shown = figure("field_picture", field, direction=direction, title="Direction field")
    view.figure("field", shown, _pointer(view, shown, data, heads, sample))
    if not follower:
        view.offer(view.step("table", head_table, one, direction, gamma), field=field)
        return
    heatmap = view.step("heatmap", first_heatmap, predicted)
    if "directions" in inspect.signature(follower.step.value).parameters:
        sharpness = gamma / _MIDDLE_GAMMA
        heatmap = view.step("heatmap", steered_heatmap, one, follower.step, direction, sharpness)
    table = view.step("table", head_table, one, direction, gamma, heatmap)
    view.offer(table, heatmap=heatmap, field=field)
    title = "Toy model's heatmap" if follower.step.value.toy else "Heatmap"
    view.figure("heatmap", figure("heatmap_picture", heatmap, title=title))
    view.buttons(Button("The heatmap (CSV)", lambda: _heatmap_file(view, heatmap)))


def _angle_of(towards: np.ndarray) -> int:
    return round(np.degrees(np.arctan2(towards[1], towards[0])))


def _pointer(
    view: View, figure: Step, samples: xr.Dataset, heads: list[int], chosen: int
) -> dict[str, PointerAction]:
    """Pressing near a head chooses it, and a drag turns the chosen one."""

    def from_eyes(x: float, y: float, sample: int | list[int]) -> np.ndarray:
        frame = figure.value.opts.get(backend="bokeh").kwargs
        return (
            np.divide([x, y], [frame["xlim"][1], frame["ylim"][1]]) - samples["eye"].values[sample]
        )

    def choose(x: float, y: float) -> bool:
        distances = np.linalg.norm(from_eyes(x, y, heads), axis=1)
        if distances.min() < _HEAD_REACH:
            view.state.wish("head", heads[distances.argmin()])
        return distances.min() < _HEAD_REACH

    def aim(x: float, y: float) -> None:
        view.state.wish("angle", _angle_of(from_eyes(x, y, chosen)))

    def tap(x: float, y: float) -> None:
        if not choose(x, y):
            aim(x, y)

    return {"tap": tap, "press": choose, "drag": aim}


def _heatmap_file(view: View, heatmap: Step) -> File:
    values = exports.result_of(heatmap)
    rows, columns = np.indices(values.shape).reshape(2, -1)
    height, width = values.shape
    cells = pd.DataFrame({"x": (columns + 0.5) / width, "y": (rows + 0.5) / height})
    cells["heat"] = values.ravel()
    return exports.as_csv("heatmap.csv", exports.with_settings(cells, view.screen))


def field_of(one: xr.Dataset, direction: list[float], gamma: float) -> np.ndarray:
    """How well each place lies in this direction from the eyes."""
    return wb.following.direction_fields(one["eye"].values[0], direction, [gamma], side=112)[0]


def first_heatmap(predicted: xr.Dataset) -> np.ndarray:
    """The heatmap of a model that finds the direction by itself."""
    return predicted["heatmap"].values[0]


def steered_heatmap(
    one: xr.Dataset, model: Any, direction: list[float], sharpness: float
) -> np.ndarray:
    """The model's heatmap if the head faced this way."""
    pictures = one["stimulus"].values.tolist()
    heatmaps, _ = model(pictures, one["eye"].values, directions=[direction], sharpness=sharpness)
    return heatmaps[0]


def head_table(
    one: xr.Dataset, direction: list[float], gamma: float, heatmap: np.ndarray | None = None
) -> pd.DataFrame:
    """The head and where it looks, with the direction and the heatmap's peak, in the unit square."""
    table = wb.to_table(one).assign(direction_x=direction[0], direction_y=direction[1], gamma=gamma)
    if heatmap is None:
        return table
    peak = np.add(np.unravel_index(heatmap.argmax(), heatmap.shape), 0.5) / heatmap.shape
    return table.assign(peak_x=peak[1], peak_y=peak[0])


PAGE: Page = Page(
    draw,
    "Where is that person looking?",
    "Click a head, and drag to turn it.",
    "Following",
)
