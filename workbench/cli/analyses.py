"""Commands that analyse a study without a browser."""

from typing import Any

import click

import workbench as wb
from workbench.cli import options
from workbench.cli.options import choice


def _held_value(text: str) -> tuple[str, float | str]:
    name, value = options.parse_pair(text)
    return name, value if value.endswith("deg") else float(value)


@click.command()
@options.study_options
@click.option("--kernel", **choice("adaptive", "fixed"))
@click.option("--parameters", **choice("hierarchical", "per_image", "global", "per_clip"))
@click.option("--validation", **choice("nested", "loso", "lofo"))
@click.option("--components", default="uniform,center_bias", help="Beside the KDE, or 'none'.")
@click.option(
    "--hold",
    type=_held_value,
    multiple=True,
    metavar="NAME=VALUE",
    help="Pin a parameter, such as bandwidth=16, bandwidth=1deg or uniform=0.01. May be repeated.",
)
@options.output_options
def fit(
    source: str,
    kernel: str,
    parameters: str,
    validation: str,
    components: str,
    hold: tuple[tuple[str, float], ...],
    out: str | None,
    csv: str | None,
    **reading: Any,
) -> None:
    """Fit fixation densities to SOURCE: a dataset's name, a table of fixations, or a store."""
    from workbench.scoring.summary import describe

    options.check_outputs(source, out, csv)
    fitted = wb.fit(
        options.read_study(source, **reading),
        kernel=kernel,
        parameters=parameters,
        validation=validation,
        components=[name for name in components.replace(",", " ").split() if name != "none"],
        hold=dict(hold),
    )
    click.echo(describe(fitted))
    options.write_outputs(fitted, out, csv)


@click.command()
def datasets() -> None:
    """List the datasets that can be named as a SOURCE."""
    for name, entry in wb.list_datasets().iterrows():
        click.echo(f"{name}\n  {entry.description}\n  {entry.citation}\n  Licence: {entry.licence}")
