"""The experiment dashboard: areas of interest, their measures, their time course and a map."""

from workbench.dashboards.pages.experiment.board import experiment

__all__ = ["experiment"]
