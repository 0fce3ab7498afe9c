"""The Posner dashboard: the verdict, with the exclusions, slopes and power behind it."""

from functools import partial
from typing import Any, NamedTuple

import ipywidgets as widgets
import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.pages.image_picker import ImagePicker
from workbench.dashboards.pages.posner_exclusions import Exclusions
from workbench.dashboards.widgets.canvas import Canvas
from workbench.dashboards.widgets.dashboard import Dashboard, show_picture
from workbench.dashboards.widgets.markup import CONTROL, beside, html_table, note, row
from workbench.plots import theme

_GRID = (3, 3)  # for trials that name none
_HEADLINE = "font-size: 1.15em; font-weight: 600; line-height: 1.35; margin-bottom: 4px"
_ROW_HEIGHT = 32  # pixels for a model's name and verdict
_FEWEST_PLOTTED = 40  # observers, at the end of the power curve
_LARGEST_EFFECT = 20  # ms per SD


def posner(study: xr.Dataset, trials: xr.Dataset, maps: xr.DataArray) -> Dashboard:
    """Read a Posner experiment's verdict, and see what leaving out trials and people does to it.

    Participants who err on over half their catch trials, anticipate over a fifth of the probes or
    lose over half their trials are left out, until a tick is removed. The power is for further
    observers who get trials like these.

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
    scores = wb.posner.cell_scores(maps, trials.attrs.get("grid", _GRID))
    return PosnerDashboard(study, trials, scores)


class PosnerDashboard(Dashboard):
    """The analysis, redone whenever the exclusions change."""

    def __init__(self, study: xr.Dataset, trials: xr.Dataset, scores: xr.DataArray) -> None:
        super().__init__("posner")
        self._study = study
        self._trials = trials
        self._scores = scores
        self._analysis: _Analysis | None = None
        self._has_power = False  # whether the power on show is for the current settings

        self.image = ImagePicker(self, self._draw_image)
        models = scores["model"].values.tolist()
        methods = scores["method"].values.tolist()
        self.model = widgets.Dropdown(description="Model", options=models, **CONTROL)
        self.method = widgets.Dropdown(description="Method", options=methods, **CONTROL)
        self.effect = widgets.IntSlider(
            value=6,
            min=1,
            max=_LARGEST_EFFECT,
            description="Effect (ms/SD)",
            tooltip="For the power curve",
            **CONTROL,
        )
        self.exclusions = Exclusions(self, trials, self._analyse)
        self.range = self.exclusions.range
        self.conclusion = widgets.HTML(layout={"max_width": "1000px"})
        self.ranking = widgets.HTML(layout={"margin": "0 0 6px 8px"})
        self.answer = widgets.HTML()
        self.picture = Canvas()
        self.times = Canvas()
        self.slopes = Canvas()
        self.power = Canvas()

        self.watch([self.model, self.method], self._draw)
        self.watch([self.effect], self._request_power)
        choices = [self.image, self.model, self.method, self.effect]
        views = [row(self.picture, self.times), row(self.slopes, self.power), self.answer]
        self.arrange(self.conclusion, beside([self.ranking, self.exclusions, *choices], views))
        # Last, since a long table would push the status line off a laptop's screen.
        self.children = [*self.children, self.exclusions.participants]
        self.guard(self._start)()

    @property
    def result(self) -> xr.Dataset:
        """What `posner.validate` gives for the trials that are kept."""
        return self._current().result

    def _current(self) -> "_Analysis":
        if self._analysis is None:
            raise ValueError("There is no result with these settings. Keep more trials.")
        return self._analysis

    def _start(self) -> None:
        self.image.offer(self._scores["image"].values.tolist())
        self._analyse()

    def _analyse(self) -> None:
        try:
            kept = self.exclusions.apply()
            self._analysis = _Analysis(kept, wb.posner.validate(kept, self._scores))
        except ValueError as error:
            self._show_no_result(str(error))
            return
        self.conclusion.value = _headline(self.result.attrs["conclusion"])
        self.ranking.value = _ranking(self.result)
        self._draw()

    def _show_no_result(self, reason: str) -> None:
        """Take the last result away, since it is not of these settings."""
        self._analysis = None
        self.conclusion.value = _headline(f"There is no verdict. {reason}")
        self.ranking.value = self.answer.value = ""
        self.say("")
        for canvas in (self.times, self.slopes, self.power):
            canvas.layout.display = "none"
        self._draw_image()

    def _draw(self) -> None:
        if self._analysis is None:
            self._draw_image()
            return
        kept, result = self._analysis
        model = self.model.value
        method = self.method.value
        self.times.show(wb.plots.reaction_times(kept, self._scores, model, method, size=(190, 150)))
        height = max(170, _ROW_HEIGHT * result.sizes["model"])
        self.slopes.show(wb.plots.slopes(result, method, size=(170, height)))
        self.times.layout.display = self.slopes.layout.display = None
        self._draw_image()
        self._request_power()

    def _draw_image(self) -> None:
        if self._analysis is not None:
            self.say(_caption(*self._analysis))
        chosen = {"model": self.model.value, "method": self.method.value, "image": self.image.value}
        draw = partial(wb.plots.cells, scores=self._scores, width=250, **chosen)
        show_picture(self, self.picture, draw, self._study)

    def _request_power(self) -> None:
        """For more observers like these, if the chosen model and method were the true ones."""
        self._has_power = False
        if self._analysis is None:
            return
        kept, result = self._analysis
        maps = self._scores.sel(model=self.model.value)
        options = self._power_options()

        def work() -> xr.Dataset | str:
            try:
                return wb.posner.power(pilot=kept, maps=maps, **options)
            except ValueError as error:  # which leaves the verdict as valid as it was
                return f"No power curve. {error}"

        self.in_background(work, partial(self._show_power, result))

    def _power_options(self) -> dict[str, Any]:
        most = max(_FEWEST_PLOTTED, 2 * self.result.attrs["n_subjects"])
        return {
            "effects": self.effect.value,
            "subjects": np.linspace(3, most, 10).round().astype(int).tolist(),
            "method": self.method.value,
            "tests": max(int(self.result["p_value"].count()), 1),
        }

    def _show_power(self, of_result: xr.Dataset, power: xr.Dataset | str) -> None:
        if self._analysis is None or of_result is not self.result:
            return
        if isinstance(power, str):
            self.answer.value = note(power)
        else:
            self.power.show(wb.plots.power(power, power["effect"].item(), size=(150, 170)))
            self.answer.value = note(f"{self.model.value}: {power['answer'].item()}")
            self._has_power = True
        self.power.layout.display = None if self._has_power else "none"
        self._draw_image()  # whose messages the progress has overwritten

    def figure(self) -> Any:
        self._current()  # or else the hidden charts would be exported
        canvases = [self.picture, self.times, self.slopes]
        if self._has_power:
            canvases.append(self.power)
        return theme.side_by_side([canvas.figure for canvas in canvases], 2)

    def table(self) -> pd.DataFrame:
        return wb.to_table(self.result)

    def code(self) -> list[str]:
        model = self.model.value
        method = self.method.value
        lines = [
            "# `trials` and `maps` are the notebook's",
            *self.exclusions.code(),
            "result = wb.posner.validate(kept, maps)",
            "print(result.conclusion)",
        ]
        if self._has_power:
            options = ", ".join(f"{key}={value!r}" for key, value in self._power_options().items())
            grid = tuple(self._trials.attrs.get("grid", _GRID))
            lines.append(f"own = wb.posner.cell_scores(maps, {grid}).sel(model={model!r})")
            lines.append(f"power = wb.posner.power(pilot=kept, maps=own, {options})")
        return [
            *lines,
            f"times = wb.plots.reaction_times(kept, maps, {model!r}, {method!r})",
            f"times + wb.plots.slopes(result, {method!r})",
        ]


class _Analysis(NamedTuple):
    kept: xr.Dataset
    result: xr.Dataset


def _headline(sentence: str) -> str:
    return f'<div style="{_HEADLINE}">{note(sentence, "gaze-verdict")}</div>'


def _ranking(result: xr.Dataset) -> str:
    """The models in the order of their verdicts, as an HTML table."""
    table = result[["rank", "variance_explained", "verdict"]].to_dataframe().sort_values("rank")
    has_test = result["p_value"].notnull().any(["method", "soa"]).to_series()
    rows = [
        (name, f"{model['variance_explained']:.2%}", model["verdict"])
        if has_test[name]
        else (name, "–", "no test")
        for name, model in table.iterrows()
    ]
    return html_table(["Model", "RT variance", "Verdict"], rows)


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
