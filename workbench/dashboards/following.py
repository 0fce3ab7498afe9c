"""The gaze-following dashboard: turn a head, and see its field and the heatmap follow."""

from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.common.canvas import Canvas
from workbench.dashboards.common.dashboard import Dashboard
from workbench.dashboards.common.image_picker import ImagePicker
from workbench.dashboards.common.layout import CONTROL, row
from workbench.following.annotations import require_samples
from workbench.following.prediction import Model
from workbench.io.pixels import read_picture
from workbench.plots import theme


def following(samples: xr.Dataset, model: Any = None) -> Dashboard:
    """Explore direction fields on the samples, and the heatmaps of a `model` if you have one."""
    return FollowingDashboard(require_samples(samples), model)


class FollowingDashboard(Dashboard):
    """One head at a time."""

    def __init__(self, samples: xr.Dataset, model: Any) -> None:
        super().__init__("following")
        self._samples, self._model = samples, model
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
            2, min=0.5, max=20, step=0.5, description="Gamma", **CONTROL
        )
        self.field, self.heatmap = self.canvas_with_tap(self._tap), Canvas()
        self.field.on_drag = lambda x, y: self.guard(lambda: self._aim(x, y))()
        self.watch([self.angle, self.gamma], self._draw)
        self.arrange(row(self.image, self.angle, self.gamma), row(self.field, self.heatmap))
        self.guard(self._start)()

    def _start(self) -> None:
        self.image.offer(pd.unique(self._samples["image"].values)[:2000].tolist())
        self._choose_image()

    def _choose_image(self) -> None:
        self._here = np.flatnonzero(self._samples["image"].values == self.image.value)
        self._size = np.array(read_picture(self._samples["stimulus"].values[self._here[0]]).size)
        self._choose_head(self._here[0])

    def _choose_head(self, sample: int) -> None:
        self.sample, self._one = int(sample), self._samples.isel(sample=[sample])
        if self._model is None:
            dx, dy = np.nan_to_num(
                (self._one["gaze"].mean("annotator") - self._one["eye"]).values[0]
            )
        else:
            self._predicted = wb.following.predict(self._one, self._model)
            dx, dy = self._predicted["direction"].values[0]
        self.angle.value = round(np.degrees(np.arctan2(dy, dx)))
        self._draw()

    def _tap(self, x: float, y: float) -> None:
        distances = np.hypot(*(self._samples["eye"].values[self._here] - (x, y) / self._size).T)
        if distances.min() < 0.08:
            self._choose_head(self._here[distances.argmin()])
        else:
            self._aim(x, y)

    def _aim(self, x: float, y: float) -> None:
        dx, dy = (x, y) / self._size - self._one["eye"].values[0]
        self.angle.value = round(np.degrees(np.arctan2(dy, dx)))
        self._draw()

    def _direction(self) -> list[float]:
        return np.round([f(np.radians(self.angle.value)) for f in (np.cos, np.sin)], 3).tolist()

    def _draw(self) -> None:
        direction, eyes = self._direction(), self._one["eye"].values
        (field,) = wb.following.direction_fields(eyes[0], direction, [self.gamma.value], 112)
        self.field.show(
            wb.plots.looking(
                self._samples,
                self.sample,
                field,
                direction=direction,
                title="Direction field",
                width=480,
            )
        )
        advice = "Click a head, and drag to turn it. Orange: the annotators."
        if self._model is None:
            self.say(f"{advice} Pass a model (deep extra) to see its heatmap.")
            return
        heatmap = self._predicted["heatmap"].values[0]
        if isinstance(self._model, Model):  # its three fields sharpen with the one that is shown
            (heatmap,), _ = self._model(
                self._one["stimulus"].values.tolist(), eyes, [direction], self.gamma.value / 2
            )
        self.heatmap.show(
            wb.plots.looking(
                self._samples,
                self.sample,
                heatmap,
                title="Toy model's heatmap" if self._model.toy else "Heatmap",
                width=480,
            )
        )
        self.say(f"{advice} The model was trained on {self._model.trained_on}.")

    def figure(self) -> Any:
        return theme.side_by_side([c.figure for c in (self.field, self.heatmap) if c.figure], 2)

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
