"""Every dashboard on one page, for people who write no code."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import ipywidgets as widgets
import xarray as xr

import workbench as wb
from workbench.dashboards.pages.study_picker import typed_path
from workbench.dashboards.widgets.dashboard import Dashboard, collect_warnings
from workbench.dashboards.widgets.markup import row

Build = Callable[[], Dashboard]
_QUICK_MODELS = ["itti_koch", "gbvs", "spectral_residual", "zhai_shah"]
_SIMULATED_TRIALS = 300  # for each participant of the Posner page


def gallery() -> widgets.Widget:
    """All the dashboards, each on simulated data until you name your own.

    Returns
    -------
    A widget with a page for each dashboard. It is what ``workbench serve`` shows.

    Examples
    --------
    >>> wb.dashboards.gallery().page.options[:3]
    ('Densities', 'Consistency', 'Video')
    """
    wb.plots.enable()
    return Gallery()


class Gallery(Dashboard):
    """A row of pages, and the chosen one below it."""

    def __init__(self) -> None:
        super().__init__("gallery")
        self.page = widgets.ToggleButtons(options=list(_PAGES), style={"button_width": "105px"})
        self.paths = [widgets.Text(layout={"width": "300px"}) for _ in range(2)]
        self.load_button = self.button("Load", self._load)
        self.shown = widgets.Box()
        self.watch([self.page], self._choose_page)
        form = row(*self.paths, self.load_button, self.status, self.busy)
        self.children = [self.style_sheet, self.page, form, self.shown]
        self.guard(self._choose_page)()

    def _choose_page(self) -> None:
        hints = _PAGES[self.page.value].hints
        for field, hint in zip_longest(self.paths, hints):
            field.value = ""
            field.placeholder = hint or ""
            field.layout.display = None if hint else "none"
        self.load_button.layout.display = None if hints else "none"
        self._load()

    def _load(self) -> None:
        page = _PAGES[self.page.value]
        paths = [typed_path(field) for field in self.paths[: len(page.hints)]]
        prepare = partial(collect_warnings, partial(page.prepare, *paths))
        if page.hints:
            self.in_background(prepare, self._show)
        else:  # there is nothing to read
            self.drop_work()
            self._show(prepare())

    def _show(self, prepared: tuple[Build, str]) -> None:
        build, warned = prepared
        self.shown.children = [build()]
        self.say(warned)


def _study(source: str) -> xr.Dataset:
    """A dataset's name, a store, or a table with width and height columns. By default the demo."""
    source = source or "demo"
    if source in wb.list_datasets().index:
        return wb.load_dataset(source)
    return wb.load(source) if Path(source).is_dir() else wb.read_fixations(source)


def _densities() -> Build:
    return wb.dashboards.loso


def _consistency(source: str) -> Build:
    return partial(wb.dashboards.ioc, _study(source))


def _video(source: str) -> Build:
    frames = _study(source) if source else wb.split_frames(wb.simulate_study(2), fps=10)
    return partial(wb.dashboards.video, wb.fit(frames))


def _models(source: str, folder: str) -> Build:
    study = _study(source)
    maps = [wb.read_maps(study, folder)] if folder else _QUICK_MODELS
    return partial(wb.dashboards.models, study, wb.predict(study, ["center_bias", *maps]))


def _posner(pictures: str, folder: str) -> Build:
    study = wb.read_stimuli(pictures) if pictures else wb.load_dataset("demo")
    maps = wb.posner.cell_scores(wb.predict(study, _QUICK_MODELS))
    if folder:
        trials = wb.posner.read_trials(folder, rt_range=None)
    else:
        repeats = max(1, _SIMULATED_TRIALS // study.sizes["image"])
        trials = wb.posner.simulate(
            wb.posner.design(study, repeats=repeats), maps[0], rt_range=None
        )
    return partial(wb.dashboards.posner, study, trials, maps)


def _detection(source: str, pictures: str) -> Build:
    if source:
        gaze = wb.read_gaze(source, stimuli=pictures or None)
    else:
        gaze = wb.simulate_gaze(wb.simulate_study(8, 8))
    return partial(wb.dashboards.detection, gaze)


def _experiment(source: str, areas: str) -> Build:
    study = _study(source) if source else None
    return partial(wb.dashboards.experiment, study, wb.read_areas(areas) if areas else None)


def _semantic(source: str, fixations: str) -> Build:
    if source:
        objects = _study(source)
        study = _study(fixations) if fixations else None
    else:
        objects = wb.semantic.simulate(wb.load_dataset("demo"))
        study = _study(fixations)
    return partial(wb.dashboards.semantic, objects, study)


def _following(source: str, weights: str) -> Build:
    samples = wb.following.read_annotations(source) if source else wb.following.simulate(20, seed=1)
    if not weights and not source and wb.has_deep():
        weights = "toy"
    model = wb.following.load_model(weights) if weights else None
    return partial(wb.dashboards.following, samples, model)


class _Page(NamedTuple):
    prepare: Callable[..., Build]  # does the slow work on the typed paths, and builds no widget
    hints: list[str]  # what to type, for each of those paths


_STUDY_HINT = "a dataset's name, or a saved study"
_PAGES = {
    "Densities": _Page(_densities, []),
    "Consistency": _Page(_consistency, [_STUDY_HINT]),
    "Video": _Page(_video, ["hevc-video, or saved frames"]),
    "Models": _Page(_models, [_STUDY_HINT, "a folder of maps"]),
    "Posner": _Page(_posner, ["a folder of pictures", "a folder of trials"]),
    "Detection": _Page(_detection, ["a tracker's export", "a folder of pictures"]),
    "Experiment": _Page(_experiment, [_STUDY_HINT, "a table of areas, or .ias files"]),
    "Semantic": _Page(_semantic, ["scene-understanding, or saved objects", _STUDY_HINT]),
    "Following": _Page(_following, ["an annotation file", "a model's weights"]),
}
