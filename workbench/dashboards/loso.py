"""The LOSO dashboard: see how bandwidths and weights change a density and its held-out score."""

from functools import partial
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench import schema
from workbench.dashboards.common.canvas import Canvas
from workbench.dashboards.common.dashboard import Dashboard, show_picture
from workbench.dashboards.common.image_picker import ImagePicker
from workbench.dashboards.common.layout import CONTROL, html_table, row
from workbench.dashboards.common.study_picker import StudyPicker
from workbench.density.center_bias import center_bias
from workbench.density.fitted import pooled_or_fold
from workbench.density.options import KERNELS, POOLINGS, VALIDATIONS
from workbench.plots import layers
from workbench.plots.fixations import fixation_layers
from workbench.plots.over_stimulus import over_stimulus


def loso(study: xr.Dataset | None = None) -> Dashboard:
    """Explore leave-one-subject-out densities on a study, or on data chosen in the dashboard."""
    return LosoDashboard(study)


def _slider(name: str, tooltip: str, low: float, high: float, start: float, digits: str) -> Any:
    limits = {"min": np.log10(low), "max": np.log10(high), "step": 0.01}
    return widgets.FloatLogSlider(
        start, description=name, tooltip=tooltip, readout_format=digits, **limits, **CONTROL
    )


class LosoDashboard(Dashboard):
    """One image at a time, under the parameters that the sliders pin."""

    def __init__(self, study: xr.Dataset | None) -> None:
        super().__init__("loso")
        self.fit: xr.Dataset | None = None
        self.data = StudyPicker(self, study, self._open)
        self.image = ImagePicker(self, self._choose_image)
        self.subject = widgets.Dropdown(description="Held out", **CONTROL)
        self.kernel = widgets.Dropdown(description="Kernel", options=KERNELS, **CONTROL)
        self.sliders = {
            "bandwidth": _slider("Bandwidth (px)", "A typical kernel's width", 1, 800, 24, ".1f"),
            "pilot_bandwidth": _slider("Pilot (px)", "How far crowding reaches", 1, 800, 24, ".1f"),
            "uniform": _slider("Uniform", "Weight of the uniform density", 1e-4, 1, 0.01, ".4f"),
            "center_bias": _slider(
                "Centre bias", "Weight of the centre bias", 1e-4, 1, 0.05, ".4f"
            ),
        }
        self.pooling = widgets.Dropdown(description="Parameters", options=POOLINGS[:3], **CONTROL)
        self.validation = widgets.Dropdown(description="Validation", options=VALIDATIONS, **CONTROL)
        self.fit_button = self.button("Fit", self._start_fit, "Fit every image of the study")
        self.fit_button.button_style, self.fit_button.layout.width = "primary", "325px"
        self.scores, self.canvas = widgets.HTML(layout={"margin": "6px 0 0 8px"}), Canvas()

        self.watch(self.sliders.values(), self._redraw)
        self.watch([self.kernel], self._change_kernel)
        self.watch([self.subject], self._choose_subject)
        controls = [self.data.choice, self.image, self.subject, self.kernel, *self.sliders.values()]
        panel = widgets.VBox(
            [*controls, self.pooling, self.validation, self.fit_button, self.scores]
        )
        self.arrange(self.data, row(panel, self.canvas))
        self.guard(self.data.choose)()

    def _open(self, study: xr.Dataset) -> None:
        self.study, self.fit, self._center_bias = study, None, center_bias(study)
        self.image.offer(study.indexes["image"])
        degree = float(np.median(schema.px_per_degree(study)))
        for name in ("bandwidth", "pilot_bandwidth"):
            self.sliders[name].max = np.log10(schema.image_sizes(study).max())
            self.sliders[name].value = 10 ** round(np.log10(degree), 2)
        self._choose_image()

    def _choose_image(self) -> None:
        self._one = self.study.sel(image=[self.image.value]).compute()
        present = pd.unique(self._one["subject"].values[self._one["x"].notnull().values])
        before = self.subject.value
        self.subject.options = [("nobody", None), *((name, name) for name in present)]
        self.subject.value = before if before in list(present) else None
        self._choose_subject()

    def _choose_subject(self) -> None:
        if self.fit is not None:
            self._move_sliders_to_fit(self.fit.sel(image=self.image.value))
        drawn = self._evaluate() + fixation_layers(self._one, self.subject.value)
        without = f", density without {self.subject.value}" * (self.subject.value is not None)
        draw = partial(over_stimulus, drawn=drawn, width=520, title=self.image.value + without)
        show_picture(self, self.canvas, draw, self._one)

    def _move_sliders_to_fit(self, fitted: xr.Dataset) -> None:
        prefix, fitted = ("", fitted)
        if self.subject.value is not None:
            prefix, fitted = "fold_", fitted.sel(fold=self.subject.value)
        for name, slider in self.sliders.items():
            is_weight = name in fitted.indexes["component"]
            value = (
                fitted[f"{prefix}weight"].sel(component=name)
                if is_weight
                else fitted[prefix + name]
            )
            if np.isfinite(number := float(value)):
                slider.value = 10 ** round(np.log10(number), 2)  # or the browser would round it

    def _change_kernel(self) -> None:
        self.sliders["pilot_bandwidth"].disabled = self.kernel.value == "fixed"
        self._redraw()

    def _redraw(self) -> None:
        self.canvas.update(dict(enumerate(self._evaluate(), start=1)))

    def _hold(self) -> dict[str, float]:
        hold = {name: s.value for name, s in self.sliders.items() if not s.disabled}
        for name in hold.keys() & {"bandwidth", "pilot_bandwidth"}:
            hold[name] = min(hold[name], float(schema.image_sizes(self._one).max()))
        excess = max(1, (hold["uniform"] + hold["center_bias"]) / 0.999)
        hold |= {name: hold[name] / excess for name in ("uniform", "center_bias")}
        return {name: float(f"{value:.4g}") for name, value in hold.items()}

    def _evaluate(self) -> list[Any]:
        """Score the sliders' values, and return the density's layers."""
        self.pinned = wb.fit(
            self._one, kernel=self.kernel.value, hold=self._hold(), center_bias=self._center_bias
        )
        self._show_scores()
        return layers.density_layers(pooled_or_fold(self.pinned, self.subject.value), "doublings")

    def _show_scores(self) -> None:
        fits = {"sliders": self.pinned}
        if self.fit is not None:
            fits["fitted"] = self.fit.sel(image=[self.image.value])
        scores = np.concatenate([fit["fixation_log_likelihood"].values for fit in fits.values()])
        groups = {"all subjects": self._one["x"].notnull().values[0]}
        if self.subject.value is not None:
            groups[f"subject {self.subject.value}"] = (
                self._one["subject"].values[0] == self.subject.value
            )
        rows = [
            [name, *scores[:, own].mean(axis=1).tolist()]
            for name, own in groups.items()
            if own.any()
        ]
        reason = self.pinned["reason"].values[0]
        self.scores.value = html_table(
            ["Held-out bits/fixation", *fits], [[f"No score: {reason}"]] if reason else rows
        )

    def _start_fit(self) -> None:
        study = self.study
        settings = {
            "kernel": self.kernel.value,
            "parameters": self.pooling.value,
            "validation": self.validation.value,
        }

        def show(fit: xr.Dataset) -> None:
            if study is self.study:
                self.fit = fit
                self.say(wb.headline(fit))
                self._choose_subject()

        self.in_background(lambda: wb.fit(study, **settings).compute(), show)

    def figure(self) -> Any:
        return self.canvas.figure

    def table(self) -> pd.DataFrame:
        return wb.to_table(self.pinned if self.fit is None else self.fit)

    def code(self) -> list[str]:
        asked = self.fit.attrs if self.fit is not None else {}
        settings = "".join(
            f", {k}={asked[k]!r}" for k in ("kernel", "parameters", "validation") if asked
        )
        subject = self.subject.value
        return [
            self.data.code,
            f"fit = wb.fit(study{settings})",
            f"hold = {self._hold()}",
            f"pinned = wb.fit(study, kernel={self.kernel.value!r}, hold=hold)",
            "density = wb.densities(pinned"
            + (")" if subject is None else f", 'folds').sel(fold={subject!r})"),
            f"wb.plots.density(study, density, {self.image.value!r}, highlight={subject!r})",
        ]
