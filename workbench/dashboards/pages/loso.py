"""The LOSO page: see how bandwidths and weights change a density and its held-out score."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.pages import choices
from workbench.dashboards.pages.pictures import drawable, with_layers
from workbench.dashboards.state import exports
from workbench.dashboards.state.controls import Button, Choice, File, Option, Slider, Tick, plain
from workbench.dashboards.state.state import Page
from workbench.dashboards.state.steps import Step, in_memory
from workbench.dashboards.state.view import View
from workbench.dashboards.state.workspace import Item
from workbench.plots import theme

ALIGNED = ", aligned"  # ends the name of a fit of aligned positions
_FIT_OPTIONS = {
    "kernel": {
        "adaptive": Option("adaptive", "Narrow where fixations crowd, else wide."),
        "fixed": Option("fixed", "One width for every fixation."),
    },
    "parameters": {
        "hierarchical": Option("partly shared", "Each image's own, drawn towards the dataset's."),
        "per_image": Option("each image's own", "Each image is fitted alone."),
        "global": Option("one set for all", "All images share their bandwidths and weights."),
    },
    "validation": {
        "nested": Option("unseen subject", "A subject is left out of the tuning too: honest."),
        "loso": Option("subject seen in tuning", "Left out of the density only, which flatters."),
        "lofo": Option("one fixation left out", "The subject's other fixations stay in."),
    },
}
_SLIDERS = {
    "bandwidth": ("Bandwidth, px", "A typical kernel's width"),
    "pilot_bandwidth": ("Pilot, px", "How far a crowd of fixations narrows the kernels"),
    "uniform": ("Uniform", "The weight of looking anywhere"),
    "center_bias": ("Centre bias", "The weight of looking where people look on other images"),
}
_FIRST_WEIGHTS = {"uniform": 0.01, "center_bias": 0.05}
_LEAST_WEIGHT = 0.0001
_MOST_WEIGHT = 0.99
_MOST_BACKGROUND = 0.999  # the sum of the two weights; the rest is the kernels'


def draw(view: View) -> None:
    """One image under the parameters that the sliders pin, beside the whole study's fit."""
    view.arrange("picture", "scores", rows="1fr auto")
    study = choices.data(view, "study")
    choices.describe_study(view, study)
    image = choices.image(view, choices.images_in(view, study.step), study.name)
    subject = _held_out(view, study, image)
    positions = _positions(view, study)
    shown = list(positions)[-1]
    options = {
        name: view.add(Choice(name, name.capitalize(), words))
        for name, words in _FIT_OPTIONS.items()
    }
    fits = _fits(view, study, positions, options)
    fitted = {name: choices.one_image(view, fit, image) for name, fit in fits.items()}

    longer_side = _longer_side(view.value(choices.one_image(view, study.step, image)))
    degree = view.value(view.step("degree", theme.one_degree, study.step))
    start = {"bandwidth": degree, "pilot_bandwidth": degree, **_FIRST_WEIGHTS}
    start = _usable(start, longer_side, options["kernel"])
    scope: Any = study.name
    defaults = start
    if fits:  # the sliders move to each image's fitted values
        scope = study.name, _fit_name(options), shown, image, subject
        defaults = start | _parameters(view.value(fitted[shown]), subject)
    hold = _sliders(view, _usable(defaults, longer_side, options["kernel"]), longer_side, scope)

    def pin(name: str, hold: dict[str, float]) -> Step:
        one = choices.one_image(view, positions[name], image)
        bias = view.step("center_bias", wb.center_bias, positions[name])
        return view.step(
            "pinned", wb.fit, one, kernel=options["kernel"], hold=hold, center_bias=bias
        )

    pinned = {name: pin(name, hold) for name in positions}
    scores = view.step("table", held_out_scores, pinned, fitted, subject)
    view.offer(scores, **({"fit": fits[shown]} if fits else {}), pinned=pinned[shown])
    one = choices.one_image(view, positions[shown], image)
    _picture(view, one, pin(shown, start), pinned[shown], subject)
    with view.panel("scores") as panel:
        panel.content = _for_screen(view.value(scores))


def _held_out(view: View, study: Item, image: str) -> str | None:
    one = choices.one_image(view, study.step, image)
    subjects = view.value(view.step("subjects", _subjects_to_hold_out, one))
    options = {"": Option("nobody")} | plain(subjects)
    tooltip = "Draw the density without this subject, whose fixations turn orange"
    return view.add(Choice("held_out", "Held out", options, scope=study.name, help=tooltip)) or None


def _subjects_to_hold_out(one: xr.Dataset) -> list[str]:
    present = wb.to_table(one, per="fixation")["subject"].unique().tolist()
    return present if len(present) > 1 else []  # without the only one, no density would be left


def _positions(view: View, study: Item) -> dict[str, Step]:
    """The studies whose scores are shown. The last is on the picture."""
    if view.value(study.step).attrs.get("aligned"):
        view.remark("came_aligned", "These observers have been aligned.")
        return {"aligned": study.step}
    positions = {"recorded": study.step}
    tooltip = "Remove each observer's calibration error, and compare"
    if view.add(Tick("align", "Align observers", value=False, scope=study.name, help=tooltip)):
        positions["aligned"] = choices.aligned(view, study)
    return positions


def _fit_name(options: dict[str, str]) -> str:
    return ", ".join(_FIT_OPTIONS[name][value].words for name, value in options.items())


def _fits(
    view: View, study: Item, positions: dict[str, Step], options: dict[str, Any]
) -> dict[str, Step]:
    """Show the Fit button. Gives the fits with these options, if they were asked for and are done."""
    made = view.workspace.offered("fit", study.name)
    items = {}
    for name, source in positions.items():
        label = _fit_name(options) + ("" if source is study.step else ALIGNED)
        step = view.job(f"Fitting {study.name}", "fit", wb.fit, source, **options)
        items[name] = made.get(label, Item("fit", label, step, study.name))
    fits = {name: item.step for name, item in items.items()}
    is_wanted = any(item.name in made for item in items.values())
    are_done = is_wanted and all(view.peek(fit) is not None for fit in fits.values())

    def fit() -> None:
        for item in items.values():
            view.workspace.put(item)
        view.state.restart()
        if are_done:  # so the sliders go back to the fitted values
            for key in _SLIDERS.keys() & view.screen.controls.keys():
                view.state.wish(key, None)

    def every_image() -> File:
        table = pd.concat([wb.to_table(fit.value) for fit in fits.values()], ignore_index=True)
        table = table.fillna({"aligned": "no"}).assign(**options)
        return exports.as_csv("densities-of-every-image.csv", table)

    buttons = [Button("Fit", fit, "Find every image's best bandwidths and weights", is_main=True)]
    if are_done:
        buttons.append(Button("Every image's fit (CSV)", every_image))
        for step in fits.values():
            view.note(view.peek(view.step("summary", wb.report, step, brief=True)))
    view.buttons(*buttons)
    return fits if are_done else {}


def _parameters(fit: xr.Dataset, subject: str | None) -> dict[str, float]:
    """The sliders' values in a fit of one image. Those that it lacks are left out."""
    prefix = "" if subject is None else "fold_"
    own = fit if subject is None else fit.sel(fold=subject)
    values = {name: own[prefix + name].item() for name in ("bandwidth", "pilot_bandwidth")}
    values |= {name: own[prefix + "weight"].sel(component=name).item() for name in _FIRST_WEIGHTS}
    return {name: value for name, value in values.items() if np.isfinite(value)}


def _usable(values: dict[str, float], longer_side: float, kernel: str) -> dict[str, float]:
    """The values that this kernel has, short enough to read and no wider than the image."""
    return {
        name: min(float(f"{value:.4g}"), longer_side)
        for name, value in values.items()
        if name != "pilot_bandwidth" or kernel == "adaptive"
    }


def _longer_side(one: xr.Dataset) -> float:
    return float(max(one["width"].item(), one["height"].item()))


def _sliders(
    view: View, defaults: dict[str, float], longer_side: float, scope: Any
) -> dict[str, float]:
    """The values to pin. The centre bias gives way, so that some weight is left for the kernels."""
    hold: dict[str, float] = {}
    for name, default in defaults.items():
        label, tooltip = _SLIDERS[name]
        low, high = (_LEAST_WEIGHT, _MOST_WEIGHT) if name in _FIRST_WEIGHTS else (1, longer_side)
        room = round(_MOST_BACKGROUND - hold["uniform"], 9) if name == "center_bias" else high
        slider = Slider(
            name, label, low, high, at_most=room, value=default, scope=scope, help=tooltip
        )
        hold[name] = view.add(slider)
    rest = 1 - hold["uniform"] - hold["center_bias"]
    view.remark("kernels", f"That leaves a weight of {rest:.4g} for the kernels on the fixations.")
    return hold


def _picture(view: View, one: Step, at_start: Step, pinned: Step, subject: str | None) -> None:
    """The figure for the sliders' first values is kept, and gets the present shading and contours."""

    def density(fit: Step) -> Step:
        return view.step("density", in_memory(wb.densities), fit, without=subject)

    with view.panel("picture") as panel:
        study = view.value(one)
        title = study["image"].item() + (f", density without {subject}" if subject else "")
        marks = {"highlight": subject, "shifts": "shift_x" in study, "title": title}

        def figure(source: Step, fit: Step) -> Step:
            return view.step("picture", wb.plots.density, source, density(fit), **marks)

        source = drawable(view, partial(figure, fit=at_start), one)
        shown = view.step("shown", _with_density, figure(source, at_start), density(pinned))
        panel.content = view.value(shown)
        panel.figure = figure(source, pinned)


def _with_density(figure: Any, density: xr.DataArray) -> Any:
    return with_layers(figure, wb.plots.density(None, density.values[0]))


def held_out_scores(
    pinned: dict[str, xr.Dataset], fitted: dict[str, xr.Dataset], subject: str | None
) -> pd.DataFrame:
    """One image's bits per fixation under the sliders, and under the study's fit if there is one."""
    rows = []
    for held_out in ["", subject] if subject else [""]:
        for positions, one in pinned.items():
            is_counted = ~np.isnan(one["x"].values)
            if held_out:
                is_counted &= one["subject"].values == held_out
            row = {
                "image": one["image"].item(),
                "subjects": f"subject {held_out}" if held_out else "all subjects",
                "positions": positions,
            }
            for column, fit in {"sliders": one, "fitted": fitted.get(positions)}.items():
                if fit is not None:
                    bits = fit["fixation_log_likelihood"].values[is_counted]
                    row[column] = float(bits.mean()) if len(bits) else np.nan
            row["reason"] = one["reason"].values[0]
            rows.append(row | ({"simulated": True} if one.attrs.get("simulated") else {}))
    return pd.DataFrame(rows)


def _for_screen(scores: pd.DataFrame) -> pd.DataFrame | str:
    if reason := scores["reason"][0]:
        return f"No score: {reason}."
    names = scores["subjects"]
    if scores["positions"].nunique() > 1:
        names = names + ", " + scores["positions"]
    numbers = {column: scores[column] for column in ("sliders", "fitted") if column in scores}
    return pd.DataFrame({"Held-out bits per fixation": names, **numbers})


PAGE: Page = Page(
    draw,
    "Where do people look?",
    "Drag Bandwidth to raise the held-out score, then press Fit to see the best values.",
    "Densities",
)
