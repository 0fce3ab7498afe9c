"""The video dashboard: step through a clip's frames, and see consistency over time."""

from functools import partial
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench import schema
from workbench.dashboards.common.canvas import Canvas
from workbench.dashboards.common.dashboard import Dashboard, show_picture
from workbench.dashboards.common.layout import CONTROL, row
from workbench.density.fitted import pooled_or_fold
from workbench.plots import layers, theme
from workbench.plots.fixations import fixation_layers
from workbench.plots.over_stimulus import over_stimulus


def video(fit: xr.Dataset) -> Dashboard:
    """Browse a fit of video frames, such as ``wb.fit(wb.load_dataset("hevc-video"))``."""
    frames = schema.require(
        schema.require_fit(fit), ("video", "time"), "a fit of split_frames(study)"
    )
    return VideoDashboard(frames)


class VideoDashboard(Dashboard):
    """One frame's density above its clip's scores."""

    def __init__(self, fit: xr.Dataset) -> None:
        super().__init__("video")
        self.fit = fit
        self.video = widgets.Dropdown(
            description="Video", options=list(pd.unique(fit["video"].values)), **CONTROL
        )
        self.time = widgets.SelectionSlider(
            description="Time (s)", options=[0], style=CONTROL["style"]
        )
        self.time.layout.width = "560px"
        self.frame, self.curve = Canvas(), self.canvas_with_tap(self._jump)
        self.watch([self.video], self._choose_video)
        self.watch([self.time], self._draw)
        self.arrange(row(self.video, self.time), row(self.frame, self.curve))
        self.guard(self._choose_video)()

    def _choose_video(self) -> None:
        clip = self.fit.isel(image=self.fit["video"].values == self.video.value)
        self._clip = clip.drop_vars("model_density", errors="ignore").compute()
        self._models = clip.get("model_density")
        self.time.options = [(f"{ms / 1000:.2f}", n) for n, ms in enumerate(clip["time"].values)]
        self.time.index = len(self.time.options) // 4
        self._draw()

    def _jump(self, time: float, _: float) -> None:
        self.time.index = int(np.abs(self._clip["time"].values - time).argmin())
        self._draw()

    def _draw(self) -> None:
        one = self._clip.isel(image=[self.time.index])
        if self._models is not None:
            one = one.assign(model_density=self._models.isel(image=[self.time.index]))
        drawn = layers.density_layers(pooled_or_fold(one, None), "doublings")
        draw = partial(
            over_stimulus,
            drawn=drawn + fixation_layers(one, None),
            width=480,
        )
        show_picture(self, self.frame, draw, one)
        self.curve.show(wb.plots.over_time(self._clip, now=one["time"].item(), size=(300, 270)))

    def figure(self) -> Any:
        return theme.side_by_side([self.frame.figure, self.curve.figure], 2)

    def table(self) -> pd.DataFrame:
        return wb.to_table(self._clip)

    def code(self) -> list[str]:
        frame = self._clip["image"].values[self.time.index]
        return [
            "# `fit` is the notebook's",
            f"frame = wb.plots.density(fit, wb.densities(fit), {frame!r})",
            f"frame + wb.plots.over_time(fit, {self.video.value!r})",
        ]
