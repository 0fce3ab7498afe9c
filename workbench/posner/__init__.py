"""Validate saliency models by reaction time, with the image as the cue in a Posner task."""

from workbench.posner.analysis import cueing, validate
from workbench.posner.cells import cell_scores
from workbench.posner.designs import design, write_conditions
from workbench.posner.logs import keep_range, read_trials
from workbench.posner.presentation import task, write_task
from workbench.posner.simulated import power, simulate

__all__ = [
    "cell_scores",
    "cueing",
    "design",
    "keep_range",
    "power",
    "read_trials",
    "simulate",
    "task",
    "validate",
    "write_conditions",
    "write_task",
]
