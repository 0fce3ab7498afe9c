"""Commands that analyse a study without a browser."""

import tempfile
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
    return wb.read_maps(study, model, kind=kind) if _is_saved(model) else wb.predict(study, model)


def _is_saved(model: str) -> bool:
    """Whether a model is read from the disk, and not built in."""
    is_built_in = model in (*wb.MODELS, "readout")
    return Path(model, "zarr.json").exists() or (Path(model).exists() and not is_built_in)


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
    force: bool,
    **reading: Any,
) -> None:
    """Fit fixation densities to SOURCE: a dataset's name, a table of fixations, or a store."""
    from workbench.cli import inputs, outputs

    read = inputs.of_study(source, reading["stimuli"])
    if model and _is_saved(model):
        read += inputs.of_maps([model])
    destination = outputs.Outputs("fit", read, out, csv, force)
    study = options.read_study(source, **reading)
    destination.check_against(study)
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
    click.echo(wb.headline(fitted))
    destination.write(fitted)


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
    force: bool,
    **reading: Any,
) -> None:
    """Detect fixations in SOURCE: a tracker's export, a table of time, x and y, or a folder."""
    from workbench.cli import inputs, outputs

    read = inputs.of_recordings(source, reading["stimuli"])
    destination = outputs.Outputs("detection", read, out, csv, force)
    given = {name: value for name, value in reading.items() if value not in (None, ())}
    if given.keys() & {"origin", "y_axis"}:
        raise ValueError("--origin and --y-axis are for tables of fixations.")
    gaze = wb.read_gaze(source, columns=dict(given.pop("columns", ())), **given)
    destination.check_against(gaze)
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
    destination.write(fixations)


@click.command("train-readout")
@options.study_options
@click.option("--out", required=True, metavar="X.safetensors", help="Where the weights go.")
@click.option("--folds", default=5)
@click.option("--seed", default=0)
@options.force_option
def train_readout(
    source: str, out: str, folds: int, seed: int, force: bool, **reading: Any
) -> None:
    """Train a saliency readout on SOURCE, cross-validated over images. Needs the deep extra."""
    from workbench.cli import inputs, outputs

    read = inputs.of_study(source, reading["stimuli"])
    target = outputs.check_weights("readout", read, out, force)
    study = options.read_study(source, **reading)
    outputs.protect(inputs.named_by(study), "--out", out)
    target.parent.mkdir(parents=True, exist_ok=True)
    # Earlier weights stay until the new ones are whole.
    with tempfile.TemporaryDirectory(".partial", ".", target.parent) as folder:
        weights = Path(folder, target.name)
        maps = wb.train_readout(study, folds=folds, seed=seed, out=weights)
        weights.replace(target)
    bits = wb.score(study, maps, metrics=["log_likelihood"])["log_likelihood"].mean()
    click.echo(f"{float(bits):.3f} bit/fixation on held-out images. Wrote {out}")


@click.command("train-following")
@click.argument("annotations")
@click.option("--out", required=True, metavar="X.safetensors", help="The weights and checkpoint.")
@click.option("--setting", **choice("paper", "small"))
@click.option("--images", metavar="DIR", help="Where the pictures are, if not beside ANNOTATIONS.")
@options.force_option
def train_following(
    annotations: str, out: str, setting: str, images: str | None, force: bool
) -> None:
    """Train a gaze-following model on GazeFollow's ANNOTATIONS, or on "simulated" scenes.

    Run it again to resume. Needs the deep extra.
    """
    from workbench.cli import inputs, outputs

    read = [] if annotations == "simulated" else [inputs.Input(Path(annotations).expanduser())]
    target = outputs.check_weights("gaze-following model", read, out, force)
    following = wb.following
    samples = (
        following.simulate(3000)
        if annotations == "simulated"
        else following.read_annotations(annotations, images=images)
    )
    outputs.protect(inputs.named_by(samples), "--out", out)
    try:
        following.train(samples, target, setting=setting)
    except ValueError as error:
        cannot_resume = str(error).startswith(str(target))
        if not cannot_resume:
            raise
        if not force and target.stat().st_size:
            raise ValueError(f"{error} With --force, training starts afresh there.") from error
        target.unlink()
        following.train(samples, target, setting=setting)
    click.echo(f"Wrote {out}")


@click.command()
def datasets() -> None:
    """List the datasets that can be named as a SOURCE."""
    for name, entry in wb.list_datasets().iterrows():
        click.echo(f"{name}\n  {entry.description}\n  {entry.citation}\n  Licence: {entry.licence}")
