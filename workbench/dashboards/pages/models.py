"""The models page: a leaderboard against the ceiling, and where each model fails."""

from functools import partial
from typing import Any

import xarray as xr

import workbench as wb
from workbench.dashboards.pages import choices, words
from workbench.dashboards.pages.loso import ALIGNED
from workbench.dashboards.pages.maps import ticked_models
from workbench.dashboards.pages.pictures import show_picture
from workbench.dashboards.state.controls import Choice, Option, plain
from workbench.dashboards.state.state import Page
from workbench.dashboards.state.steps import Step, in_memory
from workbench.dashboards.state.view import View
from workbench.dashboards.state.workspace import Item


def draw(view: View) -> None:
    """The leaderboard, and one of the chosen model's images three ways."""
    view.arrange("board people", "gain model")
    study = choices.data(view, "study")
    choices.describe_study(view, study)
    maps = ticked_models(view, study, also=("center_bias",))
    ceiling = _ceiling(view, study)
    metric = view.add(Choice("metric", "Metric", words.METRICS, value="information_gain"))

    scores = view.job("Scoring", "scores", wb.score, study.step, maps, ceiling=ceiling)
    view.offer(view.step("table", wb.to_table, scores), scores=scores, ceiling=ceiling)
    view.figure("board", view.step("board", wb.plots.leaderboard, scores, metric))
    gains = view.value(scores)["information_gain"].mean("image").to_series()
    options = words.models(maps)
    best = gains.fillna(float("-inf")).idxmax()
    model = view.add(Choice("model", "Model", options, value=best, scope=study.name))

    losses = view.value(view.step("losses", _losses_in_words, scores, model))
    image = choices.one_of(view, "image", "Image", losses, (study.name, model))
    view.remark("order", "Images come worst first, with the bits that the model loses.")
    view.note(view.value(view.step("caption", _caption, scores, model)))
    calibrated = view.job(
        f"Calibrating {model}", "densities", wb.calibrate, study.step, maps[model]
    )
    _pictures(view, ceiling, calibrated, model, image)


def _ceiling(view: View, study: Item) -> Step:
    """One of the study's fits in the workspace, or else the default fit."""
    made = view.workspace.offered("fit", study.name)
    fits = {name: item.step for name, item in made.items() if not name.endswith(ALIGNED)}
    default = view.job(f"Fitting {study.name}", "ceiling", wb.fit_variant, study.step, "default")
    options = plain(list(fits)) | {"": Option("the default fit")}
    # A fit that was only tried out should not change the ranking unasked.
    given = next((name for name, fit in fits.items() if fit.function is None), "")
    tooltip = "The people's own consistency, which no model can beat"
    choice = Choice("ceiling", "Ceiling", options, value=given, scope=study.name, help=tooltip)
    return fits.get(view.add(choice), default)


def _losses_in_words(scores: xr.Dataset, model: str) -> dict[str, Option]:
    worst = wb.failures(scores.sel(model=[model]), scores.sizes["image"])
    if worst.empty:
        raise ValueError("No image has two observers, so there is no ceiling to compare with.")
    return {row.image: Option(f"{row.loss:.2f}  {row.image}") for row in worst.itertuples()}


def _caption(scores: xr.Dataset, model: str) -> str:
    means = wb.summarize(scores.sel(model=model))["mean"].to_series()
    text = f"{model} explains {means['explained']:.0%} of the ceiling's gain"
    if "explained_without_model" in means:
        text += f", or {means['explained_without_model']:.0%} of the ceiling without its model"
    return f"{text}. Red: people look there more than it expects."


def _pictures(view: View, ceiling: Step, calibrated: Step, model: str, image: str) -> None:
    one = view.step("one", xr.Dataset.sel, ceiling, image=[image])
    people = view.step("local", in_memory(wb.densities), one, "local")
    predicted = view.step("predicted", in_memory(xr.DataArray.sel), calibrated, image=[image])
    gains = view.step("gains", wb.information_gain_maps, one, predicted)
    figures: dict[str, tuple[Any, dict[str, Any]]] = {
        "people": (wb.plots.density, {"densities": people, "title": f"People on {image}"}),
        "gain": (wb.plots.pixel_gain, {"gains": gains, "title": "Information gain"}),
        "model": (wb.plots.density, {"densities": predicted, "title": model}),
    }
    for key, (plot, arguments) in figures.items():
        figure = partial(view.step, f"{key}_picture", plot, **arguments, axes=False)
        show_picture(view, key, figure, one)


PAGE: Page = Page(
    draw,
    "Which model predicts gaze best?",
    "Tick models or add your own maps, then step through the images on which one fails most.",
    "Models",
)
