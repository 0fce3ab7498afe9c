"""The gaze-following dashboard: turn a head, and see its field and the heatmap follow."""

import inspect
from functools import partial
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.pages.image_picker import ImagePicker
from workbench.dashboards.pages.inputs import checked
from workbench.dashboards.widgets.canvas import Canvas
from workbench.dashboards.widgets.dashboard import Dashboard
from workbench.dashboards.widgets.markup import CONTROL, row
from workbench.plots import theme

_MOST_IMAGES = 2000  # a longer drop-down is slow in the browser
_HEAD_REACH = 0.08  # how near the eyes a click chooses a head, in the picture's sides
_FIELD_SIDE = 112  # cells
_MIDDLE_GAMMA = 2  # of the exponents of the network's three fields


def following(samples: xr.Dataset, model: Any = None) -> Dashboard:
    """Turn a head, and see its direction field and a model's heatmap follow.

    Parameters
    ----------
    samples
        From `following.read_annotations`, `following.heads` or `following.simulate`.
    model
        From `following.train`, `following.load_model` or `following.GazeLLE`. Without one, only the
        field is shown.

    Returns
    -------
    A widget, as from `loso`.

    Examples
    --------
    >>> board = wb.dashboards.following(wb.following.simulate(3))
    >>> board.angle.value = 90
    >>> board.code()[1]
    'direction = [0.0, 1.0]'
    """
    what = "samples from following.read_annotations, heads or simulate"
    return FollowingDashboard(checked(samples, "sample", ("eye", "image", "stimulus"), what), model)


class FollowingDashboard(Dashboard):
    """One head at a time."""

    def __init__(self, samples: xr.Dataset, model: Any) -> None:
        super().__init__("following")
        self._samples = samples
        self._model = model
        self.image = ImagePicker(self, self._choose_image)
        self.angle = widgets.FloatSlider(
            min=-180,
            max=180,
            step=1,
            description="Direction (deg)",
            readout_format=".0f",
            **CONTROL,
        )
        self.gamma = widgets.FloatSlider(
            _MIDDLE_GAMMA, min=0.5, max=20, step=0.5, description="Gamma", **CONTROL
        )
        self.field = self.new_canvas(on_tap=self._tap, on_drag=self._aim)
        self.heatmap = Canvas()
        self.watch([self.angle, self.gamma], self._draw)
        self.arrange(row(self.image, self.angle, self.gamma), row(self.field, self.heatmap))
        self.guard(self._start)()

    def _start(self) -> None:
        self.image.offer(pd.unique(self._samples["image"].values)[:_MOST_IMAGES].tolist())
        self._choose_image()

    def _choose_image(self) -> None:
        self._heads = np.flatnonzero(self._samples["image"].values == self.image.value)
        self._choose_head(self._heads[0])

    def _choose_head(self, sample: int) -> None:
        self.sample = int(sample)
        self._one = self._samples.isel(sample=[sample])
        if self._model is None:
            to_target = self._one["gaze"].mean("annotator") - self._one["eye"]
            self._turn(to_target.fillna(0).values[0])
        else:
            self._predicted = wb.following.predict(self._one, self._model)
            self._turn(self._predicted["direction"].values[0])

    def _in_unit_square(self, x: float, y: float) -> np.ndarray:
        """A pixel of the picture on show, in the coordinates of the samples."""
        _, width = self.field.options["xlim"]
        _, height = self.field.options["ylim"]
        return np.array([x / width, y / height])

    def _tap(self, x: float, y: float) -> None:
        eyes = self._samples["eye"].values[self._heads]
        distances = np.linalg.norm(eyes - self._in_unit_square(x, y), axis=1)
        if distances.min() < _HEAD_REACH:
            self._choose_head(self._heads[distances.argmin()])
        else:
            self._aim(x, y)

    def _aim(self, x: float, y: float) -> None:
        self._turn(self._in_unit_square(x, y) - self._one["eye"].values[0])

    def _turn(self, towards: np.ndarray) -> None:
        dx, dy = towards
        self.angle.value = round(np.degrees(np.arctan2(dy, dx)))
        self._draw()

    def _direction(self) -> list[float]:
        """The slider's angle as a unit vector, rounded for `code`."""
        angle = np.radians(self.angle.value)
        return np.round([np.cos(angle), np.sin(angle)], 3).tolist()

    def _draw(self) -> None:
        draw = partial(wb.plots.looking, self._samples, self.sample, width=480)
        direction = self._direction()
        eye = self._one["eye"].values[0]
        (field,) = wb.following.direction_fields(eye, direction, [self.gamma.value], _FIELD_SIDE)
        self.field.show(draw(field, direction=direction, title="Direction field"))

        advice = "Click a head, and drag to turn it. Orange: the annotators."
        if self._model is None:
            self.say(f"{advice} Pass a model (deep extra) to see its heatmap.")
        else:
            title = "Toy model's heatmap" if self._model.toy else "Heatmap"
            self.heatmap.show(draw(self._model_heatmap(), title=title))
            self.say(f"{advice} The model was trained on {self._model.trained_on}.")

    def _model_heatmap(self) -> np.ndarray:
        """The heatmap for the sliders' direction and gamma, if the model can be told those."""
        if "directions" not in inspect.signature(self._model).parameters:
            return self._predicted["heatmap"].values[0]
        heatmaps, _ = self._model(
            self._one["stimulus"].values.tolist(),
            self._one["eye"].values,
            directions=[self._direction()],
            sharpness=self.gamma.value / _MIDDLE_GAMMA,
        )
        return heatmaps[0]

    def figure(self) -> Any:
        canvases = self.field, self.heatmap
        return theme.side_by_side([canvas.figure for canvas in canvases if canvas.figure], 2)

    def table(self) -> pd.DataFrame:
        return wb.to_table(self._one)

    def code(self) -> list[str]:
        return [
            "# `samples` are the notebook's",
            f"direction = {self._direction()}",
            f"(field,) = wb.following.direction_fields(samples.eye[{self.sample}], direction, "
            f"[{self.gamma.value}])",
            f"wb.plots.looking(samples, {self.sample}, field, direction=direction)",
        ]
