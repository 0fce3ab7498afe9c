"""The IOC dashboard: compare estimators across datasets, and see the images behind a gain."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.pages.aligning import aligning_note
from workbench.dashboards.pages.study_picker import DATASETS
from workbench.dashboards.widgets.canvas import Canvas
from workbench.dashboards.widgets.dashboard import Dashboard, show_picture
from workbench.dashboards.widgets.markup import beside, row
from workbench.plots import theme

_METRICS = ("log_likelihood", "information_gain", "auc", "nss")
_FIRST_VARIANTS = ("baseline", "paper, tuned", "paper, nested", "default")
_CHARTS = {"means": "means", "gains over Before": "gains"}
_ALIGNED = ", aligned"  # ends the label of a variant on aligned positions
_ROW_HEIGHT = 16  # screen pixels, at least, for each variant in the chart of means
_NARROW = {"style": {"description_width": "60px"}, "layout": {"width": "205px"}}
# The names in the exported table of what `compare` returns.
_GAIN_COLUMNS = {
    "over": "gain_over",
    "difference": "gain",
    "low": "gain_low",
    "high": "gain_high",
    "p_value": "gain_p_value",
    "interval": "gain_interval",
}


def ioc(*studies: xr.Dataset) -> Dashboard:
    """Compare estimators of inter-observer consistency, and see the images behind a gain.

    "Also aligned" adds each variant after `align_observers`, as a ceiling for corrected data.

    Parameters
    ----------
    studies
        Any number of studies, offered beside the catalogue's datasets. Without one, it starts on
        the demo.

    Returns
    -------
    A widget, as from `loso`. It fills in when its ``worker`` thread has finished the fits.

    Examples
    --------
    >>> board = wb.dashboards.ioc(wb.simulate_study(4, 5, size=(160, 120)))
    >>> board.worker.join()
    >>> board.table()["variant"].unique().tolist()
    ['baseline', 'paper, tuned', 'paper, nested', 'default']
    """
    return IocDashboard(studies)


class IocDashboard(Dashboard):
    """Means with intervals, each image's gain, and one image before and after."""

    def __init__(self, studies: tuple[xr.Dataset, ...]) -> None:
        super().__init__("ioc")
        self.studies = _by_name(studies)  # gains the catalogue's datasets as they are loaded
        self._given = list(self.studies)
        self.scores: dict[str, xr.Dataset] = {}
        self.image: str | None = None
        self._aligned: dict[str, xr.Dataset] = {}  # each study's, once it was asked for
        self._variants: tuple[str, ...] = ()  # those that were scored

        offered = [*self._given, *(name for name in DATASETS if name not in self._given)]
        pick = partial(widgets.SelectMultiple, rows=6, tooltip="Ctrl-click for several", **_NARROW)
        self.datasets = pick(description="Datasets", options=offered, value=self._given or ["demo"])
        self.variants = pick(
            description="Variants", options=list(wb.VARIANTS), value=_FIRST_VARIANTS
        )
        self.align = widgets.Checkbox(
            description="Also aligned", tooltip="Add ceilings for corrected data", **_NARROW
        )
        self.run_button = self.button("Compare", self._start)
        self.run_button.button_style = "primary"
        self.run_button.layout.width = "205px"
        self.metric = widgets.Dropdown(description="Metric", options=_METRICS, **_NARROW)
        self.chart = widgets.Dropdown(description="Chart", options=_CHARTS, **_NARROW)
        self.shown = widgets.Dropdown(description="Show", **_NARROW)
        self.before = widgets.Dropdown(description="Before", **_NARROW)
        self.after = widgets.Dropdown(description="After", **_NARROW)
        self.means = Canvas()
        self.gains = self.new_canvas(on_tap=self._tap)
        self.pictures = Canvas(), Canvas()

        self.watch([self.metric, self.chart, self.before], self._draw)
        self.watch([self.align], self._start)
        self.watch([self.shown], self._say_what_is_shown)
        self.watch([self.shown, self.after], self._draw_gains)
        comparing = [self.datasets, self.variants, self.align, self.run_button]
        viewing = [self.metric, self.chart, self.shown, self.before, self.after]
        views = [row(self.means, self.gains), row(*self.pictures)]
        self.arrange(beside([*comparing, *viewing], views))
        self.guard(self._start)()

    def _start(self) -> None:
        with_aligned = self.align.value
        self.align.value = self._has_aligned()  # as on show, until the new scores are there
        names = self.datasets.value
        variants = self.variants.value
        if not names or not variants:
            raise ValueError("Choose at least one dataset and one variant.")

        def work() -> dict[str, xr.Dataset]:
            for name in names:
                if name not in self.studies:
                    self.studies[name] = wb.load_dataset(name)
            return {name: self._score(name, variants, with_aligned) for name in names}

        def show(scores: dict[str, xr.Dataset]) -> None:
            self.scores = scores
            self.shown.options = names
            self.shown.value = names[0]
            self._variants = variants
            self.align.value = with_aligned
            labels = scores[names[0]]["variant"].values.tolist()
            self.before.options = labels
            self.before.value = variants[-1] if with_aligned else variants[0]
            self.after.options = labels
            self.after.value = labels[-1]
            self._say_what_is_shown()
            self._draw()

        self.in_background(work, show)

    def _has_aligned(self) -> bool:
        return len(self.before.options) > len(self._variants)

    def _score(self, name: str, variants: tuple[str, ...], with_aligned: bool) -> xr.Dataset:
        """A dataset's scores. `with_aligned`, each variant is followed by the same on aligned data."""
        score = partial(wb.ioc_variants, variants=variants, metrics=_METRICS)
        study = self.studies[name]
        if not with_aligned:
            return score(study).compute()
        if study.attrs.get("aligned"):
            raise ValueError(f"{name} is aligned already. Pass the recorded study to compare both.")
        if name not in self._aligned:
            self._aligned[name] = wb.align_observers(study)
        corrected = score(self._aligned[name])
        corrected["variant"] = [variant + _ALIGNED for variant in variants]
        joined = xr.concat(
            [score(study), corrected], "variant", coords="different", compat="equals"
        )
        in_pairs = [variant + ending for variant in variants for ending in ("", _ALIGNED)]
        return joined.sel(variant=in_pairs).compute()

    def _means(self) -> xr.Dataset:
        return self._of_each_dataset(wb.summarize)

    def _paired_gains(self) -> xr.Dataset:
        if len(self.before.options) < 2:
            raise ValueError("Gains need two variants. Choose another, and press Compare.")
        return self._of_each_dataset(partial(wb.compare, baseline=self.before.value))

    def _of_each_dataset(self, statistics: Callable[[xr.Dataset], xr.Dataset]) -> xr.Dataset:
        if not self.scores:
            raise ValueError("There are no scores yet.")
        parts = [statistics(scores) for scores in self.scores.values()]
        labels = [theme.titled(self.studies[name], name) for name in self.scores]
        datasets = pd.Index(labels, name="dataset", dtype=object)
        joined = xr.concat(parts, datasets, data_vars="all", coords="different", compat="equals")
        if len({part.attrs.get("aligned") for part in parts}) > 1:
            joined.attrs["aligned"] = "partly"
        return joined.assign_attrs(simulated=all(part.attrs.get("simulated") for part in parts))

    def _draw(self) -> None:
        if self.scores:
            shown = self._means() if self.chart.value == "means" else self._paired_gains()
            height = max(150, _ROW_HEIGHT * shown.sizes["variant"])
            self.means.show(wb.plots.intervals(shown, self.metric.value, size=(225, height)))
            self._draw_gains()

    def _image_scores(self, variant: str) -> pd.Series:
        """Each image's score under a variant, for the dataset and metric on show."""
        return self.scores[self.shown.value][self.metric.value].sel(variant=variant).to_series()

    def _gain_table(self) -> pd.DataFrame:
        """Where each scored image lies in the chart of gains."""
        before = self._image_scores(self.before.value)
        after = self._image_scores(self.after.value)
        return pd.DataFrame({"before": before, "gain": after - before}).dropna()

    def _tap(self, x: float, y: float) -> None:
        points = self._gain_table()
        spans = (points.max() - points.min()).replace(0, 1)  # so that both axes count alike
        offsets = (points - [x, y]) / spans
        nearest = (offsets**2).sum(axis="columns").idxmin()
        self._draw_gains(nearest)

    def _draw_gains(self, image: str | None = None) -> None:
        """Draw each image's gain, and this image (by default the most improved) twice."""
        points = self._gain_table()
        if points.empty:
            raise ValueError("No image has two observers, so none can be scored.")
        self.image = image or points["gain"].idxmax()
        variants = self.before.value, self.after.value
        scores = self.scores[self.shown.value]
        chart = wb.plots.per_image_gain(
            scores, *variants, self.metric.value, highlight=self.image, size=(270, 150)
        )
        self.gains.show(chart)
        for canvas, variant in zip(self.pictures, variants, strict=True):
            self._draw_picture(canvas, variant)

    def _say_what_is_shown(self) -> None:
        text = "Tap a point to see that image before and after."
        if self._has_aligned():
            text = f"{aligning_note(self._aligned[self.shown.value])} {text}"
        self.say(text)

    def _draw_picture(self, canvas: Canvas, variant: str) -> None:
        studies = self._aligned if variant.endswith(_ALIGNED) else self.studies
        fit = wb.fit_variant(studies[self.shown.value], variant.removesuffix(_ALIGNED))
        fit = fit.sel(image=[self.image])
        title = f"{self.image}\n{variant}: {self._image_scores(variant)[self.image]:.2f}"
        draw = partial(
            wb.plots.density, densities=wb.densities(fit), title=title, width=300, axes=False
        )
        show_picture(self, canvas, draw, fit)

    def figure(self) -> Any:
        canvases = self.means, self.gains, *self.pictures
        return theme.side_by_side([canvas.figure for canvas in canvases], 2)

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
        name = self.shown.value
        metric = self.metric.value
        statistics = "wb.summarize(scores)"
        if self.chart.value == "gains":
            statistics = f"wb.compare(scores, {self.before.value!r})"
        return [
            f"# `study` is {name}" if name in self._given else f"study = wb.load_dataset({name!r})",
            *self._scoring_code(),
            f"means = wb.plots.intervals({statistics}, {metric!r})",
            f"gains = wb.plots.per_image_gain(scores, {self.before.value!r}, "
            f"{self.after.value!r}, {metric!r}, highlight={self.image!r})",
            "means + gains",
        ]

    def _scoring_code(self) -> list[str]:
        arguments = f"{list(self._variants)}, metrics=[{self.metric.value!r}]"
        if not self._has_aligned():
            return [f"scores = wb.ioc_variants(study, {arguments})"]
        return [
            "import xarray as xr",
            f"recorded = wb.ioc_variants(study, {arguments})",
            f"corrected = wb.ioc_variants(wb.align_observers(study), {arguments})",
            f"corrected['variant'] = [name + {_ALIGNED!r} for name in recorded.variant.values]",
            "scores = xr.concat([recorded, corrected], 'variant', coords='different', compat='equals')",
            f"scores = scores.sel(variant={list(self.before.options)})",
        ]


def _by_name(studies: tuple[xr.Dataset, ...]) -> dict[str, xr.Dataset]:
    """The studies by their datasets' names, numbered where a name is taken."""
    named = {}
    for number, study in enumerate(studies, start=1):
        name = study.attrs.get("dataset", "study")
        if name in named:
            name = f"{name} {number}"
        named[name] = study
    return named
