"""Open a command's SOURCE with the options that say how to read it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import workbench as wb
from workbench.cli.options import RULE_OPTIONS

if TYPE_CHECKING:
    import xarray as xr

_OF_ANY_TABLE = ("decimal", "encoding")  # they are for the files of --variables too


def is_store(source: str) -> bool:
    """Whether a SOURCE is a store, if perhaps a damaged one, and not a folder of files to read."""
    path = Path(source).expanduser()
    return (path / "zarr.json").is_file() or (path.is_dir() and path.suffix == ".zarr")


def read_study(source: str, **reading: Any) -> xr.Dataset:
    """Open a table of fixations or a recording, a folder of them, a dataset's name, or a store."""
    given, joining = _split(reading)
    path = Path(source).expanduser()
    datasets = wb.list_datasets().index
    if source in datasets and not path.is_file():
        rule = {"forced_start": given.pop("forced_start")} if "forced_start" in given else {}
        _refuse_reader_options(source, given, joining)
        study = wb.load_dataset(source, **rule)
    elif is_store(source):
        _refuse_reader_options(source, given, joining)
        study = wb.load(path)
    elif path.exists():
        study = wb.read_fixations(path, **given)
    else:
        raise ValueError(f"{source} is neither a file nor a dataset ({', '.join(datasets)}).")
    return _with_variables(study, **joining)


def read_recordings(source: str, **reading: Any) -> xr.Dataset:
    """Open a recording of raw gaze, a folder of them, or a store of gaze."""
    given, joining = _split(reading)
    if is_store(source):
        _refuse_reader_options(source, given, joining)
        gaze = wb.load(source)
    else:
        gaze = wb.read_gaze(source, **given)
    return _with_variables(gaze, **joining)


def after_exclusions(data: xr.Dataset, options: dict[str, Any]) -> xr.Dataset:
    """The data without what the rules among a command's options exclude, if any were given."""
    rules = {name: value for name, value in _given(options).items() if name in RULE_OPTIONS}
    for name in rules.keys() & {"drop", "keep"}:
        values: dict[str, list[str]] = {}
        for variable, value in rules[name]:
            values.setdefault(variable, []).append(value)
        rules[name] = values
    return wb.exclude(data, **rules) if rules else data


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """click passes None for an option that was not given, or () if it may repeat."""
    return {name: value for name, value in options.items() if value not in (None, ())}


def _split(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that the user gave: those for the reader, and those for `_with_variables`."""
    given = {name: value for name, value in _given(options).items() if name not in RULE_OPTIONS}
    for name in given.keys() & {"columns", "images"}:
        given[name] = dict(given[name])
    joining: dict[str, Any] = {
        name: given.pop(name) for name in ("variables", "on") if name in given
    }
    if "variables" in joining:
        joining |= {name: given[name] for name in _OF_ANY_TABLE if name in given}
    elif joining:
        raise ValueError("--join-on is for the table of --variables. Name that too.")
    return given, joining


def _with_variables(
    data: xr.Dataset, variables: tuple[str, ...] = (), **options: Any
) -> xr.Dataset:
    for table in variables:
        data = wb.add_variables(data, table, **options)
    return data


def _refuse_reader_options(source: str, given: dict[str, Any], joining: dict[str, Any]) -> None:
    if unused := given.keys() - joining.keys():
        # As Python's option, which `flags.with_flags` turns into the flag.
        raise ValueError(f"{min(unused)}= is for tables and recordings, which {source} is not.")
