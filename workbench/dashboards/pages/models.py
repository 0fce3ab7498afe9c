"""The models dashboard: a leaderboard against the ceiling, and where each model fails."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import ipywidgets as widgets
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.pages.inputs import checked_study
from workbench.dashboards.widgets.canvas import Canvas
from workbench.dashboards.widgets.dashboard import Dashboard, show_picture
from workbench.dashboards.widgets.markup import CONTROL, row
from workbench.plots import theme

Maps = xr.DataArray | Mapping[str, xr.DataArray]
_METRICS = (
    "information_gain",
    "explained",
    "auc",
    "sauc",
    "nss",
    "cc",
    "sim",
    "kl",
    "log_likelihood",
)


def models(study: xr.Dataset, maps: Maps, *, ceiling: xr.Dataset | None = None) -> Dashboard:
    """Rank saliency models against the ceiling, and see the images on which each loses most.

    Parameters
    ----------
    study
        From `read_fixations` or `load_dataset`.
    maps
        One or more models' maps from `predict` or `read_maps`, or a mapping from names to maps.
    ceiling
        A fit of the study; by default ``fit(study)``.

    Returns
    -------
    A widget, as from `loso`. It fills in when its ``worker`` thread has finished the scores.

    Examples
    --------
    >>> study = wb.simulate_study(4, 5, size=(160, 120))
    >>> board = wb.dashboards.models(study, {"truth": wb.true_densities(study)})
    >>> while board.worker.is_alive():
    ...     board.worker.join()
    >>> board.model.value
    'truth'
    """
    if not isinstance(maps, xr.DataArray | Mapping):
        raise ValueError(
            f"Expected maps from predict or read_maps, but got a {type(maps).__name__}."
        )
    return ModelsDashboard(checked_study(study), maps, ceiling)


class ModelsDashboard(Dashboard):
    """The leaderboard, the chosen model's worst images, and one of them three ways."""

    def __init__(self, study: xr.Dataset, maps: Maps, ceiling: xr.Dataset | None) -> None:
        super().__init__("models")
        self._study = study
        self._maps = maps
        self._ceiling_was_given = ceiling is not None
        self._densities: dict[str, xr.DataArray] = {}  # of the models that have been calibrated
        self.scores: xr.Dataset | None = None

        self.metric = widgets.Dropdown(description="Metric", options=_METRICS, **CONTROL)
        self.model = widgets.Dropdown(description="Model", **CONTROL)
        self.image = widgets.Select(description="Bits lost", rows=8, **CONTROL)
        self.board = Canvas()
        self.pictures = Canvas(), Canvas(), Canvas()
        self.watch([self.metric], self._draw_board)
        self.watch([self.model], self._choose_model)
        self.watch([self.image], self._draw_image)
        panel = widgets.VBox([self.metric, self.model, self.image])
        self.arrange(row(panel, self.board), row(*self.pictures))

        def work() -> xr.Dataset:
            self._ceiling = wb.fit_variant(study, "default") if ceiling is None else ceiling
            return wb.score(study, maps, ceiling=self._ceiling).compute()

        self.in_background(work, self._open)

    def _open(self, scores: xr.Dataset) -> None:
        if "model" not in scores.dims:
            scores = scores.expand_dims("model")
        self.scores = scores
        gains = scores["information_gain"].mean("image").to_series()
        self.model.options = gains.index.tolist()
        self.model.value = gains.idxmax()
        self._draw_board()
        self._choose_model()

    def _draw_board(self) -> None:
        if self.scores is not None:
            self.board.show(wb.plots.leaderboard(self.scores, self.metric.value, size=(380, 160)))

    def _chosen_maps(self) -> xr.DataArray:
        """The chosen model's maps. The drop-down lists the models in the order of the maps."""
        if isinstance(self._maps, Mapping):
            return list(self._maps.values())[self.model.index]
        if "model" not in self._maps.dims:
            return self._maps
        own = self._maps.isel(model=self.model.index)
        kinds = set(self._maps["kind"].values.flat) if "kind" in own.coords else set()
        if len(kinds) > 1:  # the stack's attribute is then, at best, that of its first model
            own = own.assign_attrs(kind=own["kind"].item())
        return own

    def _choose_model(self) -> None:
        name = self.model.value
        if name in self._densities:
            self.drop_work()
            self._show_model(name, self._densities[name])
        else:
            calibrate = partial(wb.calibrate, self._study, self._chosen_maps())
            self.in_background(calibrate, partial(self._show_model, name))

    def _show_model(self, name: str, densities: xr.DataArray) -> None:
        self._densities[name] = densities
        self._shown = name
        scores = self._finished_scores()
        worst = wb.failures(scores.sel(model=[name]), scores.sizes["image"])
        if worst.empty:
            raise ValueError("No image has two observers, so there is no ceiling to compare with.")
        self.image.options = [
            (f"{failure.loss:.2f}  {failure.image}", failure.image)
            for failure in worst.itertuples()
        ]
        self.image.index = 0
        self._draw_image()
        self.say(_caption(name, scores.sel(model=name)))

    def _draw_image(self) -> None:
        image = self.image.value
        fit = self._ceiling.sel(image=[image])
        people = wb.densities(fit, "local")
        model = self._densities[self._shown].sel(image=[image]).compute()
        gains = wb.information_gain_maps(fit, model)
        drawings = (
            partial(wb.plots.density, densities=people, title=f"People on {image}"),
            partial(wb.plots.density, densities=model, title=self._shown),
            partial(wb.plots.pixel_gain, gains=gains, title="Information gain"),
        )
        for canvas, draw in zip(self.pictures, drawings, strict=True):
            show_picture(self, canvas, partial(draw, width=240, axes=False), fit)

    def _finished_scores(self) -> xr.Dataset:
        if self.scores is None:
            raise ValueError("There are no scores yet.")
        return self.scores

    def figure(self) -> Any:
        return theme.side_by_side([canvas.figure for canvas in (self.board, *self.pictures)], 2)

    def table(self) -> pd.DataFrame:
        return wb.to_table(self._finished_scores())

    def code(self) -> list[str]:
        chosen = "maps"
        if isinstance(self._maps, Mapping):
            chosen = f"maps[{self.model.value!r}]"
        elif self._maps.sizes.get("model", 1) > 1:
            chosen = f"maps.sel(model={self.model.value!r})"
        return [
            "# `study` and `maps` are the notebook's",
            "# and so is `ceiling`" if self._ceiling_was_given else "ceiling = wb.fit(study)",
            "scores = wb.score(study, maps, ceiling=ceiling)",
            f"gains = wb.information_gain_maps(ceiling, {chosen})",
            f"board = wb.plots.leaderboard(scores, {self.metric.value!r})",
            f"board + wb.plots.pixel_gain(study, gains, {self.image.value!r})",
        ]


def _caption(name: str, scores: xr.Dataset) -> str:
    means = wb.summarize(scores)["mean"].to_series()
    text = f"{name} explains {means['explained']:.0%} of the ceiling's gain"
    if "explained_without_model" in means:
        text += f", or {means['explained_without_model']:.0%} of the ceiling without its model"
    return f"{text}. Red: people look there more than it expects."
