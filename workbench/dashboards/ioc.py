"""The IOC dashboard: compare estimators across datasets, and see the images behind a gain."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.consistency.ioc import METRICS
from workbench.consistency.variants import fit_variant
from workbench.dashboards.common.canvas import Canvas
from workbench.dashboards.common.dashboard import Dashboard, show_picture
from workbench.dashboards.common.layout import row
from workbench.io.datasets.catalogue import fixation_datasets
from workbench.plots import consistency, intervals, theme

_NARROW = {"style": {"description_width": "60px"}, "layout": {"width": "205px"}}
_CHARTS = {"means": "means", "gains over Before": "gains"}
_GAIN_COLUMNS = {
    "over": "gain_over",
    "difference": "gain",
    "low": "gain_low",
    "high": "gain_high",
    "p_value": "gain_p_value",
    "interval": "gain_interval",
}


def ioc(*studies: xr.Dataset) -> Dashboard:
    """Compare inter-observer consistency on your studies and the catalogue's datasets."""
    return IocDashboard(studies)


class IocDashboard(Dashboard):
    """Means with intervals, each image's gain, and one image before and after."""

    def __init__(self, studies: tuple[xr.Dataset, ...]) -> None:
        super().__init__("ioc")
        self.studies: dict[str, xr.Dataset] = {}
        for n, study in enumerate(studies, start=1):
            name = study.attrs.get("dataset", "study")
            self.studies[f"{name} {n}" if name in self.studies else name] = study
        self._given = list(self.studies)
        self.scores: dict[str, xr.Dataset] = {}
        self.image: str | None = None
        offered = list(dict.fromkeys([*self._given, *fixation_datasets()]))
        pick = partial(widgets.SelectMultiple, rows=6, tooltip="Ctrl-click for several", **_NARROW)
        self.datasets = pick(description="Datasets", options=offered, value=self._given or ["demo"])
        usual = ["baseline", "paper, tuned", "paper, nested", "default"]
        self.variants = pick(description="Variants", options=list(wb.VARIANTS), value=usual)
        self.metric = widgets.Dropdown(description="Metric", options=METRICS, **_NARROW)
        self.chart = widgets.Dropdown(description="Chart", options=_CHARTS, **_NARROW)
        self.shown, self.before, self.after = (
            widgets.Dropdown(description=name, **_NARROW) for name in ("Show", "Before", "After")
        )
        self.run_button = self.button("Compare", self._start)
        self.run_button.button_style, self.run_button.layout.width = "primary", "205px"
        self.means, self.gains = Canvas(), self.canvas_with_tap(self._tap)
        self.pictures = Canvas(), Canvas()

        self.watch([self.metric, self.chart, self.before], self._draw)
        self.watch([self.shown, self.after], self._draw_gains)
        controls = self.datasets, self.variants, self.run_button, self.metric, self.chart
        panel = widgets.VBox(
            [*controls, self.shown, self.before, self.after], layout={"flex": "0 0 auto"}
        )
        views = widgets.VBox([row(self.means, self.gains), row(*self.pictures)])
        self.arrange(widgets.HBox([panel, views]))
        self.guard(self._start)()

    def _start(self) -> None:
        names, variants = self.datasets.value, self.variants.value
        if not names or not variants:
            raise ValueError("Choose at least one dataset and one variant.")

        def compare() -> dict[str, xr.Dataset]:
            self.studies |= {n: wb.load_dataset(n) for n in names if n not in self.studies}
            return {
                n: wb.ioc_variants(self.studies[n], variants, metrics=METRICS).compute()
                for n in names
            }

        def show(scores: dict[str, xr.Dataset]) -> None:
            self.scores, self.shown.options = scores, names
            self.before.options = self.after.options = variants
            self.shown.index, self.before.index, self.after.index = 0, 0, len(variants) - 1
            self.say("Tap a point to see that image before and after.")
            self._draw()

        self.in_background(compare, show)

    def _means(self) -> xr.Dataset:
        return self._of_each_dataset(wb.summarize)

    def _paired_gains(self) -> xr.Dataset:
        if len(self.before.options) < 2:
            raise ValueError("Gains need two variants. Choose another, and press Compare.")
        return self._of_each_dataset(partial(wb.compare, baseline=self.before.value))

    def _of_each_dataset(self, statistics: Callable[[xr.Dataset], xr.Dataset]) -> xr.Dataset:
        parts = [statistics(scores) for scores in self.scores.values()]
        labels = [theme.titled(scores, name) for name, scores in self.scores.items()]
        datasets = pd.Index(labels, name="dataset", dtype=object)
        joined = xr.concat(parts, datasets, data_vars="all", coords="different", compat="equals")
        return joined.assign_attrs(simulated=all(part.attrs.get("simulated") for part in parts))

    def _draw(self) -> None:
        if self.scores:
            shown = self._means() if self.chart.value == "means" else self._paired_gains()
            self.means.show(intervals(shown, self.metric.value, size=(225, 150)))
            self._draw_gains()

    def _gain_table(self) -> pd.DataFrame:
        scores = self.scores[self.shown.value]
        return consistency.gain_table(
            scores, self.before.value, self.after.value, self.metric.value
        ).dropna()

    def _tap(self, x: float, y: float) -> None:
        table = self._gain_table()
        spans = (table.max() - table.min()).replace(0, 1)
        self._draw_gains((((table - np.array([x, y])) / spans) ** 2).sum(axis=1).idxmin())

    def _draw_gains(self, image: str | None = None) -> None:
        if (table := self._gain_table()).empty:
            raise ValueError("No image has two observers, so none can be scored.")
        self.image = image or table["gain"].idxmax()
        scores, pair = self.scores[self.shown.value], (self.before.value, self.after.value)
        self.gains.show(
            consistency.per_image_gain(
                scores, *pair, self.metric.value, highlight=self.image, size=(270, 150)
            )
        )
        for canvas, variant in zip(self.pictures, pair, strict=True):
            fit = fit_variant(self.studies[self.shown.value], wb.VARIANTS[variant]).sel(
                image=[self.image]
            )
            value = np.round(
                scores[self.metric.value].sel(image=self.image, variant=variant).item(), 2
            )
            title = f"{self.image}, {variant}: {value}"
            draw = partial(
                wb.plots.density, densities=wb.densities(fit), title=title, width=300, axes=False
            )
            show_picture(self, canvas, draw, fit)

    def figure(self) -> Any:
        return theme.side_by_side([c.figure for c in (self.means, self.gains, *self.pictures)], 2)

    def table(self) -> pd.DataFrame:
        """The means with their intervals, and beside them the paired gains over Before."""
        means = wb.to_table(self._means())
        if len(self.before.options) < 2:
            return means
        gains = wb.to_table(self._paired_gains().drop_vars(["n_images", "reason"]))
        gains = gains.assign(over=self.before.value).rename(columns=_GAIN_COLUMNS)
        keys = ["dataset", "metric", "variant"]
        return means.merge(gains[[*keys, *_GAIN_COLUMNS.values()]], how="left", on=keys)

    def code(self) -> list[str]:
        name, metric = self.shown.value, self.metric.value
        statistics = "wb.summarize(scores)"
        if self.chart.value == "gains":
            statistics = f"wb.compare(scores, {self.before.value!r})"
        return [
            f"# `study` is {name}" if name in self._given else f"study = wb.load_dataset({name!r})",
            f"scores = wb.ioc_variants(study, {list(self.before.options)}, metrics=[{metric!r}])",
            f"means = wb.plots.intervals({statistics}, {metric!r})",
            f"gains = wb.plots.per_image_gain(scores, {self.before.value!r}, "
            f"{self.after.value!r}, {metric!r}, highlight={self.image!r})",
            "means + gains",
        ]
