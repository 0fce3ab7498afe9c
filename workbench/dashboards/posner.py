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
from workbench.dashboards.common.layout import CONTROL, html_table, row
from workbench.plots import theme
from workbench.posner.logs import RT_RANGE


def posner(study: xr.Dataset, trials: xr.Dataset, maps: xr.DataArray) -> Dashboard:
    """Explore a Posner experiment. Read the trials with ``rt_range=None`` to give the slider them all."""
    return PosnerDashboard(
        study, trials, wb.posner.cell_scores(maps, trials.attrs.get("grid", (3, 3)))
    )


def _standing(model: pd.Series) -> str:
    if model["rank"] == 1:
        return "best"
    if pd.isna(model["p_against_best"]):
        return "not tested"
    return "tied" if model["tied_with_best"] else "worse"


class PosnerDashboard(Dashboard):
    """The analysis, redone whenever the exclusions change."""

    def __init__(self, study: xr.Dataset, trials: xr.Dataset, scores: xr.DataArray) -> None:
        super().__init__("posner")
        self._study, self._trials, self._scores = study, trials, scores
        self.image = ImagePicker(self, self._draw_image)
        self.model, self.method = (
            widgets.Dropdown(
                description=name.title(), options=scores[name].values.tolist(), **CONTROL
            )
            for name in ("model", "method")
        )
        self.range = widgets.IntRangeSlider(
            value=RT_RANGE, min=0, max=2000, step=10, description="Keep RT (ms)", **CONTROL
        )
        self.effect = widgets.IntSlider(
            6, 1, 20, description="Effect (ms/SD)", tooltip="For the power curve", **CONTROL
        )
        self.ranking = widgets.HTML(layout={"margin": "6px 0 0 8px"})
        self.picture, self.times, self.slopes, self.power = self._canvases = [
            Canvas() for _ in range(4)
        ]
        self.watch([self.range], self._analyse)
        self.watch([self.model, self.method], self._draw)
        self.watch([self.effect], self._draw_power)
        panel = widgets.VBox(
            [self.image, self.model, self.method, self.range, self.effect, self.ranking],
            layout={"flex": "0 0 auto"},
        )
        self.arrange(
            widgets.HBox(
                [panel, widgets.VBox([row(self.picture, self.times), row(self.slopes, self.power)])]
            )
        )
        self.guard(self._start)()

    def _start(self) -> None:
        self.image.offer(self._scores["image"].values.tolist())
        self._analyse()
        self._power = wb.posner.power(
            range(1, 21), tests=self.result["slope"].size, grid=self._scores.attrs["grid"]
        )
        self._draw_power()

    def _analyse(self) -> None:
        self._kept = wb.posner.keep_range(self._trials, self.range.value)
        self.result = wb.posner.validate(self._kept, self._scores)
        table = (
            self.result[["rank", "variance_explained", "p_against_best", "tied_with_best"]]
            .to_dataframe()
            .sort_values("rank")
        )
        rows = [
            (name, f"{model['variance_explained']:.2%}", _standing(model))
            for name, model in table.iterrows()
        ]
        self.ranking.value = html_table(["Model", "RT variance", "Verdict"], rows)
        excluded = ", ".join(
            f"{n} {why.replace('_', ' ')}" for why, n in self._kept.attrs["excluded"].items()
        )
        reasons = self.result["reason"].values
        tests = f"Tests are over {self.result.attrs['sampled']}"
        if (reasons != "").all():
            tests = f"No test: {reasons.flat[0]}"
        self.say(
            theme.titled(self._kept, f"{self._kept.sizes['trial']:,} trials")
            + f". Left out: {excluded or 'none'}. {tests}."
        )
        self._draw()

    def _draw(self) -> None:
        model, method = self.model.value, self.method.value
        self.times.show(
            wb.plots.reaction_times(self._kept, self._scores, model, method, size=(190, 150))
        )
        self.slopes.show(wb.plots.slopes(self.result, method, size=(170, 170)))
        self._draw_image()

    def _draw_image(self) -> None:
        chosen = {"model": self.model.value, "method": self.method.value, "image": self.image.value}
        show_picture(
            self,
            self.picture,
            partial(wb.plots.cells, scores=self._scores, width=250, **chosen),
            self._study,
        )

    def _draw_power(self) -> None:
        self.power.show(wb.plots.power(self._power, self.effect.value, size=(160, 170)))

    def figure(self) -> Any:
        return theme.side_by_side([canvas.figure for canvas in self._canvases], 2)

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
