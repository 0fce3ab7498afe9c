"""The arguments that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import workbench as wb

if TYPE_CHECKING:
    import xarray as xr


def parse_size(text: str) -> tuple[int, int]:
    """Read "800x600"."""
    if not (match := re.fullmatch(r"\s*(\d+)\s*[xX×*,]\s*(\d+)\s*", text)):
        raise ValueError(f"{text!r} is not a size. Write width and height like 800x600.")
    return int(match[1]), int(match[2])


def parse_pair(text: str) -> tuple[str, str]:
    """Read "name=value"."""
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"{text!r} is not of the form NAME=VALUE.")
    return name.strip(), value


def choice(*values: str) -> dict[str, Any]:
    """An option's choices, of which the first is the default."""
    return {"type": click.Choice(values, case_sensitive=False), "default": values[0]}


def combined(*decorators: Callable) -> Callable:
    """Several options as one decorator."""

    def decorate(command: Callable) -> Callable:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _one_of(*values: str) -> click.Choice:
    return click.Choice(values, case_sensitive=False)


study_options = combined(
    click.argument("source"),
    click.option("--size", type=parse_size, metavar="WxH", help="The images' size in pixels."),
    click.option("--stimuli", metavar="DIR", help="The folder with the pictures."),
    click.option("--px-per-degree", type=float, help="Pixels per degree of visual angle."),
    click.option(
        "--column",
        "columns",
        type=parse_pair,
        multiple=True,
        metavar="ROLE=NAME",
        help="A column that is not recognised, such as subject=who. May be repeated.",
    ),
    click.option("--units", type=_one_of("pixels", "fraction"), help="Of x and y."),
    click.option("--origin", type=_one_of("corner", "center"), help="Where (0, 0) is."),
    click.option("--y-axis", type=_one_of("down", "up"), help="Which way y grows."),
    click.option("--screen", type=parse_size, metavar="WxH", help="If x and y are the screen's."),
    click.option("--forced-start", type=_one_of("detect", "keep", "drop"), help="First fixations."),
    click.option("--eye", type=_one_of("left", "right"), help="In a tracker's file with both."),
    click.option("--decimal", type=_one_of(".", ","), help="The decimal mark, if ambiguous."),
    click.option("--encoding", help="The table's text encoding, if not UTF-8."),
)


def _connect(context: click.Context, _: Any, address: str | None) -> None:
    if address:
        from distributed import Client

        context.with_resource(Client(address, timeout=10))


cluster_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    expose_value=False,
    callback=_connect,
    help="A dask.distributed scheduler to run on.",
)
force_option = click.option(
    "--force", is_flag=True, help="Replace a file that is not an earlier result. Never an input."
)
output_options = combined(
    click.option("--out", metavar="X.zarr", help="Save the whole result."),
    click.option("--csv", type=click.Path(dir_okay=False), metavar="X.csv", help="Write a table."),
    force_option,
)


def read_study(source: str, **reading: Any) -> "xr.Dataset":
    """Open SOURCE: a dataset's name, a store, or a table of fixations."""
    given = {name: value for name, value in reading.items() if value not in (None, ())}
    path, names = Path(source), wb.list_datasets().index
    if path.is_file():
        columns = dict(given.pop("columns", ()))
        return wb.read_fixations(path, columns=columns, **given)
    if source not in names and not path.exists():
        raise ValueError(f"{source} is neither a file nor a dataset ({', '.join(names)}).")
    accepted = {"forced_start"} if source in names else set()
    if unused := sorted(set(given) - accepted):
        raise ValueError(f"--{unused[0].replace('_', '-')} is for tables, which {source} is not.")
    return wb.load_dataset(source, **given) if source in names else wb.load(path)
