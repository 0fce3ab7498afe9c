"""Pass a history on from data to what is made from it."""

from collections.abc import Iterable, Mapping
from typing import Any

import xarray as xr

from workbench.schema import history
from workbench.schema.contents import Contents, contents_of, selection_sentence
from workbench.schema.variables import provenance

_OF_MAPS = ("fit", "maps")  # the steps that say what one model's maps are


def after_step(
    source: xr.Dataset | xr.DataArray,
    name: str,
    *sentences: str,
    held: Contents | None = None,
    models: Mapping[str, xr.DataArray] | None = None,
    degrees: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The `provenance` of a result that one more step has made from `source`.

    Before that step, it records any selection since the last one, and where the maps of `models`
    come from. `held` saves counting the source's contents. `degrees` is a `degrees_note`.
    """
    attrs = provenance(source)
    steps = history.steps_of(attrs)
    if selection := selection_sentence(attrs["history"], source, held or contents_of(source)):
        steps.append(("select", selection))
    steps += _model_steps(models or {})
    assumption = history.degrees_sentence(degrees or {})
    if assumption not in attrs["history"]:
        sentences += (assumption,)
    steps.append((name, " ".join(sentences)))
    return attrs | {"history": history.with_steps(steps)}


def without_steps[Labelled: (xr.Dataset, xr.DataArray)](data: Labelled, *names: str) -> Labelled:
    """The data without these steps, such as a fit that serves only as a study."""
    steps = history.steps_of({"history": history.recorded(data.attrs)})
    return data.assign_attrs(history=history.with_steps(_except(steps, names)))


def with_origin(maps: xr.DataArray, *sentences: str) -> xr.DataArray:
    """One model's new maps, with the step that says how they were made."""
    return maps.assign_attrs(after_step(maps, "maps", *sentences))


def origin_of(maps: xr.DataArray) -> str:
    """How one model's maps were made, also if they were selected from several."""
    names = list(_OF_MAPS)
    if "model" in maps.coords and maps["model"].size == 1:
        names.append(_model_step_name(maps["model"].item()))
    text = " ".join(text for name, text in history.steps_of(maps.attrs) if name in names)
    return text or "The maps were supplied by the user."


def history_of_models(models: Mapping[str, xr.DataArray]) -> str:
    """The history of several models' maps together: their study's, and a step for each."""
    first = next(iter(models.values()))
    steps = _except(history.steps_of(provenance(first)), _OF_MAPS)
    of_study = [(name, text) for name, text in steps if not name.startswith("model ")]
    return history.with_steps(of_study + _model_steps(models))


def _model_steps(models: Mapping[str, xr.DataArray]) -> list[tuple[str, str]]:
    return [(_model_step_name(label), origin_of(maps)) for label, maps in models.items()]


def _model_step_name(label: object) -> str:
    # A colon would end the step's name, and a line break the step.
    return " ".join(f"model {history.named(label)}".replace(":", " ").split())


def _except(steps: list[tuple[str, str]], names: Iterable[str]) -> list[tuple[str, str]]:
    return [(name, text) for name, text in steps if name not in names]
