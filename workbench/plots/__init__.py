"""Figures: a Dataset in, a HoloViews object out."""

from workbench.plots.charts import (
    intervals,
    leaderboard,
    observers,
    over_time,
    per_image_gain,
    weights,
)
from workbench.plots.densities import density, density_styles, fixations, pixel_gain, scanpaths
from workbench.plots.detection import criterion, trace
from workbench.plots.following import error_curves, looking
from workbench.plots.posner import cells, power, reaction_times, slopes
from workbench.plots.semantic import importance, without
from workbench.plots.theme import enable, export

__all__ = [
    "cells",
    "criterion",
    "density",
    "density_styles",
    "enable",
    "error_curves",
    "export",
    "fixations",
    "importance",
    "intervals",
    "leaderboard",
    "looking",
    "observers",
    "over_time",
    "per_image_gain",
    "pixel_gain",
    "power",
    "reaction_times",
    "scanpaths",
    "slopes",
    "trace",
    "weights",
    "without",
]
