"""A field for a path, and the page on which one browses to it or uploads it."""

import os
from collections.abc import Hashable
from pathlib import Path

from workbench.dashboards.state.controls import Button, Choice, Option, Text, Upload
from workbench.dashboards.state.state import Page
from workbench.dashboards.state.view import View

BROWSER = "browse"
UPLOADS = "uploads"  # a folder in the working directory
_MOST_LISTED = 2000
_ROWS = 18


def path_field(
    view: View, key: str, label: str, hint: str, *, default: str = "", scope: Hashable = None
) -> str:
    """A path to type or to browse to. Gives "" for none."""
    field = Text(key, label, hint, value=default, scope=scope)

    def browse() -> None:
        typed = Path(_as_path(field.value)).expanduser().resolve()
        folder = next(path for path in (typed, *typed.parents) if path.is_dir())
        view.state.memories[BROWSER].update(caller=view.screen.page, field=field, folder=folder)
        view.state.go(BROWSER)

    field.buttons = [Button("Browse…", browse, f"Find or upload: {label.lower()}")]
    return _as_path(view.add(field))


def _as_path(typed: str) -> str:
    """Without the quotes that "Copy as path" puts around it on Windows."""
    return typed.strip('"')


def draw(view: View) -> None:
    """One folder's entries."""
    folder: Path = view.memory["folder"]
    field: Text = view.memory["field"]
    caller: str = view.memory["caller"]

    def take(path: Path) -> None:
        view.state.wish_for(caller, field, _short(path))
        view.state.go(caller)

    def enter(path: Path) -> None:
        if path.is_dir() and path.suffix != ".zarr":
            _entries(path)  # which fails here if it may not be read
            view.memory["folder"] = path
        else:
            take(path)

    view.buttons(
        Button("Use this folder", lambda: take(folder), is_main=True),
        Button("Up", lambda: enter(folder.parent), "To the folder above"),
        Button("Cancel", lambda: view.state.go(caller)),
    )
    entries = _entries(folder)
    options = {name: Option(name) for name in entries[:_MOST_LISTED]}
    view.add(Choice("entry", "", options, _ROWS, on_change=lambda name: enter(folder / name)))
    view.add(Upload("upload", "", Path(UPLOADS).resolve(), on_change=lambda to: take(Path(to))))
    view.arrange("where")
    with view.panel("where") as panel:
        panel.content = f"For “{field.label}”. You are in\n{folder}"
    if len(entries) > _MOST_LISTED:
        view.note(f"Only {_MOST_LISTED:,} of {len(entries):,} entries are listed. Type any other.")
    view.note(f"What you upload is copied to {Path(UPLOADS).resolve()}.")


def _entries(folder: Path) -> list[str]:
    """The names that are not hidden, with the folders first and a slash after each of those."""
    with os.scandir(folder) as found:
        names = [entry.name + ("/" if entry.is_dir() else "") for entry in found]
    shown = [name for name in names if not name.startswith(".")]
    return sorted(shown, key=lambda name: (not name.endswith("/"), name.casefold()))


def _short(path: Path) -> str:
    """From the working directory, if it lies in that."""
    here = Path.cwd().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


PAGE: Page = Page(draw, "Find your files", "Click a folder to enter it, or a file to use it.")
