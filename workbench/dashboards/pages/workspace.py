"""The workspace page: what has been opened or made, to save it and to open it again."""

from pathlib import Path

import pandas as pd

import workbench as wb
from workbench.dashboards.pages import choices
from workbench.dashboards.pages.browsing import path_field
from workbench.dashboards.state.controls import Button, Choice, Option
from workbench.dashboards.state.saving import Archive
from workbench.dashboards.state.state import Page
from workbench.dashboards.state.view import View
from workbench.dashboards.state.workspace import KINDS, Item


def draw(view: View) -> None:
    """A list of the items, and how the chosen one was made."""
    view.arrange("items", "report", rows="fit-content(50%) 1fr")
    archive: Archive = view.memory.setdefault("archive", Archive(view.workspace))
    folder = path_field(view, "folder", "Folder", "a new or a saved one", default="workspace")

    def reopen() -> None:
        for item in archive.open(Path(folder)):
            if item.kind not in ("fit", "maps"):  # which pages list, instead of choosing one
                choices.select(view, item)

    view.buttons(
        Button("Save", lambda: archive.save(Path(folder)), "Write every item", is_main=True),
        Button("Open", reopen, "Add the items that the folder holds"),
    )
    view.remark("about", "What is not saved is lost when this page is closed or reloaded.")
    items = view.workspace.own
    with view.panel("items") as panel:
        rows = [(item.name, KINDS[item.kind], item.of, _status(item, archive)) for item in items]
        table = pd.DataFrame(rows, columns=["Name", "Kind", "Of", ""])
        panel.content = table if items else "Nothing has been opened or made yet."
    described = {n: item for n, item in enumerate(items) if item.kind not in ("areas", "follower")}
    if not described:
        return
    options = {number: Option(item.name) for number, item in described.items()}
    item = described[view.add(Choice("item", "Describe", options, is_setting=False))]
    if item.kind != "maps":
        view.offer(view.step("table", wb.to_table, item.step), **{item.kind: item.step})
    with view.panel("report") as panel:
        panel.content = view.value(view.step("report", wb.report, item.step))


def _status(item: Item, archive: Archive) -> str:
    if item.step.problem:
        return f"not saved: {item.step.problem}"
    return "saved" if archive.is_saved(item) else "not saved"


PAGE: Page = Page(
    draw,
    "Your workspace",
    "Every page offers what is listed here. Save it, to go on another day.",
    "Workspace",
)
