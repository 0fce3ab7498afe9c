"""The ``workbench`` command."""

import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import click

from workbench.cli import datasets, detect, fit, notebooks, score, train

commands = click.Group(
    "workbench",
    [
        notebooks.lab,
        notebooks.serve,
        fit.fit,
        score.score,
        detect.detect,
        train.train_readout,
        train.train_following,
        datasets.datasets,
    ],
    help="A workbench for people who study where humans look.",
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
click.version_option(package_name="gaze-workbench")(commands)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A user's mistake is one line on standard error, and exit status 2."""
    with warnings.catch_warnings():
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = lambda message, *_, **__: click.echo(message, err=True)
        try:
            commands.main(arguments, "workbench", standalone_mode=False)
        except click.exceptions.NoArgsIsHelpError as error:
            click.echo(error.format_message())
        except click.ClickException as error:
            _fail(error.format_message())
        except (ValueError, OSError) as error:
            _fail(str(error))
        except click.Abort:
            sys.exit(130)


def _fail(message: str) -> NoReturn:
    click.echo(f"workbench: {' '.join(message.split())}", err=True)
    sys.exit(2)
