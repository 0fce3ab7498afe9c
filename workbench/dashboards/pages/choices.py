"""The controls that several pages have: for data from the workspace, and for one of many."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import workbench as wb
from workbench.dashboards.state.controls import Button, Choice, Option, plain
from workbench.dashboards.state.steps import Step, in_memory
from workbench.dashboards.state.view import View
from workbench.dashboards.state.workspace import KINDS, Item

FORM = "open"  # the page that opens the user's files
# The kinds of item that each page takes. Opened data lead to the first page that takes them.
TAKES = {
    "densities": ("study",),
    "consistency": ("study",),
    "video": ("study",),
    "models": ("study", "maps"),
    "posner": ("study", "pictures", "maps", "trials"),
    "detection": ("gaze",),
    "experiment": ("study", "areas"),
    "semantic": ("objects", "study"),
    "following": ("samples", "follower"),
}
_LEFT_OUT = {
    "dropped_missing": "without a position",
    "dropped_off_image": "off the image",
    "dropped_forced_start": "at a forced start",
    "dropped_without_picture": "while no picture was shown",
    "dropped_other_events": "of saccades or other events",
}
_VISIBLE_SHIFT = 0.05  # pixels; a smaller mean shift would be printed as 0.0


def data(view: View, kind: str, default: str = "") -> Item:
    """A page's main data. What is chosen on one page is chosen on all that take this kind."""
    items = view.workspace.offered(kind)
    control = _item_choice(kind, "", "Data")
    control.options = plain(list(items))
    first = next(iter(items.values()))
    control.value = default if default and first.is_built_in else first.name
    control.buttons = [open_button(view, kind)]
    return items[view.add(control)]


def companion(view: View, kind: str, label: str, without: str, of: str = "") -> Item | None:
    """Data that a page can do `without`, as it does while the workspace has none."""
    items = view.workspace.offered(kind, of)
    control = _item_choice(kind, of, label)
    control.options = plain(list(items)) | {"": Option(without)}
    control.value = view.state.presets.get(kind, next(iter(control.options)))
    control.buttons = [open_button(view, kind, of)]
    return items.get(view.add(control))


def current_study(view: View) -> str:
    """The name of the study that was last chosen on any page, or else of the first."""
    chosen = view.state.wished("", _item_choice("study", ""))
    return chosen or next(iter(view.workspace.offered("study")))


def select(view: View, item: Item) -> None:
    """For an action: make this the chosen item of its kind."""
    view.state.wish_for("", _item_choice(item.kind, item.of), item.name)


def _item_choice(kind: str, of: str, label: str = "") -> Choice:
    key = "data" if kind in ("study", "gaze", "objects", "samples") else kind
    return Choice(key, label, scope=(kind, of), is_shared=True)


def open_button(view: View, kind: str, of: str = "") -> Button:
    """Leads to the form for the user's files."""

    def open_form() -> None:
        view.state.memories[FORM].update(caller=view.screen.page, editions={})
        view.state.wish_for(FORM, Choice("kind"), kind)
        view.state.wish_for(FORM, Choice("study"), of or None)
        view.state.go(FORM)

    return Button("Open…", open_form, f"Open your own {KINDS[kind]}")


def pages_for(view: View, kind: str) -> list[str]:
    """This dashboard's pages that take a kind of item."""
    return [page for page in view.state.pages if kind in TAKES.get(page, ())]


def one_of(
    view: View,
    key: str,
    label: str,
    options: Mapping[Any, Option],
    scope: Hashable,
    default: Any = None,
) -> Any:
    """A choice with buttons to step through it."""
    control = Choice(key, label, options, value=default, scope=scope)

    def step(by: int) -> None:
        values = list(options)
        view.state.wish(key, values[(values.index(control.value) + by) % len(values)])

    control.buttons = [
        Button("←", partial(step, -1), f"Previous {label.lower()}"),
        Button("→", partial(step, 1), f"Next {label.lower()}"),
    ]
    return view.add(control)


def image(view: View, labels: Sequence[str], scope: Hashable, default: str | None = None) -> str:
    """One of these images."""
    return one_of(view, "image", "Image", plain(labels), scope, default)


def images_in(view: View, source: Step) -> list[str]:
    """The labels of a step's images."""
    return view.value(source).indexes["image"].tolist()


def one_image(view: View, source: Step, label: str) -> Step:
    """A study or a fit of just that image, in memory."""
    return view.step("one", in_memory(xr.Dataset.sel), source, image=[label])


def describe_study(view: View, study: Item) -> None:
    """Note how large a study is, and what reading it left out."""
    view.note(f"{study.name}: {view.value(view.step('size', _size_in_words, study.step))}")


def _size_in_words(study: xr.Dataset) -> str:
    if "x" not in study:
        raise ValueError("These are pictures without fixations. Choose other data.")
    kind = "simulated fixations" if study.attrs.get("simulated") else "fixations"
    size = f"{study.sizes['image']:,} images, {int(study['x'].count()):,} {kind}."
    lost = [f"{study.attrs[key]:,} {why}" for key, why in _LEFT_OUT.items() if study.attrs.get(key)]
    return f"{size} Fixations left out: {', '.join(lost)}." if lost else size


def aligning(view: View, study: Item) -> Step:
    """The study without its observers' calibration errors."""
    return view.job(f"Aligning {study.name}", "aligned", wb.align_observers, study.step)


def aligned(view: View, study: Item) -> Step:
    """As `aligning`. Once that is done, a note says how far the fixations moved."""
    step = aligning(view, study)
    view.note(view.peek(view.step("note", _shift_in_words, step)))
    return step


def _shift_in_words(aligned: xr.Dataset) -> str:
    """How far the fixations moved. If they did not, that must not look like a broken control."""
    distance = np.nanmean(np.hypot(aligned["shift_x"].values, aligned["shift_y"].values))
    moved = f"Aligning moved fixations by {distance:.1f} px on average."
    if distance < _VISIBLE_SHIFT:
        moved = "Aligning found no calibration error to remove."
    return f"{moved} An aligned score is a ceiling for corrected data."
