"""The ``detect`` command."""

from typing import Any

import click

import workbench as wb
from workbench.cli import options
from workbench.cli.options import choice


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
