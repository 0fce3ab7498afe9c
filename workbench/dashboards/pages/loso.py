"""The LOSO dashboard: see how bandwidths and weights change a density and its held-out score."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.pages.aligning import aligning_note
from workbench.dashboards.pages.image_picker import ImagePicker
from workbench.dashboards.pages.study_picker import StudyPicker
from workbench.dashboards.widgets.canvas import Canvas
from workbench.dashboards.widgets.dashboard import Dashboard, show_picture
from workbench.dashboards.widgets.markup import CONTROL, html_table, row
from workbench.plots import theme

_KERNELS = ("adaptive", "fixed")
_POOLINGS = ("hierarchical", "per_image", "global")
_VALIDATIONS = ("nested", "loso", "lofo")
_BANDWIDTHS = ("bandwidth", "pilot_bandwidth")
_WEIGHTS = ("uniform", "center_bias")
_MOST_BACKGROUND = 0.999  # the sum of those weights; the rest is the KDE's


@dataclass
class _Positions:
    """The open study as it came, or aligned."""

    study: xr.Dataset
    center_bias: xr.DataArray
    fit: xr.Dataset | None = None  # of the whole study, once Fit has been pressed


def loso(study: xr.Dataset | None = None) -> Dashboard:
    """Explore leave-one-subject-out densities, with a slider for each bandwidth and weight.

    "Align observers" shows the same after `align_observers`, beside the recorded scores.

    Parameters
    ----------
    study
        The study to start with; by default the demo. The dashboard also opens the catalogue's
        datasets and your own table.

    Returns
    -------
    A widget, which a notebook shows when it ends a cell. Its ``figure()``, ``table()`` and
    ``code()`` give what its buttons export.

    Examples
    --------
    >>> board = wb.dashboards.loso(wb.simulate_study(3, 5, size=(160, 120)))
    >>> board.sliders["bandwidth"].value = 12
    >>> board.table()["bandwidth"].round().tolist()
    [12.0]
    """
    return LosoDashboard(study)


class LosoDashboard(Dashboard):
    """One image at a time, under the parameters that the sliders pin."""

    def __init__(self, study: xr.Dataset | None) -> None:
        super().__init__("loso")
        self._positions: dict[str, _Positions] = {}  # "recorded" and, once asked for, "aligned"
        self._settings: dict[str, str] = {}  # of the fits, once Fit has been pressed
        self.data = StudyPicker(self, study, self._open)
        self.image = ImagePicker(self, self._choose_image)
        self.subject = widgets.Dropdown(description="Held out", **CONTROL)
        self.align = widgets.Checkbox(
            description="Align observers", tooltip="Remove their calibration errors", **CONTROL
        )
        self.kernel = widgets.Dropdown(description="Kernel", options=_KERNELS, **CONTROL)
        self.sliders = {
            "bandwidth": _bandwidth_slider("Bandwidth (px)", "A typical kernel's width"),
            "pilot_bandwidth": _bandwidth_slider("Pilot (px)", "How far crowding reaches"),
            "uniform": _weight_slider("Uniform", "Weight of the uniform density", 0.01),
            "center_bias": _weight_slider("Centre bias", "Weight of the centre bias", 0.05),
        }
        self.pooling = widgets.Dropdown(description="Parameters", options=_POOLINGS, **CONTROL)
        self.validation = widgets.Dropdown(
            description="Validation", options=_VALIDATIONS, **CONTROL
        )
        self.fit_button = self.button("Fit", self._start_fit, "Fit every image of the study")
        self.fit_button.button_style = "primary"
        self.fit_button.layout.width = "325px"
        self.scores = widgets.HTML(layout={"margin": "6px 0 0 8px"})
        self.canvas = Canvas()

        self.watch(self.sliders.values(), self._redraw_density)
        self.watch([self.kernel], self._change_kernel)
        self.watch([self.subject], self._choose_subject)
        self.watch([self.align], self._switch_positions)
        choosing = [self.data.choice, self.image, self.subject, self.align]
        pinning = [self.kernel, *self.sliders.values()]
        fitting = [self.pooling, self.validation, self.fit_button]
        panel = widgets.VBox([*choosing, *pinning, *fitting, self.scores])
        self.arrange(self.data, row(panel, self.canvas))
        self.guard(self.data.choose)()

    @property
    def study(self) -> xr.Dataset:
        """The study on the picture."""
        return self._positions[self._compared()[-1]].study

    @property
    def fit(self) -> xr.Dataset | None:
        """Its fit, once Fit has been pressed."""
        return self._positions[self._compared()[-1]].fit

    def _compared(self) -> list[str]:
        """The names of the positions whose scores are shown. The last are on the picture."""
        return list(self._positions) if self.align.value else ["recorded"]

    def _open(self, study: xr.Dataset) -> None:
        is_aligned = bool(study.attrs.get("aligned"))
        name = "aligned" if is_aligned else "recorded"
        self._positions = {name: _Positions(study, wb.center_bias(study))}
        self._settings = {}
        self.align.value = is_aligned
        self.align.disabled = is_aligned
        self.image.offer(study.indexes["image"])
        for name in _BANDWIDTHS:
            self.sliders[name].max = np.log10(_longer_sides(study).max())
            _move(self.sliders[name], theme.one_degree(study))
        self._choose_image()

    def _switch_positions(self) -> None:
        if not self.align.value:
            self._show_positions()
            return
        self.align.value = False  # until it is done, so that an error or Stop leaves it off
        positions = self._positions
        settings = self._settings

        def work() -> _Positions:
            aligned = positions.get("aligned")
            if aligned is None:
                study = wb.align_observers(positions["recorded"].study)
                aligned = _Positions(study, wb.center_bias(study))
            if settings and aligned.fit is None:
                aligned.fit = _whole_fit(aligned.study, settings)
            return aligned

        def show(aligned: _Positions) -> None:
            if positions is self._positions:  # and no other study was opened meanwhile
                positions["aligned"] = aligned
                self.align.value = True
                self._show_positions()

        self.in_background(work, show)

    def _show_positions(self) -> None:
        fits = [self._positions[name].fit for name in self._compared()]
        sentences = [wb.report(fit, brief=True) for fit in fits if fit is not None]
        if self._has_shifts():
            sentences.append(aligning_note(self.study))
        self.say(" ".join(sentences))
        self._choose_image()

    def _choose_image(self) -> None:
        self._of_image = {
            name: self._positions[name].study.sel(image=[self.image.value]).compute()
            for name in self._compared()
        }
        self._one = self._of_image[self._compared()[-1]]
        self._longer_side = float(_longer_sides(self._one)[0])
        present = wb.to_table(self._one, per="fixation")["subject"].unique().tolist()
        if len(present) == 1:  # without them, no density would be left
            present = []
        previous = self.subject.value
        self.subject.options = [("nobody", None), *((name, name) for name in present)]
        self.subject.value = previous if previous in present else None
        self._choose_subject()

    def _choose_subject(self) -> None:
        subject = self.subject.value
        if self.fit is not None:
            self._move_sliders_to_fit(self.fit.sel(image=self.image.value))
        self._fit_sliders()
        title = self.image.value
        if subject is not None:
            title += f", density without {subject}"
        draw = partial(
            wb.plots.density,
            densities=self._density(),
            highlight=subject,
            shifts=self._has_shifts(),
            title=title,
            width=520,
        )
        show_picture(self, self.canvas, draw, self._one)

    def _has_shifts(self) -> bool:
        return self.align.value and "shift_x" in self.study

    def _move_sliders_to_fit(self, fitted: xr.Dataset) -> None:
        prefix = ""
        if self.subject.value is not None:
            prefix = "fold_"
            fitted = fitted.sel(fold=self.subject.value)
        for name in _BANDWIDTHS:
            _move(self.sliders[name], float(fitted[prefix + name]))
        for name in _WEIGHTS:
            _move(self.sliders[name], float(fitted[prefix + "weight"].sel(component=name)))

    def _change_kernel(self) -> None:
        self.sliders["pilot_bandwidth"].disabled = self.kernel.value == "fixed"
        self._redraw_density()

    def _redraw_density(self) -> None:
        """Runs at every step of a slider, so it leaves the picture and the fixations alone."""
        self._fit_sliders()
        self.canvas.update(wb.plots.density(None, self._density().values[0]))

    def _hold(self) -> dict[str, float]:
        """The sliders' values, brought within what `fit` accepts and rounded for `code`."""
        hold = {}
        for name in _BANDWIDTHS:
            if not self.sliders[name].disabled:
                hold[name] = min(self.sliders[name].value, self._longer_side)
        background = sum(self.sliders[name].value for name in _WEIGHTS)
        excess = max(1, background / _MOST_BACKGROUND)
        for name in _WEIGHTS:
            hold[name] = self.sliders[name].value / excess
        return {name: float(f"{value:.4g}") for name, value in hold.items()}

    def _fit_sliders(self) -> None:
        """Fit this image with every parameter pinned to its slider, and show the score."""
        pin = partial(wb.fit, kernel=self.kernel.value, hold=self._hold())
        self._pinned = {
            name: pin(one, center_bias=self._positions[name].center_bias)
            for name, one in self._of_image.items()
        }
        self.pinned = self._pinned[self._compared()[-1]]
        self._show_scores()

    def _density(self) -> xr.DataArray:
        # One picture is drawn faster here than by threads or a cluster.
        return wb.densities(self.pinned, without=self.subject.value).compute(
            scheduler="synchronous"
        )

    def _show_scores(self) -> None:
        heading = "Held-out bits/fixation"
        reason = self.pinned["reason"].values[0]
        if reason:
            self.scores.value = html_table([heading], [[f"No score: {reason}"]])
            return

        is_fixation = ~np.isnan(self.pinned["x"].values[0])
        groups = {"all subjects": is_fixation}
        if self.subject.value is not None:
            is_held_out = self.pinned["subject"].values[0] == self.subject.value
            groups[f"subject {self.subject.value}"] = is_fixation & is_held_out
        scores = {name: self._fixation_scores(name) for name in self._compared()}
        rows = []
        for group, members in groups.items():
            for name, columns in scores.items():
                label = f"{group}, {name}" if self.align.value else group
                rows.append([label, *(float(bits[members].mean()) for bits in columns)])
        columns_shown = ["sliders"] if self.fit is None else ["sliders", "fitted"]
        self.scores.value = html_table([heading, *columns_shown], rows)

    def _fixation_scores(self, name: str) -> list[np.ndarray]:
        """This image's scores for those positions: under the sliders, and under their fit if any."""
        fits = [self._pinned[name]]
        if (whole := self._positions[name].fit) is not None:
            fits.append(whole.sel(image=[self.image.value]))
        return [fit["fixation_log_likelihood"].values[0] for fit in fits]

    def _start_fit(self) -> None:
        positions = self._positions
        studies = {name: positions[name].study for name in self._compared()}
        settings = {
            "kernel": self.kernel.value,
            "parameters": self.pooling.value,
            "validation": self.validation.value,
        }

        def work() -> dict[str, xr.Dataset]:
            return {name: _whole_fit(study, settings) for name, study in studies.items()}

        def show(fits: dict[str, xr.Dataset]) -> None:
            if positions is self._positions:  # and no other study was opened meanwhile
                self._settings = settings
                for name, own in positions.items():
                    own.fit = fits.get(name)
                self._show_positions()

        self.in_background(work, show)

    def figure(self) -> Any:
        return self.canvas.figure

    def table(self) -> pd.DataFrame:
        """A row for each image, or two if recorded and aligned positions are compared."""
        tables = []
        for name in self._compared():
            whole = self._positions[name].fit
            tables.append(wb.to_table(self._pinned[name] if whole is None else whole))
        return pd.concat(tables, ignore_index=True).fillna({"aligned": "no"})

    def code(self) -> list[str]:
        settings = "".join(f", {name}={value!r}" for name, value in self._settings.items())
        pinning = f"kernel={self.kernel.value!r}, hold=hold"
        lines = [self.data.code, f"hold = {self._hold()}"]
        shown = "study"
        if len(self._compared()) > 1:
            shown = "aligned"
            lines += [
                f"recorded_fit = wb.fit(study{settings})",
                f"recorded_pinned = wb.fit(study, {pinning})",
                "aligned = wb.align_observers(study)",
            ]
        subject = self.subject.value
        marks = f"highlight={subject!r}" + (", shifts=True" if self._has_shifts() else "")
        return [
            *lines,
            f"fit = wb.fit({shown}{settings})",
            f"pinned = wb.fit({shown}, {pinning})",
            f"density = wb.densities(pinned, without={subject!r})",
            f"wb.plots.density({shown}, density, {self.image.value!r}, {marks})",
        ]


def _whole_fit(study: xr.Dataset, settings: dict[str, Any]) -> xr.Dataset:
    return wb.fit(study, **settings).compute()


def _log_slider(name: str, tooltip: str, **settings: Any) -> widgets.FloatLogSlider:
    """A slider whose `min`, `max` and step are powers of ten."""
    return widgets.FloatLogSlider(
        description=name, tooltip=tooltip, step=0.01, **settings, **CONTROL
    )


def _bandwidth_slider(name: str, tooltip: str) -> widgets.FloatLogSlider:
    return _log_slider(name, tooltip, value=24, min=0, max=np.log10(800), readout_format=".1f")


def _weight_slider(name: str, tooltip: str, start: float) -> widgets.FloatLogSlider:
    return _log_slider(name, tooltip, value=start, min=-4, max=0, readout_format=".4f")


def _move(slider: widgets.FloatLogSlider, value: float) -> None:
    """Move a slider to the step nearest the value, or the browser would. NaN leaves it alone."""
    if np.isfinite(value):
        slider.value = 10 ** round(np.log10(value), 2)


def _longer_sides(study: xr.Dataset) -> np.ndarray:
    return np.maximum(study["width"].values, study["height"].values)
