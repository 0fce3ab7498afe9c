"""Open a command's SOURCE with the options that say how to read it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import workbench as wb

if TYPE_CHECKING:
    import xarray as xr


def read_study(source: str, **reading: Any) -> "xr.Dataset":
    """Open a table of fixations, a dataset's name, or a store."""
    given = _given(reading)
    if Path(source).is_file():
        columns = dict(given.pop("columns", ()))
        return wb.read_fixations(Path(source), columns=columns, **given)
    datasets = wb.list_datasets().index
    if source in datasets:
        _refuse_table_options(source, given.keys() - {"forced_start"})
        return wb.load_dataset(source, **given)
    if not Path(source).exists():
        raise ValueError(f"{source} is neither a file nor a dataset ({', '.join(datasets)}).")
    _refuse_table_options(source, set(given))
    return wb.load(Path(source))


def read_recordings(source: str, **reading: Any) -> "xr.Dataset":
    """Open a recording of raw gaze, or a folder of them."""
    given = _given(reading)
    if "origin" in given or "y_axis" in given:
        raise ValueError("--origin and --y-axis are for tables of fixations.")
    columns = dict(given.pop("columns", ()))
    return wb.read_gaze(source, columns=columns, **given)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave. click passes None for the others, or () if they may repeat."""
    return {name: value for name, value in options.items() if value not in (None, ())}


def _refuse_table_options(source: str, names: set[str]) -> None:
    if names:
        option = "--" + min(names).replace("_", "-")
        raise ValueError(f"{option} is for tables, which {source} is not.")
