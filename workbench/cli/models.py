"""The saliency models that a command line names."""

from pathlib import Path
from typing import Any

import workbench as wb

_KINDS = ("map", "density", "log_density")


def _maps(study: Any, model: str, kind: str | None) -> Any:
    """A built-in's name, a readout's weights, a store, or what read_maps takes."""
    if model.endswith(".safetensors"):
        return wb.predict(study, wb.load_readout(model))
    if Path(model, "zarr.json").exists():
        return wb.load(model)
    return wb.read_maps(study, model, kind=kind) if _is_saved(model) else wb.predict(study, model)


def _is_saved(model: str) -> bool:
    """Whether a model is read from the disk, and not built in."""
    is_built_in = model in (*wb.MODELS, "readout")
    return Path(model, "zarr.json").exists() or (Path(model).exists() and not is_built_in)
