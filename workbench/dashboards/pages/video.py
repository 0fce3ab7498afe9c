"""The video page: play a clip's densities, and see consistency over time."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.pages import choices
from workbench.dashboards.pages.browsing import path_field
from workbench.dashboards.pages.built_in import DEMO
from workbench.dashboards.pages.pictures import show_picture
from workbench.dashboards.state.controls import Button, Slider, Tick, plain
from workbench.dashboards.state.state import Page
from workbench.dashboards.state.steps import Step, in_memory
from workbench.dashboards.state.view import View
from workbench.dashboards.state.workspace import Item

_QUICKEST_PLAY = 120  # ms a frame, which leaves time to draw it


def draw(view: View) -> None:
    """One frame's density above its clip's scores."""
    view.arrange("frame", "curve", rows="7fr 3fr")
    study = choices.data(view, "study")
    fit = _fit_of_frames(view, study)
    if fit is None:
        view.note("These images are not known to be video. Tick the box if they are clips.")
        return
    videos = plain(pd.unique(view.value(fit)["video"].values).tolist())
    video = choices.one_of(view, "video", "Video", videos, study.name)
    clip = view.step("clip", frames_of, fit, video)
    times = view.value(clip)["time"].values
    frame = _frame(view, times, (study.name, video))
    view.remark("time", f"That is {times[frame] / 1000:.2f} s into the clip.")

    def jump(time: float, _: float) -> None:
        view.state.wish("frame", int(np.abs(times - time).argmin()))

    one = view.step("one", xr.Dataset.isel, clip, image=[frame])
    density = view.step("density", in_memory(wb.densities), one)
    view.offer(view.step("table", wb.to_table, clip), clip=clip, fit=fit)
    picture = partial(view.step, "picture", wb.plots.density, densities=density)
    show_picture(view, "frame", picture, one)
    curve = view.step("curve", wb.plots.over_time, clip, now=float(times[frame]))
    view.figure("curve", curve, {"tap": jump})


def _fit_of_frames(view: View, study: Item) -> Step | None:
    """The fit, for which clips may first have to be split into frames. None for still pictures."""
    frames = study.step
    data = view.value(frames)
    if "video" in data.coords and "log_likelihood" in data:
        return frames
    if "video" not in data.coords:
        scope = study.name
        if not view.add(Tick("clips", "The images are clips", value=scope == DEMO, scope=scope)):
            return None
        videos = path_field(view, "videos", "Clips", "their folder, if any", scope=scope)
        rate = {"videos": videos}
        if not videos:
            rate = {"fps": view.add(Slider("fps", "Frames/s", 1, 120, 1.0, value=5, scope=scope))}
        frames = view.job("Splitting the clips", "frames", wb.split_frames, frames, **rate)
    return view.job(f"Fitting the frames of {study.name}", "fit", wb.fit, frames)


def _frame(view: View, times: np.ndarray, scope: tuple[str, str]) -> int:
    last = len(times) - 1
    interval = max(_QUICKEST_PLAY, round(np.ptp(times) / max(last, 1)))
    slider = Slider("frame", "Frame", 0, last, 1, play_interval=interval, value=last // 4)
    slider.scope = scope
    frame = view.add(slider)
    slider.buttons = [
        Button("←", partial(view.state.wish, "frame", frame - 1), "Previous frame"),
        Button("→", partial(view.state.wish, "frame", frame + 1), "Next frame"),
    ]
    return frame


def frames_of(fit: xr.Dataset, video: str) -> xr.Dataset:
    """One clip's part of a fit, in memory but for a saliency model's maps, which are large."""
    clip = fit.isel(image=fit["video"].values == video)
    return clip.assign(clip.drop_vars("model_density", errors="ignore").compute().data_vars)


PAGE: Page = Page(
    draw,
    "When do viewers agree?",
    "Play the clip, or tap a peak of the curve to see the frame on which they look alike.",
    "Video",
)
