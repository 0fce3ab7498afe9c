"""The video dashboard: step through a clip's frames, and see consistency over time."""

from functools import partial
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.pages.inputs import checked
from workbench.dashboards.widgets.canvas import Canvas
from workbench.dashboards.widgets.dashboard import Dashboard, show_picture
from workbench.dashboards.widgets.markup import CONTROL, row
from workbench.plots import theme


def video(fit: xr.Dataset) -> Dashboard:
    """Step through the densities of a video's frames, beside its consistency over time.

    Parameters
    ----------
    fit
        A fit of frames, such as ``wb.fit(wb.load_dataset("hevc-video"))``.

    Returns
    -------
    A widget, as from `loso`.

    Examples
    --------
    >>> frames = wb.split_frames(wb.simulate_study(2, 5, size=(160, 120)), fps=4)
    >>> wb.dashboards.video(wb.fit(frames)).video.options
    ('simulated-01', 'simulated-02')
    """
    names = ("log_likelihood", "weight", "video", "time")
    return VideoDashboard(checked(fit, "image", names, "a fit of split_frames(study)"))


class VideoDashboard(Dashboard):
    """One frame's density beside its clip's scores."""

    def __init__(self, fit: xr.Dataset) -> None:
        super().__init__("video")
        self.fit = fit
        self._scores = wb.to_table(fit)  # one row a frame
        videos = self._scores["video"].unique().tolist()
        self.video = widgets.Dropdown(description="Video", options=videos, **CONTROL)
        self.time = widgets.SelectionSlider(
            description="Time (s)", options=[0], style=CONTROL["style"], layout={"width": "560px"}
        )
        self.frame = Canvas()
        self.curve = self.new_canvas(on_tap=self._jump)
        self.watch([self.video], self._choose_video)
        self.watch([self.time], self._draw)
        self.arrange(row(self.video, self.time), row(self.frame, self.curve))
        self.guard(self._choose_video)()

    def _choose_video(self) -> None:
        clip = self.fit.isel(image=self.fit["video"].values == self.video.value)
        # A saliency model's maps are large, so they stay lazy while the rest is loaded.
        self._clip = clip.drop_vars("model_density", errors="ignore").compute()
        if "model_density" in clip:
            self._clip["model_density"] = clip["model_density"]
        seconds = clip["time"].values / 1000
        self.time.options = [(f"{time:.2f}", frame) for frame, time in enumerate(seconds)]
        self.time.index = len(seconds) // 4
        self._draw()

    def _jump(self, time: float, _: float) -> None:
        self.time.index = int(np.abs(self._clip["time"].values - time).argmin())
        self._draw()

    def _draw(self) -> None:
        one = self._clip.isel(image=[self.time.index])
        density = wb.densities(one).compute(scheduler="synchronous")
        show_picture(self, self.frame, partial(wb.plots.density, densities=density, width=480), one)
        self.curve.show(wb.plots.over_time(self._clip, now=one["time"].item(), size=(300, 270)))

    def figure(self) -> Any:
        return theme.side_by_side([self.frame.figure, self.curve.figure], 2)

    def table(self) -> pd.DataFrame:
        return self._scores[self._scores["video"] == self.video.value].reset_index(drop=True)

    def code(self) -> list[str]:
        frame = self._clip["image"].values[self.time.index]
        return [
            "# `fit` is the notebook's",
            f"frame = wb.plots.density(fit, wb.densities(fit), {frame!r})",
            f"frame + wb.plots.over_time(fit, {self.video.value!r})",
        ]
