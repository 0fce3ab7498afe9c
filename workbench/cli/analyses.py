"""Commands that analyse a study without a browser."""

from pathlib import Path
from typing import Any

import click

import workbench as wb
from workbench.cli import options
from workbench.cli.options import choice

_KINDS = ("map", "density", "log_density")


def _maps(study: Any, model: str, kind: str | None) -> Any:
    """A built-in's name, a readout's weights, a store, or what read_maps takes."""
    if model.endswith(".safetensors"):
        return wb.predict(study, wb.load_readout(model))
    if Path(model, "zarr.json").exists():
        return wb.load(model)
    is_saved = model not in (*wb.MODELS, "readout") and Path(model).exists()
    return wb.read_maps(study, model, kind=kind) if is_saved else wb.predict(study, model)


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
@click.option("--model", help="A built-in saliency model, or a folder or file of maps, to mix in.")
@click.option("--kind", type=click.Choice(_KINDS), help="What the saved maps hold.")
@click.option("--tilt/--no-tilt", default=None, help="Tilt kernels by the model.  [default: tilt]")
@options.cluster_option
@options.output_options
def fit(
    source: str,
    kernel: str,
    parameters: str,
    validation: str,
    components: str,
    hold: tuple[tuple[str, float], ...],
    model: str | None,
    kind: str | None,
    tilt: bool | None,
    out: str | None,
    csv: str | None,
    **reading: Any,
) -> None:
    """Fit fixation densities to SOURCE: a dataset's name, a table of fixations, or a store."""
    from workbench.scoring.summary import describe

    options.check_outputs(source, out, csv)
    study = options.read_study(source, **reading)
    fitted = wb.fit(
        study,
        kernel=kernel,
        parameters=parameters,
        validation=validation,
        components=[name for name in components.replace(",", " ").split() if name != "none"],
        model=None if model is None else _maps(study, model, kind),
        tilt=tilt,
        hold=dict(hold),
    )
    click.echo(describe(fitted))
    options.write_outputs(fitted, out, csv)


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
    **reading: Any,
) -> None:
    """Score MODELS on SOURCE. Each is a built-in's name, a folder of maps, or an HDF5 file."""
    if not models + more:
        raise ValueError(f"Name a folder of maps, or one of {', '.join(wb.MODELS)}.")
    options.check_outputs(source, out, csv)
    study = options.read_study(source, **reading)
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
    options.write_outputs(scores, out, csv)


@click.command()
@options.study_options
@click.option("--method", **choice("adaptive", "ivt", "idt", "window", "tracker"))
@click.option("--threshold", type=float, help="In the method's unit; see detect_fixations.")
@click.option("--min-duration", type=float, help="The shortest fixation in ms.")
@click.option("--screen-cm", type=float, help="The screen's width.")
@click.option("--distance-cm", type=float, help="The viewing distance.")
@click.option("--start-message", help="The ASC message at which the picture appears.")
@click.option("--time-unit", type=click.Choice(["s", "ms", "us", "ns"]))
@options.output_options
def detect(
    source: str,
    method: str,
    threshold: float | None,
    min_duration: float | None,
    forced_start: str | None,
    out: str | None,
    csv: str | None,
    **reading: Any,
) -> None:
    """Detect fixations in SOURCE: a tracker's export, a table of time, x and y, or a folder."""
    options.check_outputs(source, out, csv)
    given = {name: value for name, value in reading.items() if value not in (None, ())}
    if given.keys() & {"origin", "y_axis"}:
        raise ValueError("--origin and --y-axis are for tables of fixations.")
    gaze = wb.read_gaze(source, columns=dict(given.pop("columns", ())), **given)
    quality = wb.gaze_quality(gaze).median()
    fixations = wb.detect_fixations(
        gaze,
        method=method,
        threshold=threshold,
        min_duration=min_duration,
        forced_start=forced_start or "detect",
    )
    click.echo(
        f"{gaze.attrs['format']}: {gaze.sizes['trial']} trials, {int(gaze['time'].count()):,} "
        "samples, "
        f"{int(fixations['x'].count()):,} fixations. Median {quality['sampling_rate']:.0f} Hz, "
        f"{quality['loss']:.1%} lost, precision {quality['precision_rms']:.3f}° RMS. "
        + fixations.attrs.get("degrees", "")
    )
    options.write_outputs(fixations, out, csv)


@click.command("train-readout")
@options.study_options
@click.option("--out", required=True, metavar="X.safetensors", help="Where the weights go.")
@click.option("--folds", default=5)
@click.option("--seed", default=0)
def train_readout(source: str, out: str, folds: int, seed: int, **reading: Any) -> None:
    """Train a saliency readout on SOURCE, cross-validated over images. Needs the deep extra."""
    study = options.read_study(source, **reading)
    maps = wb.train_readout(study, folds=folds, seed=seed, out=out)
    bits = wb.score(study, maps, metrics=["log_likelihood"])["log_likelihood"].mean()
    click.echo(f"{float(bits):.3f} bit/fixation on held-out images. Wrote {out}")


@click.command("train-following")
@click.argument("annotations")
@click.option("--out", required=True, metavar="X.safetensors", help="The weights and checkpoint.")
@click.option("--setting", **choice("paper", "small"))
@click.option("--images", metavar="DIR", help="Where the pictures are, if not beside ANNOTATIONS.")
def train_following(annotations: str, out: str, setting: str, images: str | None) -> None:
    """Train a gaze-following model on GazeFollow's ANNOTATIONS, or on "simulated" scenes.

    Run it again to resume. Needs the deep extra.
    """
    following = wb.following
    samples = (
        following.simulate(3000)
        if annotations == "simulated"
        else following.read_annotations(annotations, images=images)
    )
    following.train(samples, out, setting=setting)
    click.echo(f"Wrote {out}")


@click.command()
def datasets() -> None:
    """List the datasets that can be named as a SOURCE."""
    for name, entry in wb.list_datasets().iterrows():
        click.echo(f"{name}\n  {entry.description}\n  {entry.citation}\n  Licence: {entry.licence}")
