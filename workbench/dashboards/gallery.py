"""Every dashboard on one page, for people who write no code."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import ipywidgets as widgets
import xarray as xr

import workbench as wb
from workbench.dashboards.common.dashboard import Dashboard, collect_warnings
from workbench.dashboards.common.layout import row
from workbench.dashboards.ioc import ioc
from workbench.dashboards.loso import loso

_QUICK_MODELS = ["itti_koch", "gbvs", "spectral_residual", "zhai_shah"]


def _study(source: str) -> xr.Dataset:
    """A dataset's name, a store, or a table with width and height columns."""
    if (source or "demo") in wb.list_datasets().index:
        return wb.load_dataset(source or "demo")
    return wb.load(source) if Path(source).is_dir() else wb.read_fixations(source)


def _models(source: str, folder: str) -> partial:
    study = _study(source)
    maps = [wb.read_maps(study, folder)] if folder else _QUICK_MODELS
    return partial(wb.dashboards.models, study, wb.predict(study, ["center_bias", *maps]))


def _posner(pictures: str, folder: str) -> partial:
    study = wb.read_stimuli(pictures) if pictures else wb.load_dataset("demo")
    maps = wb.posner.cell_scores(wb.predict(study, _QUICK_MODELS))
    if folder:
        trials = wb.posner.read_trials(folder, rt_range=None)
    else:
        design = wb.posner.design(study, repeats=max(1, 300 // study.sizes["image"]))
        trials = wb.posner.simulate(design, maps[0], rt_range=None)
    return partial(wb.dashboards.posner, study, trials, maps)


def _detection(source: str, pictures: str) -> partial:
    gaze = (
        wb.read_gaze(source, stimuli=pictures or None)
        if source
        else wb.simulate_gaze(wb.simulate_study(8, 8))
    )
    return partial(wb.dashboards.detection, gaze)


def _video(source: str) -> partial:
    frames = _study(source) if source else wb.split_frames(wb.simulate_study(2), fps=10)
    return partial(wb.dashboards.video, wb.fit(frames))


def _semantic(source: str, fixations: str) -> partial:
    objects = _study(source) if source else wb.semantic.simulate(_study(""))
    return partial(
        wb.dashboards.semantic, objects, _study(fixations) if fixations or not source else None
    )


def _following(source: str, weights: str) -> partial:
    samples = wb.following.read_annotations(source) if source else wb.following.simulate(20, seed=1)
    weights = weights or "toy" * (wb.has_deep() and not source)
    return partial(
        wb.dashboards.following, samples, wb.following.load_model(weights) if weights else None
    )


# Each page's preparation, which returns the call that builds it, and the paths that it takes.
_STUDY = "a dataset's name, or a saved study"
_PAGES: dict[str, tuple[Callable[..., Callable], list[str]]] = {
    "Densities": (lambda: loso, []),
    "Consistency": (lambda source: partial(ioc, _study(source)), [_STUDY]),
    "Video": (_video, ["hevc-video, or saved frames"]),
    "Models": (_models, [_STUDY, "a folder of maps"]),
    "Posner": (_posner, ["a folder of pictures", "a folder of trials"]),
    "Detection": (_detection, ["a tracker's export", "a folder of pictures"]),
    "Semantic": (_semantic, ["scene-understanding, or saved objects", _STUDY]),
    "Following": (_following, ["an annotation file", "a model's weights"]),
}


def gallery() -> widgets.Widget:
    """All the dashboards, each on simulated data until you name your own."""
    wb.plots.enable()
    return Gallery()


class Gallery(Dashboard):
    """A row of pages, and the chosen one below it."""

    def __init__(self) -> None:
        super().__init__("gallery")
        self.page = widgets.ToggleButtons(options=list(_PAGES), style={"button_width": "115px"})
        self.paths = [widgets.Text(layout={"width": "300px"}) for _ in range(2)]
        self.load_button, self.shown = self.button("Load", self._load), widgets.Box()
        self.watch([self.page], self._turn)
        self.children = [
            self.style_sheet,
            self.page,
            row(*self.paths, self.load_button, self.status, self.busy),
            self.shown,
        ]
        self.guard(self._turn)()

    def _turn(self) -> None:
        hints = _PAGES[self.page.value][1]
        for n, field in enumerate(self.paths):
            field.value, field.placeholder = "", hints[n] if n < len(hints) else ""
            field.layout.display = None if n < len(hints) else "none"
        self.load_button.layout.display = None if hints else "none"
        self._load()

    def _load(self) -> None:
        prepare, hints = _PAGES[self.page.value]
        paths = [field.value.strip().strip('"') for field in self.paths[: len(hints)]]

        def show(prepared: tuple[Callable, str]) -> None:
            self.shown.children = [prepared[0]()]
            self.say(prepared[1])

        if hints:
            self.in_background(lambda: collect_warnings(partial(prepare, *paths)), show)
        else:
            show((prepare(), ""))
