"""The ``datasets`` command."""

import click

import workbench as wb


@click.command()
def datasets() -> None:
    """List the datasets that can be named as a SOURCE."""
    for name, entry in wb.list_datasets().iterrows():
        click.echo(f"{name}\n  {entry.description}\n  {entry.citation}\n  Licence: {entry.licence}")
