"""The Posner page: the verdict, with the exclusions, slopes and power behind it."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.pages import choices, words
from workbench.dashboards.pages.maps import ticked_models
from workbench.dashboards.pages.pictures import show_picture
from workbench.dashboards.pages.posner_exclusions import exclusions
from workbench.dashboards.state.controls import Choice, Option, Slider
from workbench.dashboards.state.screen import Headline
from workbench.dashboards.state.state import Page
from workbench.dashboards.state.steps import Step
from workbench.dashboards.state.view import View
from workbench.dashboards.state.workspace import Item
from workbench.plots import theme

_GRID = (3, 3)  # for trials that name none
_SIMULATED_TRIALS = 300  # for each participant
_FEWEST_PLOTTED = 40  # observers, at the end of the power curve
_LARGEST_EFFECT = 20  # ms per SD
_METHODS = {
    "mean": Option("mean", "A cell's saliency is the mean over it."),
    "max": Option("peak", "A cell's saliency is its highest value."),
    "top_decile": Option("share of the top tenth", "Its share of the most salient pixels."),
    "probe": Option("around the probe", "A weighted mean where the probe appears."),
}
_SHOWN = {"charts": Option("charts"), "tables": Option("ranking and participants")}


def draw(view: View) -> None:
    """The analysis of the trials that the exclusions keep."""
    study = choices.data(view, "study")
    recorded = choices.companion(view, "trials", "Trials", "simulated trials", study.name)
    grid = tuple(view.value(recorded.step).attrs.get("grid", _GRID)) if recorded else _GRID
    maps = ticked_models(view, study)
    each = {name: _cell_scores(view, name, one, grid) for name, one in maps.items()}
    scores = view.step("scores", xr.concat, list(each.values()), "model")
    trials = recorded.step if recorded else _simulated(view, study, each)
    kept, participants = exclusions(view, trials)

    result = view.job("Testing the models", "result", wb.posner.validate, kept, scores)
    view.offer(view.step("table", wb.to_table, result), result=result, kept=kept)
    with view.panel("verdict") as panel:
        panel.content = Headline(view.value(result).attrs["conclusion"])
        view.note(_caption(kept.value, result.value))
    if view.add(Choice("shown", "Show", _SHOWN, is_setting=False)) == "charts":
        _charts(view, study, kept, each, scores, result)
        return
    view.arrange("verdict", "ranking", "participants", rows="auto auto 1fr")
    with view.panel("ranking") as panel:
        panel.content = _ranking(view.value(result))
    with view.panel("participants") as panel:
        panel.content = view.value(participants)


def _cell_scores(view: View, name: str, maps: Step, grid: tuple[int, ...]) -> Step:
    """One model's scores, under its name. A notebook may have given scores already."""
    source = maps if "cell" in view.value(maps).dims else {name: maps}
    return view.job(f"Running {name}", "cells", wb.posner.cell_scores, source, grid)


def _simulated(view: View, study: Item, scores: dict[str, Step]) -> Step:
    """Trials of observers whose attention follows the first model."""
    name, first = next(iter(scores.items()))
    view.note(f"The simulated observers follow {name}.")
    repeats = max(1, _SIMULATED_TRIALS // view.value(study.step).sizes["image"])
    design = view.job("Designing", "design", wb.posner.design, study.step, repeats=repeats)
    return view.job("Simulating", "trials", wb.posner.simulate, design, first, rt_range=None)


def _charts(
    view: View, study: Item, kept: Step, each: dict[str, Step], scores: Step, result: Step
) -> None:
    view.arrange("verdict verdict", "slopes power", "picture times", rows="auto 1fr 1fr")
    model = view.add(Choice("model", "Model", words.models(each)))
    method = view.add(Choice("method", "Cell score", _METHODS))
    image = choices.image(view, choices.images_in(view, each[model]), study.name)
    tooltip = "For the power curve: ms of reaction time for an SD of saliency"
    effect = view.add(Slider("effect", "Effect, ms", 1, _LARGEST_EFFECT, 1, value=6, help=tooltip))

    view.figure("slopes", view.step("slopes", wb.plots.slopes, result, method))
    with view.panel("power"):
        power = _power(view, kept, each[model], view.value(result), method, effect)
        view.figure("power", view.step("curve", wb.plots.power, power, effect))
        view.screen.results["power"] = power
        view.note(f"{model}: {view.value(power)['answer'].item()}")
    chosen = {"scores": scores, "model": model, "method": method, "image": image}
    show_picture(
        view, "picture", partial(view.step, "picture", wb.plots.cells, **chosen), study.step
    )
    view.figure("times", view.step("times", wb.plots.reaction_times, kept, scores, model, method))


def _power(
    view: View, kept: Step, scores: Step, result: xr.Dataset, method: str, effect: int
) -> Step:
    """For more observers like these, if the chosen model and method were the true ones."""
    most = max(_FEWEST_PLOTTED, 2 * result.attrs["n_subjects"])
    return view.job(
        "Estimating the power",
        "power",
        wb.posner.power,
        effects=effect,
        subjects=np.linspace(3, most, 10).round().astype(int).tolist(),
        pilot=kept,
        maps=scores,
        method=method,
        tests=max(int(result["p_value"].count()), 1),
    )


def _ranking(result: xr.Dataset) -> pd.DataFrame:
    """The models in the order of their verdicts."""
    table = result[["rank", "variance_explained", "verdict"]].to_dataframe().sort_values("rank")
    has_test = result["p_value"].notnull().any(["method", "soa"]).to_series()
    rows = [
        (name, f"{model['variance_explained']:.2%}", model["verdict"])
        if has_test[name]
        else (name, "–", "no test")
        for name, model in table.iterrows()
    ]
    return pd.DataFrame(rows, columns=["Model", "RT variance", "Verdict"])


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


PAGE: Page = Page(
    draw,
    "Does saliency draw attention?",
    "Read the verdict, then narrow the reaction times that are kept and see whether it holds.",
    "Posner",
)
