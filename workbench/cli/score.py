"""The ``score`` command."""

from typing import Any

import click

import workbench as wb
from workbench.cli import options
from workbench.cli.models import _KINDS, _is_saved, _maps


@click.command()
@options.study_options
@click.argument("models", nargs=-1)
@click.option("--model", "--maps", "more", multiple=True, help="The same as naming it in MODELS.")
@click.option("--kind", type=click.Choice(_KINDS), help="What the saved maps hold.")
@click.option("--metrics", help="Some of auc,sauc,nss,cc,sim,kl,log_likelihood,information_gain.")
@click.option("--baseline", default="center_bias", help="uniform, center_bias, or another model.")
@click.option("--ceiling", default="fit", help="A saved fit, 'fit' for the default one, or 'none'.")
@options.cluster_option
@options.output_options
def score(
    source: str,
    models: tuple[str, ...],
    more: tuple[str, ...],
    kind: str | None,
    metrics: str | None,
    baseline: str,
    ceiling: str,
    out: str | None,
    csv: str | None,
    force: bool,
    **reading: Any,
) -> None:
    """Score MODELS on SOURCE. Each is a built-in's name, a folder of maps, or an HDF5 file."""
    from workbench.cli import inputs, outputs

    if not models + more:
        raise ValueError(f"Name a folder of maps, or one of {', '.join(wb.MODELS)}.")
    saved = list(filter(_is_saved, (*models, *more, baseline)))
    if ceiling not in ("fit", "none"):
        saved.append(ceiling)
    read = inputs.of_study(source, reading["stimuli"]) + inputs.of_maps(saved)
    destination = outputs.Outputs("scores", read, out, csv, force)
    study = options.read_study(source, **reading)
    destination.check_against(study)
    chosen: dict[str, Any] = {"metrics": metrics.replace(",", " ").split()} if metrics else {}
    scores = wb.score(
        study,
        {model: _maps(study, model, kind) for model in models + more},
        baseline=baseline
        if baseline in ("uniform", "center_bias")
        else _maps(study, baseline, kind),
        ceiling=None
        if ceiling == "none"
        else wb.fit(study)
        if ceiling == "fit"
        else wb.load(ceiling),
        **chosen,
    )
    summary = wb.summarize(scores)
    simulated = " simulated" * bool(study.attrs.get("simulated"))
    click.echo(f"Means over {int(summary['n_images'].max())}{simulated} images")
    click.echo(summary["mean"].T.to_pandas().round(3).to_string(index_names=False))
    destination.write(scores)
