"""The saliency models that a page can test: the user's own beside the built-in ones."""

from collections.abc import Mapping
from operator import getitem

import xarray as xr

import workbench as wb
from workbench.dashboards.pages import choices, words
from workbench.dashboards.state.controls import Ticks
from workbench.dashboards.state.steps import Step, given
from workbench.dashboards.state.view import View
from workbench.dashboards.state.workspace import Item, Workspace

Maps = xr.DataArray | Mapping[str, xr.DataArray]
_QUICKEST = ["spectral_residual"]
_QUICK = [*_QUICKEST, "itti_koch", "gbvs", "zhai_shah"]
_MANY_IMAGES = 100  # above which the slower models wait for a tick


def ticked_models(view: View, study: Item, also: tuple[str, ...] = ()) -> dict[str, Step]:
    """Each ticked model's maps. At first those are the user's, `also`, and some quick ones."""
    data = view.value(study.step)
    own = view.workspace.offered("maps", study.name)
    has_pictures = "stimulus" in data.coords and all(data["stimulus"].values)
    possible = [name for name in words.MODELS if has_pictures or name == "center_bias"]
    options = words.models([*own, *possible], with_help=True)
    quick = _QUICKEST if data.sizes["image"] > _MANY_IMAGES else _QUICK
    wanted = own if own and view.state.presets.get("only_own_maps") else (*own, *also, *quick)
    first = [name for name in options if name in wanted]
    ticks = Ticks("models", "Models", options, value=first, scope=(study.name, *own))
    ticks.buttons = [choices.open_button(view, "maps", study.name)._replace(text="Add maps…")]
    names = view.add(ticks)
    if not names:
        raise ValueError("Tick at least one model.")
    return {
        name: own[name].step if name in own else view.step("maps", wb.predict, study.step, name)
        for name in names
    }


def add_given_maps(workspace: Workspace, maps: Maps, study: Item) -> None:
    """Add each model of a notebook's maps as an item."""
    if not isinstance(maps, xr.DataArray | Mapping):
        raise ValueError(
            f"Expected maps from predict or read_maps, but got a {type(maps).__name__}."
        )
    for name, step in _each_model(workspace, maps).items():
        workspace.put(Item("maps", name, step, study.name))


def _each_model(workspace: Workspace, maps: Maps) -> dict[str, Step]:
    step = workspace.steps.quick
    whole = given("maps", maps)
    if isinstance(maps, Mapping):
        return {str(name): step("model", getitem, whole, name) for name in maps}
    if "model" not in maps.dims:
        name = maps["model"].item() if "model" in maps.coords else maps.attrs.get("model", "model")
        return {str(name): whole}
    if not maps.indexes["model"].is_unique:
        raise ValueError("Two models have the same name. Relabel them with assign_coords(model=).")
    names = maps["model"].values.tolist()
    models = {name: step("model", xr.DataArray.sel, whole, model=name) for name in names}
    if "kind" in maps.attrs and "kind" in maps.coords and maps["kind"].dims:
        # After `xr.concat`, the stack's attribute is only its first model's.
        for name, kind in zip(names, maps["kind"].values.tolist(), strict=True):
            models[name] = step("model", xr.DataArray.assign_attrs, models[name], kind=kind)
    return {str(name): one for name, one in models.items()}
