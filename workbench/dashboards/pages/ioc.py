"""The IOC page: compare estimators across datasets, and see the images behind a gain."""

from functools import partial

import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.pages import choices, words
from workbench.dashboards.pages.loso import ALIGNED
from workbench.dashboards.pages.pictures import show_picture
from workbench.dashboards.state.controls import Choice, Option, Tick, Ticks, plain
from workbench.dashboards.state.state import Page
from workbench.dashboards.state.steps import Step, in_memory
from workbench.dashboards.state.view import View
from workbench.dashboards.state.workspace import Item
from workbench.plots import theme

_METRICS = ["log_likelihood", "information_gain", "auc", "nss"]
_VARIANTS = {
    "baseline": "One fixed kernel for all images.",
    "adaptive, global": "Adaptive kernels, with one set of parameters.",
    "paper, tuned": "Tuned for each image, on the scored subject too.",
    "paper, nested": "Tuned for each image, on unseen subjects.",
    "default": "Partly shared parameters, on unseen subjects.",
    "default, LOFO": "Leaves out one fixation, not its whole subject.",
    "upper estimate": "Leaves out nothing, so it is too high.",
}
_FIRST_VARIANTS = ["baseline", "paper, tuned", "paper, nested", "default"]
_CHARTS = {"means": Option("means"), "gains": Option("gains over Before")}


def draw(view: View) -> None:
    """Means with intervals, each image's gain, and one image before and after."""
    view.arrange("means gains", "before after", rows="11fr 9fr")
    studies = _studies(view)
    options = {name: Option(name, _VARIANTS[name]) for name in wb.VARIANTS}
    variants = view.add(Ticks("variants", "Variants", options, value=_FIRST_VARIANTS))
    tooltip = "Add each variant without the observers' calibration errors"
    is_aligned = view.add(Tick("align", "Also aligned", value=False, help=tooltip))
    if not studies or not variants:
        raise ValueError("Tick at least one dataset and one variant.")
    metrics = {name: words.METRICS[name] for name in _METRICS}
    metric = view.add(Choice("metric", "Metric", metrics))
    chart = view.add(Choice("chart", "Chart", _CHARTS))
    shown = next(iter(studies))
    if len(studies) > 1:
        shown = view.add(Choice("shown", "Images of", plain(list(studies))))
    before, after = _before_and_after(view, variants, is_aligned)

    scores = {name: _scores(view, study, variants, is_aligned) for name, study in studies.items()}
    if is_aligned:
        choices.aligned(view, studies[shown])
    with view.panel("means"):
        labels = {name: theme.titled(view.value(studies[name].step), name) for name in studies}
        by_label = {labels[name]: step for name, step in scores.items()}
        _statistics(view, by_label, metric, chart, before, len(variants) > 1 or is_aligned)
    for key in ("gains", "before", "after"):
        with view.panel(key):
            view.value(scores[shown])
    with view.panel("gains"):
        image = _gains(view, shown, scores[shown], metric, before, after)
        for key, variant in (("before", before), ("after", after)):
            score = scores[shown].value[metric].sel(variant=variant, image=image).item()
            _picture(view, key, studies[shown], variant, image, score)


def _studies(view: View) -> dict[str, Item]:
    """The ticked studies: at first the one that the other pages show."""
    items = view.workspace.offered("study")
    current = choices.current_study(view)
    given = view.state.presets.get("datasets", [])
    first = given if current in given else [current]
    ticks = Ticks("datasets", "Datasets", plain(list(items)), value=first, scope=current)
    ticks.buttons = [choices.open_button(view, "study")]
    return {name: items[name] for name in view.add(ticks)}


def _before_and_after(view: View, variants: list[str], is_aligned: bool) -> tuple[str, str]:
    endings = ("", ALIGNED) if is_aligned else ("",)
    options = {
        variant + ending: Option(variant + ending, _VARIANTS[variant])
        for variant in variants
        for ending in endings
    }
    first = variants[-1] if is_aligned else variants[0]
    before = view.add(Choice("before", "Before", options, value=first, scope=is_aligned))
    after = view.add(Choice("after", "After", options, value=list(options)[-1], scope=is_aligned))
    return before, after


def _scores(view: View, study: Item, variants: list[str], is_aligned: bool) -> Step:
    def score(source: Step) -> Step:
        doing = f"Scoring {study.name}"
        return view.job(doing, "scores", wb.ioc_variants, source, variants, metrics=_METRICS)

    if not is_aligned:
        return score(study.step)
    return view.step(
        "both", in_pairs, score(study.step), score(choices.aligning(view, study)), ALIGNED
    )


def _statistics(
    view: View, scores: dict[str, Step], metric: str, chart: str, before: str, has_gains: bool
) -> None:
    """Offer the table, and show the chart of means or of paired gains."""
    summaries = {name: view.step("summary", wb.summarize, one) for name, one in scores.items()}
    means = view.step("means", over_datasets, summaries)
    if has_gains:
        tests = {name: view.step("tests", wb.compare, one, before) for name, one in scores.items()}
        gains = view.step("gains", over_datasets, tests)
        view.offer(view.step("table", means_and_gains, means, gains), means=means, gains=gains)
    else:
        view.offer(view.step("table", wb.to_table, means), means=means)
    view.screen.results |= {f"scores of {name}": one for name, one in scores.items()}
    if chart == "gains" and not has_gains:
        raise ValueError("Gains need two variants. Tick another.")
    shown = gains if chart == "gains" else means
    view.figure("means", view.step("chart", wb.plots.intervals, shown, metric))


def _gains(view: View, dataset: str, scores: Step, metric: str, before: str, after: str) -> str:
    """Show each image's gain. Gives the chosen image, which at first is the most improved."""
    values = view.value(scores)[metric].transpose("image", "variant").to_pandas()
    points = pd.DataFrame({"before": values[before], "gain": values[after] - values[before]})
    points = points.dropna()
    if points.empty:
        raise ValueError("No image has two observers, so none can be scored.")
    image = choices.image(view, values.index.tolist(), dataset, points["gain"].idxmax())

    def tap(x: float, y: float) -> None:
        spans = (points.max() - points.min()).replace(0, 1)  # so that both axes count alike
        offsets = (points - [x, y]) / spans
        view.state.wish("image", (offsets**2).sum(axis="columns").idxmin())

    figure = view.step(
        "per_image", wb.plots.per_image_gain, scores, before, after, metric, highlight=image
    )
    view.figure("gains", figure, {"tap": tap})
    return image


def _picture(view: View, key: str, study: Item, variant: str, image: str, score: float) -> None:
    source = choices.aligning(view, study) if variant.endswith(ALIGNED) else study.step
    fit = view.job("Fitting", "fit", wb.fit_variant, source, variant.removesuffix(ALIGNED))
    one = choices.one_image(view, fit, image)
    density = view.step("density", in_memory(wb.densities), one)
    title = f"{image}, {variant}: {score:.2f}"
    figure = partial(view.step, key, wb.plots.density, densities=density, title=title, axes=False)
    show_picture(view, key, figure, one)


def in_pairs(recorded: xr.Dataset, aligned: xr.Dataset, ending: str) -> xr.Dataset:
    """Each variant's scores, followed by the same for aligned positions."""
    variants = recorded["variant"].values.tolist()
    aligned = aligned.assign_coords(variant=[variant + ending for variant in variants])
    joined = xr.concat([recorded, aligned], "variant", coords="different", compat="equals")
    return joined.sel(variant=[variant + end for variant in variants for end in ("", ending)])


def over_datasets(parts: dict[str, xr.Dataset]) -> xr.Dataset:
    """The datasets' statistics along a new dimension."""
    names = pd.Index(list(parts), name="dataset", dtype=object)
    joined = xr.concat(parts.values(), names, data_vars="all", coords="different", compat="equals")
    if len({part.attrs.get("aligned") for part in parts.values()}) > 1:
        joined.attrs["aligned"] = "partly"
    is_simulated = all(part.attrs.get("simulated") for part in parts.values())
    return joined.assign_attrs(simulated=is_simulated)


def means_and_gains(means: xr.Dataset, gains: xr.Dataset) -> pd.DataFrame:
    """The means with their intervals, and beside them the paired gains."""
    keys = ["dataset", "metric", "variant"]
    tests = wb.to_table(gains).set_index(keys)[["difference", "low", "high", "p_value", "interval"]]
    tests = tests.add_prefix("gain_").rename(columns={"gain_difference": "gain"})
    return wb.to_table(means).join(tests.assign(gain_over=gains.attrs["baseline"]), on=keys)


PAGE: Page = Page(
    draw,
    "How well do people agree?",
    "Tick datasets and ways to estimate it. Tap a point to see that image before and after.",
    "Consistency",
)
