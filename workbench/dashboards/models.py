"""The models dashboard: a leaderboard against the ceiling, and where each model fails."""

from functools import partial
from typing import Any

import ipywidgets as widgets
import pandas as pd
import xarray as xr

import workbench as wb
from workbench import schema
from workbench.dashboards.common.canvas import Canvas
from workbench.dashboards.common.dashboard import Dashboard, show_picture
from workbench.dashboards.common.layout import CONTROL, row
from workbench.density.cache import cached_fit
from workbench.plots import theme
from workbench.scoring.score import METRICS


def models(
    study: xr.Dataset, maps: xr.DataArray, *, ceiling: xr.Dataset | None = None
) -> Dashboard:
    """Rank the models in `maps` against a `ceiling` (by default ``fit(study)``), and see their failures."""
    return ModelsDashboard(schema.require_study(study), schema.by_model(maps), ceiling)


class ModelsDashboard(Dashboard):
    """The leaderboard, the chosen model's worst images, and one of them three ways."""

    def __init__(
        self, study: xr.Dataset, maps: dict[str, xr.DataArray], ceiling: xr.Dataset | None
    ) -> None:
        super().__init__("models")
        self._study, self._maps, self._given_ceiling = study, maps, ceiling is not None
        self._densities: dict[str, xr.DataArray] = {}
        self.scores: xr.Dataset | None = None
        metrics = ["information_gain", "explained", *METRICS[:-1]]
        self.metric = widgets.Dropdown(description="Metric", options=metrics, **CONTROL)
        self.model = widgets.Dropdown(description="Model", options=list(maps), **CONTROL)
        self.image = widgets.Select(description="Bits lost", rows=8, **CONTROL)
        self.board, self.pictures = Canvas(), (Canvas(), Canvas(), Canvas())
        self.watch([self.metric], self._draw_board)
        self.watch([self.model], self._choose_model)
        self.watch([self.image], self._draw_image)
        self.arrange(
            row(widgets.VBox([self.metric, self.model, self.image]), self.board),
            row(*self.pictures),
        )

        def work() -> xr.Dataset:
            self._ceiling = cached_fit(study) if ceiling is None else ceiling
            return wb.score(study, maps, ceiling=self._ceiling).compute()

        self.in_background(work, self._open)

    def _open(self, scores: xr.Dataset) -> None:
        self.scores = scores
        self.model.value = scores["information_gain"].mean("image").to_series().idxmax()
        self._draw_board()
        self._choose_model()

    def _draw_board(self) -> None:
        if self.scores is not None:
            self.board.show(wb.plots.leaderboard(self.scores, self.metric.value, size=(380, 160)))

    def _choose_model(self) -> None:
        if (scores := self.scores) is None:
            return
        name = self.model.value

        def show(densities: xr.DataArray) -> None:
            self._densities[name], self._shown = densities, name
            worst = wb.failures(scores.sel(model=[name]), scores.sizes["image"])
            self.image.options = [
                (f"{loss:.2f}  {image}", image) for image, loss in worst[["image", "loss"]].values
            ]
            self.image.index = 0
            self._draw_image()
            self.say(self._caption(scores.sel(model=name)))

        if name in self._densities:
            show(self._densities[name])
        else:
            self.in_background(lambda: wb.calibrate(self._study, self._maps[name]), show)

    def _caption(self, scores: xr.Dataset) -> str:
        means = wb.summarize(scores)["mean"].to_series()
        text = f"{self._shown} explains {means['explained']:.0%} of the ceiling's gain"
        if "explained_without_model" in means:
            text += f", or {means['explained_without_model']:.0%} of the ceiling without its model"
        return f"{text}. Red: people look there more than it expects."

    def _draw_image(self) -> None:
        fit = self._ceiling.sel(image=[self.image.value])
        model = self._densities[self._shown].sel(image=[self.image.value]).compute()
        drawings = (
            partial(
                wb.plots.density,
                densities=wb.densities(fit, "local"),
                title=f"People on {self.image.value}",
            ),
            partial(wb.plots.density, densities=model, title=self._shown),
            partial(
                wb.plots.pixel_gain,
                gains=wb.information_gain_maps(fit, model),
                title="Information gain",
            ),
        )
        for canvas, draw in zip(self.pictures, drawings, strict=True):
            show_picture(self, canvas, partial(draw, width=240, axes=False), fit)

    def figure(self) -> Any:
        return theme.side_by_side([canvas.figure for canvas in (self.board, *self.pictures)], 2)

    def table(self) -> pd.DataFrame:
        if self.scores is None:
            raise ValueError("There are no scores yet.")
        return wb.to_table(self.scores)

    def code(self) -> list[str]:
        one = "maps" if len(self._maps) == 1 else f"maps.sel(model={self.model.value!r})"
        return [
            "# `study` and `maps` are the notebook's",
            "# and so is `ceiling`" if self._given_ceiling else "ceiling = wb.fit(study)",
            "scores = wb.score(study, maps, ceiling=ceiling)",
            f"gains = wb.information_gain_maps(ceiling, {one})",
            f"board = wb.plots.leaderboard(scores, {self.metric.value!r})",
            f"board + wb.plots.pixel_gain(study, gains, {self.image.value!r})",
        ]
