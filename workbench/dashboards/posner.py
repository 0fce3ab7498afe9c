"""The Posner dashboard: cell scores, reaction times, slopes and power."""

from functools import partial
from typing import Any

import ipywidgets as widgets
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.common.canvas import Canvas
from workbench.dashboards.common.dashboard import Dashboard, show_picture
from workbench.dashboards.common.image_picker import ImagePicker
from workbench.dashboards.common.layout import CONTROL, beside, html_table, row
from workbench.plots import theme

_FIRST_RANGE = (100, 1000)  # ms; what `read_trials` keeps by default
_LARGEST_EFFECT = 20  # ms per SD


def posner(study: xr.Dataset, trials: xr.Dataset, maps: xr.DataArray) -> Dashboard:
    """Explore a Posner experiment, and see what excluding trials does to its result.

    Parameters
    ----------
    study
        The images that were shown.
    trials
        From `posner.read_trials` or `posner.simulate`. Pass those ``rt_range=None``, so that the
        dashboard's slider has every trial to choose from.
    maps
        The models' maps from `predict`, or their `posner.cell_scores`.

    Returns
    -------
    A widget, as from `loso`. Its ``result`` is that of `posner.validate` for the trials kept.

    Examples
    --------
    >>> study = wb.simulate_study(12, size=(160, 120))
    >>> maps = wb.posner.cell_scores(wb.predict(study, ["spectral_residual"]))
    >>> trials = wb.posner.simulate(wb.posner.design(study, repeats=4), maps[0], rt_range=None)
    >>> wb.dashboards.posner(study, trials, maps).result["model"].values.tolist()
    ['spectral_residual']
    """
    scores = wb.posner.cell_scores(maps, trials.attrs.get("grid", (3, 3)))
    return PosnerDashboard(study, trials, scores)


class PosnerDashboard(Dashboard):
    """The analysis, redone whenever the exclusions change."""

    def __init__(self, study: xr.Dataset, trials: xr.Dataset, scores: xr.DataArray) -> None:
        super().__init__("posner")
        self._study = study
        self._trials = trials
        self._scores = scores

        self.image = ImagePicker(self, self._draw_image)
        models = scores["model"].values.tolist()
        methods = scores["method"].values.tolist()
        self.model = widgets.Dropdown(description="Model", options=models, **CONTROL)
        self.method = widgets.Dropdown(description="Method", options=methods, **CONTROL)
        self.range = widgets.IntRangeSlider(
            value=_FIRST_RANGE, min=0, max=2000, step=10, description="Keep RT (ms)", **CONTROL
        )
        self.effect = widgets.IntSlider(
            value=6,
            min=1,
            max=_LARGEST_EFFECT,
            description="Effect (ms/SD)",
            tooltip="For the power curve",
            **CONTROL,
        )
        self.ranking = widgets.HTML(layout={"margin": "6px 0 0 8px"})
        self.picture = Canvas()
        self.times = Canvas()
        self.slopes = Canvas()
        self.power = Canvas()

        self.watch([self.range], self._analyse)
        self.watch([self.model, self.method], self._draw)
        self.watch([self.effect], self._draw_power)
        controls = [self.image, self.model, self.method, self.range, self.effect, self.ranking]
        self.arrange(
            beside(controls, [row(self.picture, self.times), row(self.slopes, self.power)])
        )
        self.guard(self._start)()

    def _start(self) -> None:
        self.image.offer(self._scores["image"].values.tolist())
        self._analyse()
        effects = range(1, _LARGEST_EFFECT + 1)
        tests = self.result["slope"].size
        self._power = wb.posner.power(effects, tests=tests, grid=self._scores.attrs["grid"])
        self._draw_power()

    def _analyse(self) -> None:
        self._kept = wb.posner.keep_range(self._trials, self.range.value)
        self.result = wb.posner.validate(self._kept, self._scores)
        self.ranking.value = _ranking(self.result)
        self.say(_caption(self._kept, self.result))
        self._draw()

    def _draw(self) -> None:
        model = self.model.value
        method = self.method.value
        times = wb.plots.reaction_times(self._kept, self._scores, model, method, size=(190, 150))
        self.times.show(times)
        self.slopes.show(wb.plots.slopes(self.result, method, size=(170, 170)))
        self._draw_image()

    def _draw_image(self) -> None:
        chosen = {"model": self.model.value, "method": self.method.value, "image": self.image.value}
        draw = partial(wb.plots.cells, scores=self._scores, width=250, **chosen)
        show_picture(self, self.picture, draw, self._study)

    def _draw_power(self) -> None:
        self.power.show(wb.plots.power(self._power, self.effect.value, size=(160, 170)))

    def figure(self) -> Any:
        canvases = self.picture, self.times, self.slopes, self.power
        return theme.side_by_side([canvas.figure for canvas in canvases], 2)

    def table(self) -> pd.DataFrame:
        return wb.to_table(self.result)

    def code(self) -> list[str]:
        return [
            "# `trials` and `maps` are the notebook's",
            f"kept = wb.posner.keep_range(trials, {self.range.value})",
            "result = wb.posner.validate(kept, maps)",
            f"times = wb.plots.reaction_times(kept, maps, {self.model.value!r}, "
            f"{self.method.value!r})",
            f"times + wb.plots.slopes(result, {self.method.value!r})",
        ]


def _ranking(result: xr.Dataset) -> str:
    """The models from best to worst, as an HTML table."""
    table = result[
        ["rank", "variance_explained", "p_against_best", "tied_with_best"]
    ].to_dataframe()
    rows = [
        (name, f"{model['variance_explained']:.2%}", _verdict(model))
        for name, model in table.sort_values("rank").iterrows()
    ]
    return html_table(["Model", "RT variance", "Verdict"], rows)


def _verdict(model: pd.Series) -> str:
    if model["rank"] == 1:
        return "best"
    if pd.isna(model["p_against_best"]):
        return "not tested"
    return "tied" if model["tied_with_best"] else "worse"


def _caption(kept: xr.Dataset, result: xr.Dataset) -> str:
    """How many trials were kept and left out, and what the tests are over."""
    count = theme.titled(kept, f"{kept.sizes['trial']:,} trials")
    excluded = [f"{n} {why.replace('_', ' ')}" for why, n in kept.attrs["excluded"].items()]
    reasons = result["reason"].values
    if (reasons != "").all():
        tests = f"No test: {reasons.flat[0]}"
    else:
        tests = f"Tests are over {result.attrs['sampled']}"
    return f"{count}. Left out: {', '.join(excluded) or 'none'}. {tests}."
