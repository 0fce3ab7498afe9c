"""The flags that align the observers before a command's work."""

from typing import TYPE_CHECKING, Any

import click

import workbench as wb
from workbench.cli import sources
from workbench.cli.options import combined

if TYPE_CHECKING:
    import xarray as xr

# --align takes no value of its own, since it would swallow the name of a model that follows it.
align_options = combined(
    click.option("--align", is_flag=True, help="Align the observers, after any exclusions."),
    click.option(
        "--correction",
        type=click.Choice(["affine", "offset"], case_sensitive=False),
        help="What --align removes.  [default: affine]",
    ),
    click.option(
        "--sittings", metavar="VARIABLE", help="What tells a person's sittings apart, for --align."
    ),
)


def take_settings(options: dict[str, Any]) -> dict[str, str] | None:
    """Remove those flags from a command's options. Gives `align_observers` its own, or None."""
    values = {name: options.pop(name) for name in ("correction", "sittings")}
    given = {name: value for name, value in values.items() if value is not None}
    if options.pop("align"):
        return given
    if given:
        raise ValueError(f"--{min(given)} is for --align. Add that too.")
    return None


def after_exclusions_and_aligning(
    study: xr.Dataset, options: dict[str, Any], settings: dict[str, str] | None
) -> xr.Dataset:
    """The study as the flags ask for it. Only the rule that needs aligning comes after that."""
    if settings is None:
        return sources.after_exclusions(study, options)
    last = "max_estimated_error"
    aligned = wb.align_observers(
        sources.after_exclusions(study, options | {last: None}), **settings
    )
    return sources.after_exclusions(aligned, {last: options[last]})
