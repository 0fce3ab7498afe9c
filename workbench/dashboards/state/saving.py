"""Save a workspace's own items in a folder, and open them again.

The folder has a store for each item, a table for areas, and a list of those in workspace.json.
"""

import json
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd

import workbench as wb
from workbench.dashboards.state.exports import result_of
from workbench.dashboards.state.steps import Edition, Step
from workbench.dashboards.state.workspace import KINDS, Item, Workspace
from workbench.runtime import progress
from workbench.runtime.files import write_whole

CONTENTS = "workspace.json"
_FORMAT = 1


class Archive:
    """Knows which files hold which results, so that none is written twice or written over."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._files: WeakKeyDictionary[Step, Path] = WeakKeyDictionary()
        self._contents: dict[Path, list[dict[str, str]]] = {}  # as this workspace last saw them

    def is_saved(self, item: Item) -> bool:
        """Whether some folder holds the item as it is now."""
        return item.step in self._files

    def save(self, folder: Path) -> list[Item]:
        """Write the items that have no problem, and give those. Nothing is deleted."""
        folder = folder.expanduser().resolve()
        self._check_is_ours(folder)
        # A gaze-following model is a file of weights already.
        items = [item for item in self._workspace.own if item.kind != "follower"]
        items = [item for item in items if not item.step.problem]
        if not items:
            raise ValueError("There is nothing to save yet. Open your data, or make a fit.")
        folder.mkdir(parents=True, exist_ok=True)
        self._list(folder, self._contents.get(folder, []))  # so that it is ours after a failure too
        steps = {f"Saving {n} of {len(items)}": item for n, item in enumerate(items, start=1)}
        self._list(folder, progress.in_steps(lambda item: self._write(item, folder), steps))
        return items

    def open(self, folder: Path) -> list[Item]:
        """Add a folder's items to the workspace, and give them. Each is read when it is needed."""
        folder = folder.expanduser().resolve()
        entries = _entries(folder)
        known = {self._files.get(item.step): item for item in self._workspace.own}
        studies: dict[str, str] = {}  # their names here, which may have got a number
        items = []
        for entry in sorted(entries, key=lambda entry: bool(entry["of"])):
            kind, name, path = entry["kind"], entry["name"], folder / entry["file"]
            item = known.get(path)
            if item is None:
                read: Any = wb.read_areas if kind == "areas" else wb.load
                step = self._workspace.steps.slow(f"Opening {name}", kind, read, Edition(path))
                self._files[step] = path
                item = Item(kind, name, step, studies.get(entry["of"], entry["of"]))
                item = self._workspace.add(item)
            if kind == "study":
                studies[name] = item.name
            items.append(item)
        self._contents[folder] = entries
        return items

    def _check_is_ours(self, folder: Path) -> None:
        if (folder / CONTENTS).exists():
            if _entries(folder) != self._contents.get(folder):
                raise ValueError(
                    f"{folder.name} holds another workspace. Open that first, to add to it, or "
                    "name a new folder."
                )
        elif folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise ValueError(f"{folder.name} is in use for other files. Name a new folder.")

    def _write(self, item: Item, folder: Path) -> dict[str, str]:
        path = self._files.get(item.step)
        if path is None or path.parent != folder or not path.exists():
            value = result_of(item.step)
            is_table = isinstance(value, pd.DataFrame)
            paths = (folder / f"{item.kind}-{n}.{'csv' if is_table else 'zarr'}" for n in count(1))
            path = next(path for path in paths if not path.exists())
            write: Any = wb.write_table if is_table else wb.save
            write(value, path)
            self._files[item.step] = path
        return {"kind": item.kind, "name": item.name, "of": item.of, "file": path.name}

    def _list(self, folder: Path, entries: list[dict[str, str]]) -> None:
        contents = json.dumps({"format": _FORMAT, "items": entries}, indent=1)
        write_whole(folder / CONTENTS, contents.encode())
        self._contents[folder] = entries


def _entries(folder: Path) -> list[dict[str, str]]:
    """The items that a folder lists."""
    if not (folder / CONTENTS).is_file():
        raise ValueError(f"{folder.name} has no {CONTENTS}. Choose a folder that Save wrote.")
    try:
        contents = json.loads((folder / CONTENTS).read_bytes())
        is_newer = contents["format"] > _FORMAT
        fields = ("kind", "name", "of", "file")
        entries = [{field: str(entry[field]) for field in fields} for entry in contents["items"]]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(
            f"The {CONTENTS} in {folder.name} is damaged. Open its stores one by one instead."
        ) from error
    if is_newer or any(entry["kind"] not in KINDS for entry in entries):
        raise ValueError(f"{folder.name} is from a newer version. Upgrade the workbench.")
    return entries
