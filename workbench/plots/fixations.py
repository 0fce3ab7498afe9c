"""Fixations and scanpaths over the stimulus."""

from collections.abc import Sequence
from itertools import cycle

import holoviews as hv
import xarray as xr

from workbench import schema
from workbench.io.export import to_table
from workbench.io.pixels import select_image
from workbench.plots import layers
from workbench.plots.over_stimulus import over_stimulus
from workbench.plots.theme import INK, ORANGE, PALETTE, lines


def fixations(
    study: xr.Dataset, image: str | None = None, *, highlight: str | None = None, width: int = 560
) -> hv.Overlay:
    """One image (by default the first) with its fixations; `highlight` names a subject to mark."""
    one = select_image(schema.require_study(study), image)
    return over_stimulus(one, fixation_layers(one, highlight), width, muted=False)


def scanpaths(
    study: xr.Dataset,
    image: str | None = None,
    *,
    subjects: Sequence[str] | None = None,
    width: int = 560,
) -> hv.Overlay:
    """The order of the fixations on one image, for `subjects` (by default the first five).

    A ring marks where each trial starts.
    """
    one = select_image(schema.require_study(study), image)
    rows = to_table(one, per="fixation").sort_values("order", kind="stable")
    present = sorted(rows["subject"].unique())
    chosen = (
        present[:5] if subjects is None else [subjects] if isinstance(subjects, str) else subjects
    )
    drawn = []
    for subject, colour in zip(chosen, cycle(PALETTE), strict=False):
        schema.check_choice("A subject", subject, present)
        own = rows[rows["subject"] == subject]
        trials = own.groupby("trial", dropna=False)
        paths = hv.Path([trial[["x", "y"]].to_numpy() for _, trial in trials], [layers.X, layers.Y])
        drawn += [
            lines(paths, colour, 1.8),
            layers.fixation_layer(trials.head(1), "", "white", 13, colour),
            layers.fixation_layer(own, subject, colour, 7, "white"),
        ]
    return over_stimulus(one, drawn, width, legend="right")


def fixation_layers(one: xr.Dataset, highlight: str | None) -> list[hv.Element]:
    """One image's fixations, with one subject's marked."""
    if "x" not in one:
        return []
    rows = to_table(one, per="fixation")
    marked = rows["subject"] == highlight
    return [
        layers.fixation_layer(rows[~marked], "fixations", "white", 4, INK),
        layers.fixation_layer(rows[marked], "highlighted", ORANGE, 9, INK),
    ]
