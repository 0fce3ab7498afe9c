"""The data that every workspace offers: the catalogue's, and simulations for each page."""

import tempfile
from pathlib import Path

import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.state.steps import Step, given
from workbench.dashboards.state.workspace import Item, Workspace

DEMO = "demo"
LAB = "simulated lab"
SIMULATED_OBJECTS = "simulated objects"
RATED_SCENES = "scene-understanding"  # the one dataset that holds no fixations


class _LabFolder(str):
    """A temporary folder, which lasts as long as this path does. Exported code names another."""

    folder: tempfile.TemporaryDirectory

    def __new__(cls) -> _LabFolder:
        folder = tempfile.TemporaryDirectory()
        path = super().__new__(cls, folder.name)
        path.folder = folder
        return path

    def __repr__(self) -> str:
        return repr("simulated-lab")


def new_workspace() -> Workspace:
    """A workspace with the built-in items. None is loaded until a page needs it."""
    workspace = Workspace()
    quick = workspace.steps.quick
    slow = workspace.steps.slow

    def offer(kind: str, name: str, step: Step, of: str = "") -> Step:
        workspace.put(Item(kind, name, step, of, is_built_in=True))
        return step

    demo = offer("study", DEMO, quick("study", wb.load_dataset, DEMO))
    lab = offer("study", LAB, slow("Simulating a lab", "study", wb.simulate_lab, _LabFolder()))
    offer("areas", "the lab's areas", quick("areas", areas_of_lab, lab), of=LAB)
    offer("objects", SIMULATED_OBJECTS, slow("Simulating", "objects", wb.semantic.simulate, demo))
    for name in wb.list_datasets().index.drop(DEMO):
        kind = "objects" if name == RATED_SCENES else "study"
        offer(kind, name, slow(f"Loading {name}", kind, wb.load_dataset, name))

    few = quick("looks", wb.simulate_study, 8, 8)
    offer("gaze", "simulated gaze", slow("Simulating gaze", "gaze", wb.simulate_gaze, few))
    offer("samples", "simulated scenes", quick("samples", wb.following.simulate, 20, seed=1))
    if wb.has_deep():
        toy = slow("Loading the model", "model", wb.following.load_model, "toy")
        offer("follower", "toy model", toy)
    return workspace


def add_given(
    workspace: Workspace, kind: str, variable: str, data: object, of: str = "", name: str = ""
) -> Item:
    """Add what a notebook holds in that variable, by default under the name of its dataset."""
    name = name or str(getattr(data, "attrs", {}).get("dataset", f"the notebook's {variable}"))
    taken = workspace.offered(kind, of).get(name)
    if taken and taken.is_built_in:  # which it may be only a part of
        name += " (notebook)"
    return workspace.add(Item(kind, name, given(variable, data), of))


def areas_of_lab(study: xr.Dataset) -> pd.DataFrame:
    """The areas that lie beside a simulated lab's pictures."""
    return wb.read_areas(Path(study["stimulus"].values[0]).parents[1] / "areas.csv")
